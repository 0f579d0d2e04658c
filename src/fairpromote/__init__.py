"""Check a score-based promotion system against a fairness policy, and repair it."""

import lazy_loader

from fairpromote._version import __version__ as __version__

# `__init__.pyi` lists the public names. Each loads on first use, so that `--help` does not wait for pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
