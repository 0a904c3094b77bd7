- id: willjoin
  name: willjoin
  description: Check that a Kubernetes cluster's nodes will join
  entry: willjoin check
  language: system
  files: \.(tf|tofu|tfvars|bicep|bicepparam|json|ya?ml)$|willjoin\.toml$
  pass_filenames: false
