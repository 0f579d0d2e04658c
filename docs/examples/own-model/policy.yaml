extends: four-fifths
outcome: {column: promoted, positive: "yes"}
protected: {gender: {unknown: [declined]}}
predictor: {name: my_model, features: [exam, rating, years]}
selection: {share: 0.3}
