"""The models that need PyTorch."""
