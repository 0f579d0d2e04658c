# The rank that each record points to. Add --cases FILE to list who stands below it.
# The data is synthetic: no person in it is real, and its gaps were put there on purpose.
version: 1
name: Seniority (synthetic data)
data: {path: synthetic-staff.csv, id: id}
outcome: {column: level, order: [junior, senior, principal], positive: principal}
protected:
  gender: {reference: male, unknown: [declined]}
predictor: {name: rank, features: [years, projects, rating]}
selection: {cutoff: 0.5}
checks:
  - {metric: under_ranked_rate, ratio: {max: 1.25}}
  - {metric: rank_accuracy, overall: {min: 0.6}}
