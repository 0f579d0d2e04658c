"""`--explain`: where a gap comes from."""
