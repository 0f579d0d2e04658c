name: fairpromote
description: Check promotion systems against fairness policies, and fail the job if one is not met.
branding: {icon: check-square, color: blue}

inputs:
  policies:
    description: Policy files, one a line. A line may be a pattern, such as policies/*.yaml.
    required: true
  data:
    description: A table to use in place of each policy's data.path.
  plugins:
    description: Python files of plugins, one a line.
  baseline:
    description: An earlier JSON report to compare with. For one policy only.
  reports:
    description: Reports to write, one a line (.html .json .md .xml .sarif .csv).
  requirements:
    description: A pip requirements file with what your plugins need.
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
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - name: Install fairpromote
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        REQUIREMENTS: ${{ inputs.requirements }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/fairpromote"
        "$RUNNER_TEMP/fairpromote/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH" \
          ${REQUIREMENTS:+--requirement "$REQUIREMENTS"}

    - name: Evaluate
      id: gate
      shell: bash
      env:
        POLICIES: ${{ inputs.policies }}
        DATA: ${{ inputs.data }}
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
        if [ -n "$BASELINE" ]; then options+=("--baseline=$BASELINE"); fi

        # A group's name in the log must not be read as a command to the runner.
        resume="$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
        echo "::stop-commands::$resume"
        code=0
        "$RUNNER_TEMP/fairpromote/bin/fairpromote" evaluate "${options[@]}" -- $POLICIES 2>&1 || code=$?
        echo "::$resume::"

        if [ "$SUMMARY" = true ] && [ -f "$summary" ]; then cat "$summary" >> "$GITHUB_STEP_SUMMARY"; fi
        case $code in 0) verdict=pass ;; 1) verdict=fail ;; 3) verdict=inconclusive ;; *) verdict=error ;; esac
        printf 'verdict=%s\nexit-code=%s\n' "$verdict" "$code" >> "$GITHUB_OUTPUT"
        exit "$code"
