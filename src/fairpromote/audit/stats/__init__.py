"""Estimates, intervals and tests, on arrays of pools by groups."""
