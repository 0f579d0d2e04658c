from fairpromote.plugins.mitigations.cutoffs import fairpromote_mitigations  # noqa: F401
