"""From papers and citations to careers."""
