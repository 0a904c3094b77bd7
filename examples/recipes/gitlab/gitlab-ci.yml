# Add to .gitlab-ci.yml. The image needs terraform and willjoin.
willjoin:
  stage: test
  script:
    - terraform init -input=false
    - terraform plan -input=false -out=plan.tfplan
    - willjoin check plan.tfplan --only-new --suggest --output junit=willjoin.xml --output html=willjoin.html
  artifacts:
    when: always
    paths: [willjoin.html]
    reports:
      junit: willjoin.xml
