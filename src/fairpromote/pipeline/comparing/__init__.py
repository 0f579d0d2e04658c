"""Systems side by side, and which to choose."""
