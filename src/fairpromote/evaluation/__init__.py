"""One run, from a policy to its results."""
