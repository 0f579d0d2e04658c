"""A synthetic research community to try things on."""

from fairpromote.bibliometrics.sample.saving import write_sample

__all__ = ["write_sample"]
