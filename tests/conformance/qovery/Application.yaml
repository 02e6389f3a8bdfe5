needs:
  environment: Environment
  otherEnvironment: Environment
  gitToken: GitToken
  annotations: AnnotationsGroup
inputs:
  environmentId: ${environment.id}
  name: ${name}
  gitRepository:
    url: https://github.com/example/shop.git
    branch: release
    rootPath: /api
    gitTokenId: ${gitToken.id}
  dockerfilePath: docker/Dockerfile
  dockerTargetBuildStage: runtime
  autoPreview: true
  autoDeploy: false
  memory: 1024
  isSkipped: true
  annotationsGroupIds: ["${annotations.id}"]
  ports:
    - { internalPort: 8080, publiclyAccessible: true, isDefault: true }
    - { internalPort: 9000, publiclyAccessible: true, protocol: GRPC }
  healthchecks:
    livenessProbe:
      type: { exec: { commands: [pgrep, server] } }
  customDomains:
    - { domain: "${name}.example.com", generateCertificate: false, useCdn: true }
  deploymentRestrictions:
    - { mode: MATCH, type: PATH, value: api/ }
    - { mode: EXCLUDE, type: PATH, value: api/docs/ }
  secretFiles:
    - { key: TLS_KEY, value: application-tls-key, mountPath: /etc/tls.key }
change:
  memory: 2048
replace:
  environmentId: ${otherEnvironment.id}
list:
  environmentId: ${environment.id}
waits: [delete]
