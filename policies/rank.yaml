# Given their records, who holds a lower rank than their peers, and does that fall on one group?
# Here it falls on women, but 39 are too few to rule out chance, so this exits 3.
# Add `--cases cases.csv` to list the people.
version: 1
name: Rank against record
data: {path: data/salaries.csv}
outcome: {column: rank, order: [AsstProf, AssocProf, Prof], positive: Prof}
protected:
  sex: {reference: Male}
pools: [discipline]   # each discipline may have its own standard
predictor: {name: rank, features: [yrs.since.phd, yrs.service]}
alternatives:
  - reweighing
  - {label: floored regression, predictor: {name: rank, features: [yrs.since.phd, yrs.service], model: linear, rounding: floor}}
checks:
  - {metric: under_ranked_rate, ratio: {max: 1.25}}
  - {metric: rank_accuracy, overall: {min: 0.85}}
  - {metric: rank_deviation, overall: {max: 0.2}}
