needs:
  project: Project
  otherProject: Project
  cluster: Cluster
inputs:
  projectId: ${project.id}
  name: ${name}
  description: For previews
  wildcard: pr-*
  mode: STAGING
  clusterId: ${cluster.id}
  autoStop: true
  startTime: "07:30"
  timezone: Europe/Paris
  weekdays: [MONDAY, TUESDAY]
change:
  stopTime: "21:00"
replace:
  projectId: ${otherProject.id}
list:
  projectId: ${project.id}
