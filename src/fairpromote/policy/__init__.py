"""The policy: its models, and reading one from YAML."""
