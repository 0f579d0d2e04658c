"""Reading and writing tables, and matching the names in them."""
