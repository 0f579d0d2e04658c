"""Readers of publication records, one for each format, and of the roster of people."""
