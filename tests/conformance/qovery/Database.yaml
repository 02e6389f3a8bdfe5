needs:
  environment: Environment
  otherEnvironment: Environment
  annotations: AnnotationsGroup
  labels: LabelsGroup
inputs:
  environmentId: ${environment.id}
  name: ${name}
  description: The orders
  type: POSTGRESQL
  version: "16"
  mode: CONTAINER
  accessibility: PUBLIC
  cpu: 500
  memory: 512
  iconUri: app://qovery-console/postgresql
  isSkipped: true
  annotationsGroupIds: ["${annotations.id}"]
  labelsGroupIds: ["${labels.id}"]
  forceDestroy: true
change:
  memory: 1024
replace:
  environmentId: ${otherEnvironment.id}
outputs:
  port: 5432
list:
  environmentId: ${environment.id}
waits: [delete]
