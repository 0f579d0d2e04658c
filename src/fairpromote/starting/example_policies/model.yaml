# A model fitted to past promotions, judged on people it did not see.
# The data is synthetic: no person in it is real, and its gaps were put there on purpose.
version: 1
name: Promotion model (synthetic data)
data: {path: synthetic-staff.csv, id: id}
outcome: {column: promoted, positive: "yes"}
protected:
  gender: {reference: male, unknown: [declined]}
predictor: {name: tabular, model: logistic, features: [exam, rating, years, projects]}
selection: {share: 0.3}
mitigation: reweighing
alternatives:
  - {label: without the exam, predictor: {name: tabular, model: logistic, features: [rating, years, projects]}}
  - blind_optimization
checks:
  - {metric: selection_rate, ratio: {min: 0.8}}
  - {metric: tpr, ratio: {min: 0.8}, severity: warn}
  - {metric: auc, overall: {min: 0.75}}     # so that nobody buys parity with a useless model
