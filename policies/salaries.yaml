# A model that shortlists real US faculty for full professor. It selects women at well under four-fifths of
# the men's rate, so this does not pass.
version: 1
name: Shortlist for full professor
data: {path: data/salaries.csv}
outcome: {column: rank, order: [AsstProf, AssocProf, Prof], positive: Prof}
protected:
  sex: {reference: Male}
predictor: {name: tabular, model: logistic, features: [yrs.since.phd, yrs.service, discipline]}
selection: {share: 0.5}
alternatives:
  - blind_optimization
  - reweighing
  - group_cutoffs   # for study only: it reads a person's sex when deciding
checks:
  - {metric: selection_rate, ratio: {min: 0.8}}
  - {metric: auc, overall: {min: 0.9}}
