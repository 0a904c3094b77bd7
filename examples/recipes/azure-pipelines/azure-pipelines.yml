# The agent needs terraform and willjoin.
steps:
  - bash: terraform init -input=false && terraform plan -input=false -out=plan.tfplan
    displayName: Plan
  - bash: |
      willjoin check plan.tfplan --only-new --suggest --output junit=willjoin.xml --output markdown=willjoin.md
      code=$?
      [ ! -f willjoin.md ] || echo "##vso[task.uploadsummary]$PWD/willjoin.md"
      exit $code
    displayName: Check that nodes will join
  - task: PublishTestResults@2
    condition: succeededOrFailed()
    inputs:
      testResultsFormat: JUnit
      testResultsFiles: willjoin.xml
