needs:
  database: { like: Database, with: { isSkipped: false } }
inputs:
  environmentId: ${environment.id}
  desiredState: RUNNING
  version: first-release
  triggers: ["${database.revision}"]
  onDelete: STOP
change:
  desiredState: STOPPED
replace:
  environmentId: ${otherEnvironment.id}
outputs:
  status: DEPLOYED
list:
  projectId: ${project.id}
waits: [create, update]
exempt:
  31: It is no object at Qovery, only the state of an environment.
  38: An environment has only one.
  41: Deleting it leaves the environment.
