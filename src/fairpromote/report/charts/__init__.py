"""The pictures of the HTML report."""
