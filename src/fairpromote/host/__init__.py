"""The plugin host: hooks, the registry, the contract, and the guard that holds plugins to it."""
