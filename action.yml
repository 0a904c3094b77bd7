name: willjoin
description: Check a Terraform plan for anything that will stop Kubernetes nodes from joining
inputs:
  plan:
    description: The saved plan or its JSON. Further inputs, such as a hub's state, go on further lines.
    required: true
  fail-on:
    description: error, warning or never
    default: error
  sarif:
    description: Where to write the SARIF report
    default: willjoin.sarif
runs:
  using: composite
  steps:
    - name: Build willjoin
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/willjoin"
    - name: Check the plan
      shell: bash
      env:
        PLAN: ${{ inputs.plan }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF: ${{ inputs.sarif }}
      run: |
        inputs=()
        while IFS= read -r line; do [ -z "$line" ] || inputs+=("$line"); done <<<"$PLAN"
        "$RUNNER_TEMP/willjoin/bin/willjoin" check --only-new --fail-on "$FAIL_ON" --format github \
          --output "markdown=$GITHUB_STEP_SUMMARY" --output "sarif=$SARIF" -- "${inputs[@]}"
