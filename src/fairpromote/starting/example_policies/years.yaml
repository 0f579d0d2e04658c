# A table of people by year: do women wait longer to rise, and is the gap closing?
# The data is synthetic: no person in it is real, and its gaps were put there on purpose.
version: 1
name: Promotions from 2017 to 2026 (synthetic data)
data: {path: synthetic-years.csv, id: id}
period: year
protected:
  gender: {reference: male}
predictor: {name: promotions, rank: grade, order: [L3, L4, L5, L6]}   # who is in a higher grade a year later
controls: [rating]
checks:
  - {metric: selection_rate, ratio: {min: 0.8}}
