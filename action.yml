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
    - name: Install willjoin
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: |
        case $RUNNER_ARCH in X64) arch=x86_64 ;; ARM64) arch=aarch64 ;; *) arch=$RUNNER_ARCH ;; esac
        case $RUNNER_OS in Linux) os=linux-gnu ;; macOS) os=darwin ;; *) os=windows ;; esac
        mkdir -p "$RUNNER_TEMP/willjoin/bin"
        cd "$RUNNER_TEMP/willjoin/bin"
        if [[ $REF == v[0-9]*.*.* ]]; then
          gh release download "$REF" --repo "$REPOSITORY" --pattern "*-$arch-*-$os*.tar.gz" --output - |
            tar -xzf - --strip-components 1
        else
          # The action reads only files, and the SDKs of the clouds are most of a build.
          cargo install --locked --no-default-features --path "$GITHUB_ACTION_PATH" --root ..
        fi
    - name: Check the plan
      shell: bash
      env:
        PLAN: ${{ inputs.plan }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF: ${{ inputs.sarif }}
      run: |
        inputs=()
        while IFS= read -r line; do [ -z "$line" ] || inputs+=("$line"); done <<<"$PLAN"
        "$RUNNER_TEMP/willjoin/bin/willjoin" check --only-new --suggest --fail-on "$FAIL_ON" --format github \
          --output "markdown=$GITHUB_STEP_SUMMARY" --output "sarif=$SARIF" -- "${inputs[@]}"
