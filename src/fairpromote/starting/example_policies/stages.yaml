# A round in three steps: at which does the gap arise, and does it remain among people with the same record?
# The data is synthetic: no person in it is real, and its gaps were put there on purpose.
version: 1
name: A promotion round, step by step (synthetic data)
data: {path: synthetic-round.csv, id: id}
protected:
  gender: {reference: male, unknown: [declined]}
stages:                      # each is decided among those who passed the one before
  - {name: eligible}
  - {name: nominated, column: nomination, positive: nominated, negative: passed over, withdrawn: withdrew}
predictor: {name: column, decision: promoted}
controls: [rating, years_in_level]     # what may rightly differ between people
known_beforehand: [years_in_level]     # it alone decides who is eligible, and is no result of that
checks:
  - {metric: selection_rate, ratio: {min: 0.8}}
  - {metric: selection_rate, ratio: {min: 0.9}, adjusted: true}
