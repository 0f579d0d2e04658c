name: fairpromote
description: Check promotion systems against fairness policies, and fail the job if one is not met.
branding: {icon: check-square, color: blue}

inputs:
  policies:
    description: Policy files, one a line. A line may be a pattern, such as policies/*.yaml.
    required: true
  data:
    description: A table to use in place of each policy's data.path.
  model:
    description: The trained model to gate, as a .skops file or XGBoost's .json or .ubj.
  trust-model:
    description: Whether to load a model file that can run code, such as a pickle.
    default: "false"
  plugins:
    description: Python files of plugins, one a line.
  baseline:
    description: An earlier JSON report to compare with. For one policy only.
  reports:
    description: Reports to write, one a line (.html .json .md .xml .sarif .csv).
  requirements:
    description: A pip requirements file with what your plugins or your model need.
  constraints:
    description: A pip constraints file, in place of the versions that fairpromote was tested with.
  cache:
    description: Whether to keep pip's downloads between runs.
    default: "true"
  summary:
    description: Whether to add the report to the job's summary.
    default: "true"
  python-version:
    description: The Python to run on.
    default: "3.11"

outputs:
  verdict:
    description: pass, fail, inconclusive or error.
    value: ${{ steps.gate.outputs.verdict }}
  exit-code:
    description: 0 pass, 1 fail, 2 bad input, 3 inconclusive, 4 a crash.
    value: ${{ steps.gate.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    # hashFiles sees only the workspace, and the action's own constraints are outside it.
    - name: Find the pinned versions
      id: pins
      shell: bash
      env:
        CONSTRAINTS: ${{ inputs.constraints }}
        REQUIREMENTS: ${{ inputs.requirements }}
      run: |
        constraints="${CONSTRAINTS:-$GITHUB_ACTION_PATH/constraints.txt}"
        digest="$(cat -- "$constraints" ${REQUIREMENTS:+"$REQUIREMENTS"} | git hash-object --stdin)"
        printf 'constraints=%s\ndigest=%s\n' "$constraints" "$digest" >> "$GITHUB_OUTPUT"

    - id: cache
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/fairpromote-pip
        key: fairpromote-${{ runner.os }}-${{ runner.arch }}-${{ steps.python.outputs.python-version }}-${{ steps.pins.outputs.digest }}

    - name: Install fairpromote
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        CONSTRAINTS: ${{ steps.pins.outputs.constraints }}
        REQUIREMENTS: ${{ inputs.requirements }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/fairpromote"
        "$RUNNER_TEMP/fairpromote/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH" \
          --cache-dir "$RUNNER_TEMP/fairpromote-pip" --constraint "$CONSTRAINTS" \
          ${REQUIREMENTS:+--requirement "$REQUIREMENTS"}

    # Saved here, since actions/cache saves only when a job succeeds, and a gate may fail for months.
    - if: inputs.cache == 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/fairpromote-pip
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - name: Evaluate
      id: gate
      shell: bash
      env:
        POLICIES: ${{ inputs.policies }}
        DATA: ${{ inputs.data }}
        MODEL: ${{ inputs.model }}
        TRUST_MODEL: ${{ inputs.trust-model }}
        PLUGINS: ${{ inputs.plugins }}
        BASELINE: ${{ inputs.baseline }}
        REPORTS: ${{ inputs.reports }}
        SUMMARY: ${{ inputs.summary }}
      run: |
        IFS=$'\n'
        summary="$(mktemp -d "$RUNNER_TEMP/summary.XXXXXX")/summary.md"
        options=("--report=$summary")
        for file in $PLUGINS; do options+=("--plugin=$file"); done
        for file in $REPORTS; do options+=("--report=$file"); done
        if [ -n "$DATA" ]; then options+=("--data=$DATA"); fi
        if [ -n "$MODEL" ]; then options+=("--model=$MODEL"); fi
        if [ "$TRUST_MODEL" = true ]; then options+=(--trust-model); fi
        if [ -n "$BASELINE" ]; then options+=("--baseline=$BASELINE"); fi

        # A group's name in the log must not be read as a command to the runner.
        resume="$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
        echo "::stop-commands::$resume"
        code=0
        # shellcheck disable=SC2086 # each line is a file or a pattern
        "$RUNNER_TEMP/fairpromote/bin/fairpromote" evaluate "${options[@]}" -- $POLICIES 2>&1 || code=$?
        echo "::$resume::"

        if [ "$SUMMARY" = true ] && [ -f "$summary" ]; then cat "$summary" >> "$GITHUB_STEP_SUMMARY"; fi
        case $code in 0) verdict=pass ;; 1) verdict=fail ;; 3) verdict=inconclusive ;; *) verdict=error ;; esac
        printf 'verdict=%s\nexit-code=%s\n' "$verdict" "$code" >> "$GITHUB_OUTPUT"
        exit "$code"
