# Who will have a high h-index in five years. The table was made with:
#   fairpromote features synthetic-records --as-of 2019 --horizon 5 --out synthetic-authors.csv
# The data is synthetic: no person in it is real, and its gaps were put there on purpose.
version: 1
name: Research impact, 2019 to 2024 (synthetic data)
data: {path: synthetic-authors.csv, id: author_id, where: {papers: {min: 2}}}
outcome: {column: future_h_index, above_quantile: 0.75, baseline: h_index}
protected:
  gender: {reference: male}
predictor: {name: impact}
selection: {rule: youden}
alternatives: [reweighing, group_cutoffs]
checks:
  - {metric: selection_rate, ratio: {min: 0.8, max: 1.25}}
  - {metric: tpr, ratio: {min: 0.9, max: 1.11}}
