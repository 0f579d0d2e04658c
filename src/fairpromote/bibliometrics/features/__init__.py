"""From a source's records to each author's features, or to careers year by year."""

from fairpromote.bibliometrics.features.request import Request, Summary, write_features, write_yearly

__all__ = ["Request", "Summary", "write_features", "write_yearly"]
