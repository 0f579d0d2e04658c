"""The people whom the features are about: reading a staff list, and finding each of them among the authors."""
