"""A policy, checked and bound to its plugins."""
