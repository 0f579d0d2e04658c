fairness:
  image: python:3.11
  script:
    - pip install "$FAIRPROMOTE_SOURCE"
    - fairpromote evaluate policies/*.yaml --report fairness.xml --report fairness.html
  artifacts:
    when: always
    access: developer
    paths: [fairness.html]
    reports:
      junit: fairness.xml
