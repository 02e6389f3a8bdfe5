needs:
  project: Project
  otherProject: Project
  cluster: Cluster
inputs:
  projectId: ${project.id}
  clusterId: ${cluster.id}
  name: ${name}
  mode: STAGING
  forceDestroy: true
  redeployOnChange: true
  environmentVariables:
    - { key: LOG_LEVEL, value: warning }
    - { key: COLOUR, value: green }
  secrets:
    - { key: SESSION_KEY, value: environment-session-key }
  environmentVariableAliases:
    - { key: NAMESPACE, value: QOVERY_KUBERNETES_NAMESPACE_NAME }
  environmentVariableOverrides:
    - { key: CURRENCY, value: CHF }
  secretOverrides:
    - { key: LICENCE, value: environment-licence-key }
change:
  mode: PRODUCTION
replace:
  projectId: ${otherProject.id}
drift:
  - { method: PUT, path: "/environment/${id}", body: { name: "${self.name}", mode: DEVELOPMENT } }
list:
  projectId: ${project.id}
waits: [delete]
