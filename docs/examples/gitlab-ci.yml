fairness:
  image: python:3.11
  variables:
    PIP_CACHE_DIR: $CI_PROJECT_DIR/.cache/pip
  cache:
    paths: [.cache/pip]
    when: always
  script:
    - git init --quiet /tmp/fairpromote
    - git -C /tmp/fairpromote pull --quiet --depth 1 "$FAIRPROMOTE_REPOSITORY" "$FAIRPROMOTE_COMMIT"
    - pip install --constraint /tmp/fairpromote/constraints.txt /tmp/fairpromote
    - fairpromote evaluate policies/*.yaml --report fairness.xml --report fairness.html
  artifacts:
    when: always
    access: developer
    paths: [fairness.html]
    reports:
      junit: fairness.xml
