"""`decide`: a system applied to new candidates."""
