"""The built-in plugins, which come in by the same hooks as anyone's."""
