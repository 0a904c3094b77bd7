# Save as .github/workflows/willjoin.yml. Add your cloud's login before the plan.
name: willjoin
on: pull_request
permissions:
  actions: read # upload-sarif needs it in a private repository
  contents: read
  security-events: write
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - run: terraform init -input=false && terraform plan -input=false -out=plan.tfplan
      - uses: OWNER/willjoin@v0.1.0 # the repository that holds willjoin; a ref that is no release is built
        with:
          plan: plan.tfplan
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('willjoin.sarif') != '' }}
        with:
          sarif_file: willjoin.sarif
          category: willjoin
