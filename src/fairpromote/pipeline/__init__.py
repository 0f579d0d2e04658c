"""Split, score, select, mitigate and audit: one run, from a policy to its results."""
