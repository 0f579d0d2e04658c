# An exam with a pass mark, beside two other ways to use the same people's records.
# The data is synthetic: no person in it is real, and its gaps were put there on purpose.
version: 1
name: Promotion exam (synthetic data)
data: {path: synthetic-staff.csv, id: id}
outcome: {column: promoted, positive: "yes"}
protected:
  gender: {unknown: [declined]}
  race: {}
predictor: {name: column, score: exam}
selection: {cutoff: 70}
alternatives:
  - {label: exam and rating, predictor: {name: column, score: {exam: 0.4, rating: 12}}}
  - {name: blind_optimization, may_add: [rating, projects]}
  - group_cutoffs            # for study only: US law bars different cutoffs by race or sex on such tests
checks:
  - {metric: selection_rate, ratio: {min: 0.8}}
