"""Counts, metrics, intervals and findings. Nothing here reads or writes a file."""
