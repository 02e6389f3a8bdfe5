needs:
  environment: Environment
  otherEnvironment: Environment
inputs:
  environmentId: ${environment.id}
  autoPreview: true
  onDemandPreview: true
  autoStop: true
  startTime: "07:30"
  timezone: Europe/Paris
  weekdays: [MONDAY, TUESDAY]
change:
  stopTime: "21:00"
replace:
  environmentId: ${otherEnvironment.id}
list:
  projectId: ${project.id}
unmarked: Its texts are an ID, times and a time zone.
exempt:
  31: Every environment has one already, which creating it changes.
  38: An environment has only one.
  41: Deleting it only turns it off.
