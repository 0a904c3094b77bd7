# Save as .github/workflows/willjoin-nightly.yml. The runner needs willjoin, and a login that can plan.
name: willjoin-nightly
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      # The last report that passed. A finding stays new until it is mended or waived.
      - uses: actions/cache@v4
        with:
          path: baseline.json
          key: willjoin-${{ github.run_id }}
          restore-keys: willjoin-
      - name: Check what is deployed
        run: |
          terraform init -input=false
          terraform plan -input=false -lock=false -refresh-only -out=now.tfplan
          terraform show -json now.tfplan | jq .prior_state > "$RUNNER_TEMP/state.json"
          baseline=()
          [ ! -f baseline.json ] || baseline=(--baseline baseline.json)
          willjoin check "$RUNNER_TEMP/state.json" --source-dir . "${baseline[@]}" --output json=baseline.json \
            --output html=willjoin.html --output "markdown=$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: willjoin
          path: willjoin.html
