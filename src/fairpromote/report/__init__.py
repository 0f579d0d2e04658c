"""Renderers, each reading only a run's results."""
