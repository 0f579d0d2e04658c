"""Why one person fared as they did: each feature's part, and the sentences that say it."""
