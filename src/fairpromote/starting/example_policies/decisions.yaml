# Decisions that were already made, held to the four-fifths rule.
# The data is synthetic: no person in it is real, and its gaps were put there on purpose.
version: 1
name: Last year's promotions (synthetic data)
data: {path: synthetic-staff.csv, id: id}
protected:
  gender: {reference: male, unknown: [declined]}
  age: {bins: [40]}
pools: [department]          # people compete within their department
predictor: {name: column, decision: promoted, positive: "yes"}
checks:
  - {metric: selection_rate, ratio: {min: 0.8}, against: best}
  - {metric: selection_rate, significance: {alpha: 0.05}, severity: warn}
