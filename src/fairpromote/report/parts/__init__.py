"""What a report for people says. `outline` puts the parts in order."""
