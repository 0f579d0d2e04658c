"""What `init` writes: a policy drafted from a table, or an example with synthetic data."""
