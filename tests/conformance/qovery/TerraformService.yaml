needs:
  environment: Environment
  otherEnvironment: Environment
inputs:
  environmentId: ${environment.id}
  name: ${name}
  description: The buckets
  gitRepository: { url: "https://github.com/example/buckets.git", rootPath: /storage }
  engine: OPEN_TOFU
  engineVersion: { explicitVersion: 1.9.0 }
  backend: { kubernetes: {} }
  autoDeploy: true
  terraformAction: PLAN
  jobResources: { ramMib: 2048 }
  tfvarsFiles: [/storage/common.tfvars, /storage/staging.tfvars]
  actionExtraArguments: { apply: [-parallelism=4] }
  forceDestroy: true
  variables:
    - { key: bucket_prefix, value: shop-assets }
change:
  timeoutSeconds: 3600
replace:
  environmentId: ${otherEnvironment.id}
list:
  environmentId: ${environment.id}
waits: [delete]
