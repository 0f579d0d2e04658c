from fairpromote.plugins.mitigations.libraries.quiet import quietly  # noqa: F401
