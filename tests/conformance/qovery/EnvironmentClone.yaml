needs:
  environment: Environment
  otherEnvironment: Environment
inputs:
  sourceEnvironmentId: ${environment.id}
  name: ${name}
  mode: STAGING
change:
  mode: DEVELOPMENT
replace:
  sourceEnvironmentId: ${otherEnvironment.id}
waits: [delete]
exempt:
  47: Qovery records no source, so a copy cannot be told from any other environment.
