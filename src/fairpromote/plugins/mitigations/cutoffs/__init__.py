"""The search for the best cutoffs under a policy's bounds, shared by the cutoff methods and their estimators."""
