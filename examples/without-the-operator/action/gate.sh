#!/bin/bash
# Runs the gate on the variables that action.yml sets, and writes the job's summary and the step's outputs.
set -euo pipefail

reports=$(mktemp -d "$RUNNER_TEMP/tool-calls.XXXXXX")
command=(
    toolserving gate "--base-url=$BASE_URL" "--model=$MODEL"
    "--baseline-url=$BASELINE_URL" "--baseline-model=$BASELINE_MODEL"
    "--report=$reports/report."{md,html,xml,json,gz}
)
while IFS=$' \t\r' read -r argument; do
    if [ -n "$argument" ]; then command+=("$argument"); fi
done <<<"$ARGUMENTS"

# The runner obeys commands that it finds in a step's output, and this output quotes a model.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
echo "::stop-commands::$token"
status=0
"${command[@]}" 2>&1 || status=$?
echo "::$token::"

verdicts=([0]=pass [1]=fail [3]=inconclusive)
if [ -f "$reports/report.md" ]; then
    verdict=${verdicts[status]:-error}
    cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
else
    verdict=error
    echo "The gate did not run. The step's log says why." >>"$GITHUB_STEP_SUMMARY"
fi
printf 'verdict=%s\nreports=%s\n' "$verdict" "$reports" >>"$GITHUB_OUTPUT"

if [ "$verdict" != pass ]; then
    echo "::error title=Tool calls::The gate's verdict: $verdict. See the job's summary."
    exit $((status ? status : 2))
fi
