# The exam at issue in Ricci v. DeStefano. It fails the four-fifths rule, so this exits 1.
version: 1
name: New Haven firefighters, 2003
extends: four-fifths
data: {path: data/ricci.csv}
protected:
  Race: {groups: {White: W, Black: B, Hispanic: H}}
predictor: {name: column, score: Combine}
selection: {cutoff: 70}
alternatives: [group_cutoffs]   # for study only: US law bars cutoffs by race on employment tests
