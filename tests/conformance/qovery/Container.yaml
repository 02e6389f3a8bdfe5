needs:
  environment: Environment
  otherEnvironment: Environment
  registry: ContainerRegistry
  labels: LabelsGroup
inputs:
  environmentId: ${environment.id}
  name: ${name}
  description: The storefront
  registryId: ${registry.id}
  imageName: example/storefront
  tag: "1.0"
  entrypoint: /bin/serve
  arguments: [--verbose, --port, "8080", --verbose]
  cpu: 250
  gpu: 1
  cpuArchitecture: ARM64
  ephemeralStorage: 2
  maxRunningInstances: 3
  labelsGroupIds: ["${labels.id}"]
  forceDestroy: true
  ports:
    - { internalPort: 8080, publiclyAccessible: true, publicPath: "/shop/(.*)", publicPathRewrite: "/pages/$1" }
    - { internalPort: 9090, publiclyAccessible: false, protocol: TCP, name: metrics }
  storages:
    - { type: FAST_SSD, size: 4, mountPoint: /data }
  healthchecks:
    readinessProbe:
      type: { http: { port: 8080, path: /ready } }
      initialDelaySeconds: 5
  customDomains:
    - { domain: "${name}.example.com" }
  advancedSettingsJson: '{"network.ingress.enable_cors":true}'
  environmentVariables:
    - { key: THEME, value: midnight }
  secrets:
    - { key: PAYMENT_KEY, value: container-payment-key }
  secretAliases:
    - { key: COOKIE_KEY, value: SESSION_KEY }
  environmentVariableOverrides:
    - { key: LOG_LEVEL, value: debugging }
change:
  tag: "1.1"
drift:
  - method: PUT
    path: /container/${id}/advancedSettings
    body: { network.ingress.enable_cors: false }
replace:
  environmentId: ${otherEnvironment.id}
list:
  environmentId: ${environment.id}
waits: [delete]
