name: Countersign rules
description: Reviews agent profiles by the fixed rules alone. It advises; only the service's check gates a merge.
inputs:
  path:
    description: The registry, or a folder of profiles
    default: .
  base:
    description: Review only what changed against this revision. It needs a checkout with fetch-depth 0.
    default: ""
  sarif:
    description: Also write SARIF to this file
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/../../.." --root "$RUNNER_TEMP/countersign"
    - shell: bash
      env:
        REGISTRY: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        SARIF: ${{ inputs.sarif }}
      run: |
        review() { "$RUNNER_TEMP/countersign/bin/countersign" review --rules-only ${BASE:+--base "$BASE"} --format "$1" -- "$REGISTRY"; }
        if [ -n "$SARIF" ]; then review sarif > "$SARIF" || true; fi
        review markdown >> "$GITHUB_STEP_SUMMARY"
