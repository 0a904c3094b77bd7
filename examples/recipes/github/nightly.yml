# Save as .github/workflows/willjoin-nightly.yml. It reads the clouds themselves, signed in by OpenID Connect with
# the roles in examples/access. Set the repository's variables for each cloud that you use:
#   Azure    AZURE_CLIENT_ID, AZURE_TENANT_ID
#   AWS      AWS_ROLE, and AWS_REGIONS, separated by spaces
#   metrics  PUSHGATEWAY, the address of one that the runner can reach
name: willjoin-nightly
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Start a new baseline from what is there now
        type: boolean
permissions:
  contents: read
  id-token: write
concurrency: willjoin-nightly
defaults:
  run:
    shell: bash
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4 # for willjoin.toml
      - name: Install willjoin
        env:
          GH_TOKEN: ${{ github.token }}
          REPOSITORY: OWNER/willjoin # the repository that holds willjoin
        run: |
          gh release download v0.1.0 --repo "$REPOSITORY" --pattern '*-x86_64-unknown-linux-gnu.tar.gz' --output - |
            tar -xz -C "$RUNNER_TEMP"
          echo "$RUNNER_TEMP"/willjoin-* >> "$GITHUB_PATH"
      - uses: aws-actions/configure-aws-credentials@v4
        if: vars.AWS_ROLE
        with:
          role-to-assume: ${{ vars.AWS_ROLE }}
          aws-region: us-east-1
      # Saved only by a run that passes, so a finding stays new until it is mended, waived or accepted.
      - uses: actions/cache@v4
        with:
          path: baseline.json
          key: willjoin-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: willjoin-
      - name: Audit
        env:
          ACCEPT: ${{ inputs.accept }}
          ARM_USE_OIDC: true
          ARM_CLIENT_ID: ${{ vars.AZURE_CLIENT_ID }}
          ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
          AUDIT_REGIONS: ${{ vars.AWS_REGIONS }}
        run: |
          flags=()
          [ -z "$ARM_CLIENT_ID" ] || flags+=(--azure all)
          for region in $AUDIT_REGIONS; do flags+=(--aws "$region"); done
          : "${flags[0]:?set AZURE_CLIENT_ID or AWS_REGIONS}"
          if [ "$ACCEPT" = true ]; then
            flags+=(--fail-on never)
          elif [ -f baseline.json ]; then
            flags+=(--baseline baseline.json)
          fi
          willjoin check "${flags[@]}" --output json=baseline.json --output html=willjoin.html \
            --output prometheus=willjoin.prom --output "markdown=$GITHUB_STEP_SUMMARY"
      - name: Push the metrics
        if: ${{ !cancelled() && vars.PUSHGATEWAY && hashFiles('willjoin.prom') != '' }}
        env:
          PUSHGATEWAY: ${{ vars.PUSHGATEWAY }}
        run: curl -fsS --retry 3 -X PUT --data-binary @willjoin.prom "$PUSHGATEWAY/metrics/job/willjoin/target/github"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: willjoin
          path: willjoin.html
