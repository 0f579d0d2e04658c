"""The libraries of the `deep` extra, which may not be installed."""

from importlib.util import find_spec


def missing_extra(purpose: str, *libraries: str) -> list[str]:
    """What to tell the user if one of these is not there; otherwise nothing."""
    if all(map(find_spec, libraries)):
        return []
    return [f"{purpose} needs {' and '.join(libraries)}. Run: pip install 'fairpromote[deep]'"]
