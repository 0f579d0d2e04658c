# Source: New York City Local Law 144 of 2021 and its rules, 6 RCNY 5-301.
# The law asks for impact ratios by sex, by race/ethnicity and by both: name those two under `protected`.
# It sets no bound; 0.8 is the four-fifths rule's (29 CFR 1607.4(D)).
# For scores, add `selection: {rule: above_median}`. To leave categories under 2% out of the ratios,
# as the law allows, add `exclude_below: {share: 0.02}`.
version: 1
intersect_pairs: true
disclosure: nyc-ll144
decide_on: estimate
checks:
  - {metric: selection_rate, ratio: {min: 0.8}, against: best}
