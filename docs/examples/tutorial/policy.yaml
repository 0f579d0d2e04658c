name: A scorecard without proxies (synthetic data)
data: {id: id}
outcome: {column: promoted, positive: "yes"}
protected:
  gender: {reference: male, unknown: [declined]}
predictor: {name: scorecard, features: [exam, rating, years, projects]}
selection: {share: 0.3}
mitigation: {name: drop_proxies, above: 0.15}
checks:
  - {metric: selection_rate, ratio: {min: 0.8}}
  - {metric: missed_rate, difference: {max: 0.15}}
