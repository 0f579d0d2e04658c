# SYNTHETIC: data/company.py made this company up. Its points scheme fails the four-fifths rule.
# The repair is one new scheme for everybody, which never reads a person's group. It passes, so this exits 0.
version: 1
name: Promotion round at a synthetic company
data: {path: data/company.csv, id: employee}
outcome: {column: succeeded, positive: "yes"}   # did well in a trial at the next level
protected:
  gender: {}
  age: {bins: [40]}
pools: [department]
predictor:
  name: column
  score: {rating: 10, test: 1, travel_days: 1}
selection: {share: 0.2}
mitigation: {name: blind_optimization, may_add: [peer_review]}
checks:
  - {metric: selection_rate, ratio: {min: 0.8}}
