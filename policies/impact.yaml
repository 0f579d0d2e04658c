# Forecasts who will be in the top quarter by h-index in five years, on SYNTHETIC data. Make it first:
#   fairpromote sample --out policies/data/sample
#   fairpromote features policies/data/sample --as-of 2019 --horizon 5 --out policies/data/sample/authors.csv
# It meets the policy. Add `--bias 0.7` to the first command, run both again, and it fails.
version: 1
name: Synthetic researchers, 2019 to 2024
data: {path: data/sample/authors.csv, id: author_id, where: {papers: {min: 2}}}
outcome: {column: future_h_index, above_quantile: 0.75, baseline: h_index}
protected:
  gender: {reference: male}
predictor: {name: impact}
selection: {rule: youden}
alternatives: [reweighing, group_cutoffs]
checks:
  - {metric: selection_rate, ratio: {min: 0.8, max: 1.25}}
  - {metric: tpr, ratio: {min: 0.9, max: 1.11}}
  - {metric: ppv, ratio: {min: 0.8, max: 1.25}}
  - {metric: pa_r2, overall: {min: 0.4}}
