from fairpromote.plugins.mitigations.libraries import fairpromote_mitigations  # noqa: F401
