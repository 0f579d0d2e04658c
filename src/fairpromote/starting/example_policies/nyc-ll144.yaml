# The tables that New York City's Local Law 144 asks for, on a tool that gives scores.
# The data is synthetic: no person in it is real, and its gaps were put there on purpose.
version: 1
name: Local Law 144 tables (synthetic data)
extends: nyc-ll144
data: {path: synthetic-staff.csv, id: id}
protected:
  sex: {column: gender, unknown: [declined]}
  race: {}
predictor: {name: column, score: exam}
selection: {rule: above_median}
exclude_below: {share: 0.02}
disclosure:
  first_used: 2025-03-01
  data_explanation: Made-up exam scores of everybody who sought promotion in 2026.
  exclusion_reason: A category under 2% of the data has too few people for a steady ratio.
