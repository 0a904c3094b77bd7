# The agent needs willjoin, and bicep or the Azure CLI. Nothing here signs in.
variables:
  template: main.bicep
steps:
  - bash: |
      willjoin check "$TEMPLATE" --suggest --output junit=willjoin.xml --output markdown=willjoin.md
      code=$?
      [ ! -f willjoin.md ] || echo "##vso[task.uploadsummary]$PWD/willjoin.md"
      exit $code
    displayName: Check that nodes will join
  - task: PublishTestResults@2
    condition: succeededOrFailed()
    inputs:
      testResultsFormat: JUnit
      testResultsFiles: willjoin.xml
