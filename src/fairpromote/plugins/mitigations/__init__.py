"""Built-in mitigations, one method a file."""
