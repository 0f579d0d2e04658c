"""A source's raw views as clean, numbered tables, with a count of everything irregular."""
