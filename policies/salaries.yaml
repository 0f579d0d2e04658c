# A model that shortlists faculty for full professor. Alone it fails; with group cutoffs it meets the policy.
version: 1
name: Shortlist for full professor
data: {path: data/salaries.csv}
outcome: {column: rank, order: [AsstProf, AssocProf, Prof], positive: Prof}
protected:
  sex: {reference: Male}
predictor: {name: tabular, model: logistic, features: [yrs.since.phd, yrs.service, discipline]}
selection: {share: 0.5}
mitigation: group_cutoffs
group_aware_basis: ILLUSTRATIVE ONLY. This example has no legal ground; state your organisation's own.
alternatives: [reweighing]
checks:
  - {metric: selection_rate, ratio: {min: 0.8}}
  - {metric: auc, overall: {min: 0.9}}
