needs:
  environment: Environment
  otherEnvironment: Environment
  helmRepository: HelmRepository
inputs:
  environmentId: ${environment.id}
  name: ${name}
  description: The status page
  allowClusterWideResources: false
  arguments: [--wait]
  timeoutSec: 900
  source:
    helmRepository:
      helmRepositoryId: ${helmRepository.id}
      chartName: podinfo
      chartVersion: 6.7.1
  valuesOverride:
    set: { replicaCount: "2", ui.color: teal }
    setString: { image.tag: "6.7" }
    setJson: { tolerations: "[]" }
    file:
      raw:
        base.yaml: { content: "logLevel: info" }
      gitRepository:
        url: https://gitlab.com/example/values.git
        branch: main
        paths: [/common.yaml, /staging.yaml]
  ports:
    web: { serviceName: podinfo, internalPort: 9898, externalPort: 443, isDefault: true }
  customDomains:
    - { domain: "${name}.example.com" }
  deploymentRestrictions:
    - { mode: MATCH, type: PATH, value: charts/ }
  secrets:
    - { key: ADMIN_TOKEN, value: helm-admin-token }
change:
  source: { helmRepository: { chartVersion: 6.8.0 } }
replace:
  environmentId: ${otherEnvironment.id}
list:
  environmentId: ${environment.id}
waits: [delete]
