# Forecasts who will be elected a Fellow within five years, and when, on SYNTHETIC data. Make it first:
#   fairpromote sample --out policies/data/sample
#   fairpromote features policies/data/sample --as-of 2024 --yearly --out policies/data/sample/yearly
version: 1
name: Synthetic Fellows of 2020 to 2024, seen from 2019
data: {path: data/sample/yearly/people.csv, id: author_id}
protected:
  gender: {reference: male}
predictor:
  name: fellow
  careers: data/sample/yearly/careers.csv
  coauthors: data/sample/yearly/coauthors.csv
  elected: elected_year
  as_of: 2019
  horizon: 5
selection: {share: 0.1}  # a long list for the nominating committee
alternatives: [reweighing, group_cutoffs]
checks:
  - {metric: selection_rate, ratio: {min: 0.8}}
  - {metric: auc, overall: {min: 0.8}}
