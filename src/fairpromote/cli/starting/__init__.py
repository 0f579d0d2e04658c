"""First contact: a policy drafted from a table, runnable examples, and the schema."""
