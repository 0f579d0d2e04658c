"""Fetching works from OpenAlex, and reading saved ones."""
