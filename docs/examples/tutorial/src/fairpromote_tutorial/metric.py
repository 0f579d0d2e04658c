import fairpromote

# The share of a group who went on to succeed but were not selected.
MISSED_RATE = fairpromote.Rate("missed_rate", lambda counts: (counts.fn, counts.size), lower_is_better=True)
