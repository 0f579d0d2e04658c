# Who will be elected a Fellow within five years. The tables were made with:
#   fairpromote features synthetic-records --as-of 2024 --yearly --out synthetic-careers
# The data is synthetic: no person in it is real, and its gaps were put there on purpose.
version: 1
name: Fellows of 2020 to 2024, seen from 2019 (synthetic data)
data: {path: synthetic-careers/people.csv, id: author_id}
protected:
  gender: {reference: male}
predictor:
  name: fellow
  careers: synthetic-careers/careers.csv
  coauthors: synthetic-careers/coauthors.csv
  elected: elected_year
  as_of: 2019
  horizon: 5
selection: {seats: 80}
alternatives: [reweighing, group_cutoffs]
checks:
  - {metric: selection_rate, ratio: {min: 0.8}}
