name: ToolServing gate
description: Judges the tool calls of a new endpoint against the serving one, and writes the report as the job's summary.

inputs:
  base-url:
    description: The new endpoint, such as https://staging.example/v1.
    required: true
  model:
    description: The model's name on the new endpoint.
    required: true
  api-key:
    description: The new endpoint's key. Pass it from a secret.
  baseline-url:
    description: The serving endpoint. Leave it empty when nothing is serving yet.
  baseline-model:
    description: The model's name on the serving endpoint, if it is another.
  baseline-api-key:
    description: The serving endpoint's key. Pass it from a secret.
  arguments:
    description: Suites and further flags of `toolserving gate`, one on each line, such as --strict-level=auto.

outputs:
  verdict:
    description: pass, fail or inconclusive; or error, when an input was wrong or the gate could not run.
    value: ${{ steps.gate.outputs.verdict }}
  reports:
    description: A folder that holds report.md, report.html, report.xml (JUnit), report.json and report.gz.
    value: ${{ steps.gate.outputs.reports }}

# Every value reaches a script as a variable. An expression inside `run` would let a value be run as a command.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - name: Install ToolServing from the Action's own commit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        root=$GITHUB_ACTION_PATH/../../..
        "$PYTHON" -m venv "$RUNNER_TEMP/toolserving"
        "$RUNNER_TEMP/toolserving/bin/pip" install --quiet --constraint "$root/requirements.lock" "$root"

    - id: gate
      name: Run the gate
      shell: bash
      env:
        BASE_URL: ${{ inputs.base-url }}
        MODEL: ${{ inputs.model }}
        OPENAI_API_KEY: ${{ inputs.api-key }}
        BASELINE_URL: ${{ inputs.baseline-url }}
        BASELINE_MODEL: ${{ inputs.baseline-model }}
        BASELINE_API_KEY: ${{ inputs.baseline-api-key }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: PATH=$RUNNER_TEMP/toolserving/bin:$PATH bash "$GITHUB_ACTION_PATH/gate.sh"
