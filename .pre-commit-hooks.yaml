- id: fairpromote-validate
  name: fairpromote validate
  description: Check fairness policies without opening their data.
  entry: fairpromote validate
  language: python
  files: (^|/)(policies/[^/]+|([^/]+\.)?policy)\.ya?ml$
  require_serial: true
