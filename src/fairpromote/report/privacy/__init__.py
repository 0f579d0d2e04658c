"""`suppress_below`: choosing what to hide, and hiding it."""
