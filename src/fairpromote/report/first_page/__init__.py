"""The first page: is there a problem, for whom, where, how sure, and what next."""
