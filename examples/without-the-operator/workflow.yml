# A GitHub workflow that uses the Action in action/. Copy it to .github/workflows/, and replace OWNER and COMMIT.
name: Tool calls

on:
  workflow_dispatch:

permissions: {}

jobs:
  gate:
    runs-on: self-hosted # Any Linux runner that can reach both endpoints.
    timeout-minutes: 120
    steps:
      - id: gate
        uses: OWNER/toolserving/examples/without-the-operator/action@COMMIT
        with:
          base-url: https://staging.example/v1
          model: qwen
          api-key: ${{ secrets.STAGING_API_KEY }}
          baseline-url: https://production.example/v1
          baseline-api-key: ${{ secrets.PRODUCTION_API_KEY }}
          arguments: |
            builtin:default@2
            --strict-level=parameter
      - if: ${{ !cancelled() && steps.gate.outputs.reports }}
        uses: actions/upload-artifact@v4
        with:
          name: tool-calls-${{ steps.gate.outputs.verdict }}
          path: ${{ steps.gate.outputs.reports }}
