# Source: the US Uniform Guidelines on Employee Selection Procedures, 29 CFR 1607.4(D).
# Each group's selection rate must be at least four fifths of the highest group's.
version: 1
checks:
  - {metric: selection_rate, ratio: {min: 0.8}, against: best}
