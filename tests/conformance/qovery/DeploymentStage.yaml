needs:
  environment: Environment
  otherEnvironment: Environment
inputs:
  environmentId: ${environment.id}
  name: ${name}
  description: Migrations
change:
  description: Migrations and seeds
replace:
  environmentId: ${otherEnvironment.id}
list:
  environmentId: ${environment.id}
