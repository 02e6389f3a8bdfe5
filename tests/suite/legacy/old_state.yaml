# A stack as pulumi-qovery saved it, worked out from how its bridge behaves: no real checkpoint was available.
#
# `program` is what the user wrote. The old package saved that as the inputs, with the generated name. As the outputs it saved
# the same with `filled` laid over it. `needed` is what Qovery has since come to require, and so holds already.

- name: aws
  type: AwsCredentials
  program: { organizationId: "${org.id}", accessKeyId: { secret: AKIAOLDEXAMPLE }, secretAccessKey: { secret: hush-aws-key } }

- name: scaleway
  type: ScalewayCredentials
  program:
    organizationId: ${org.id}
    scalewayAccessKey: SCWOLDEXAMPLE
    scalewaySecretKey: { secret: hush-scaleway-key }
    scalewayProjectId: 0b8f1d52-6c3a-4e97-8d21-5f4a3b2c1d0e
    scalewayOrganizationId: 7e6d5c4b-3a29-4180-9f7e-6d5c4b3a2918

- name: cluster
  type: Cluster
  program:
    organizationId: ${org.id}
    credentialsId: ${aws.id}
    cloudProvider: AWS
    region: eu-west-3
    instanceType: T3A_MEDIUM
    routingTables:
      - { description: office, destination: 172.30.0.0/16, target: pcx-1 }
      - { description: data, destination: 172.31.0.0/16, target: pcx-2 }
  filled:
    description: ""
    kubernetesMode: MANAGED
    diskSize: 40
    minRunningNodes: 3
    maxRunningNodes: 10
    production: false
    state: DEPLOYED
    features: { vpcSubnet: 10.0.0.0/16, staticIp: false }
    advancedSettingsJson: "{}"
    routingTables:
      - { description: data, destination: 172.31.0.0/16, target: pcx-2 }
      - { description: office, destination: 172.30.0.0/16, target: pcx-1 }

- name: karpenter
  type: Cluster
  program:
    organizationId: ${org.id}
    credentialsId: ${aws.id}
    cloudProvider: AWS
    region: eu-west-3
    features:
      karpenter: { spotEnabled: true, diskSizeInGib: 50, defaultServiceArchitecture: AMD64 }
  needed:
    features:
      karpenter:
        qoveryNodePools:
          requirements:
            - { key: InstanceFamily, operator: In, values: [t3a] }
            - { key: InstanceSize, operator: In, values: [large] }
            - { key: Arch, operator: In, values: [AMD64] }
  filled:
    description: ""
    kubernetesMode: MANAGED
    instanceType: KARPENTER
    diskSize: 40
    minRunningNodes: 2147483647
    maxRunningNodes: 2147483647
    production: false
    state: DEPLOYED
    features: { vpcSubnet: "", staticIp: false }
    advancedSettingsJson: ""
    routingTables: []

- name: registry
  type: ContainerRegistry
  program:
    organizationId: ${org.id}
    kind: DOCKER_HUB
    url: https://docker.io
    config: { username: shop, password: hush-registry-password }
  filled: { description: "" }

- name: charts
  type: HelmRepository
  program:
    organizationId: ${org.id}
    kind: OCI_SCALEWAY_CR
    url: oci://rg.fr-par.scw.cloud
    skipTlsVerification: false
    config: { region: fr-par, scalewayAccessKey: SCWOLDEXAMPLE, scalewaySecretKey: hush-charts-key }
  needed:
    config: { scalewayProjectId: 0b8f1d52-6c3a-4e97-8d21-5f4a3b2c1d0e }
  filled: { description: "" }

- name: git
  type: GitToken
  program: { organizationId: "${org.id}", type: GITHUB, token: { secret: hush-git-token } }
  filled: { description: "", bitbucketWorkspace: "" }

- name: annotations
  type: AnnotationsGroup
  program: { organizationId: "${org.id}", annotations: { example.com/team: shop }, scopes: [PODS, DEPLOYMENTS] }
  filled: { scopes: [DEPLOYMENTS, PODS] }

- name: labels
  type: LabelsGroup
  program:
    organizationId: ${org.id}
    labels: [{ key: team, value: shop, propagateToCloudProvider: false }]

- name: project
  type: Project
  program:
    organizationId: ${org.id}
    environmentVariables: [{ key: REGION, value: eu }]
    secrets: [{ key: LICENCE, value: { secret: hush-licence } }]
  filled:
    description: ""
    environmentVariables: [{ key: REGION, value: eu, id: "${self.environmentVariables.0.id}" }]
    secrets: { secret: [{ key: LICENCE, value: hush-licence, id: "${self.secrets.0.id}" }] }
    builtInEnvironmentVariables: ${self.builtInEnvironmentVariables}

- name: environment
  type: Environment
  program:
    projectId: ${project.id}
    clusterId: ${cluster.id}
    environmentVariableAliases: [{ key: ZONE, value: REGION }]
    secretOverrides: [{ key: LICENCE, value: { secret: hush-other-licence } }]
  filled:
    mode: DEVELOPMENT
    builtInEnvironmentVariables: ${self.builtInEnvironmentVariables}
    __meta: '{"schema_version":"1"}'

- name: stage
  type: DeploymentStage
  program: { environmentId: "${environment.id}", name: data }

- name: database
  type: Database
  program: { environmentId: "${environment.id}", type: POSTGRESQL, version: "16", mode: CONTAINER, deploymentStageId: "${stage.id}" }
  filled:
    accessibility: PUBLIC
    cpu: 250
    memory: 256
    storage: 10
    instanceType: gp2
    iconUri: app://qovery-console/database
    externalHost: ${self.externalHost}
    internalHost: ${self.internalHost}
    port: 5432
    login: ${self.login}
    password: ${self.password}

- name: application
  type: Application
  program:
    environmentId: ${environment.id}
    gitRepository: { url: "https://github.com/example/shop.git", gitTokenId: "${git.id}" }
    buildpackLanguage: NODE_JS
    healthchecks: {}
    ports:
      - { internalPort: 8080, externalPort: 443, publiclyAccessible: true, isDefault: false }
      - { internalPort: 9090, externalPort: 9090, publiclyAccessible: false, isDefault: false }
    customDomains: [{ domain: shop.example.com }]
    advancedSettingsJson: '{ "build.timeout_max_sec": 1700 }'
  filled:
    <<: &service
      advancedSettingsJson: "{}"
      autoDeploy: true
      autoPreview: false
      deploymentStageId: ${self.deploymentStageId}
      iconUri: ${self.iconUri}
      builtInEnvironmentVariables: ${self.builtInEnvironmentVariables}
    buildMode: BUILDPACKS
    gitRepository: { branch: main, rootPath: / }
    cpu: 500
    memory: 512
    minRunningInstances: 1
    maxRunningInstances: 1
    arguments: []
    externalHost: ${self.externalHost}
    internalHost: ${self.internalHost}
    ports: ${self.ports}
    customDomains: [{ domain: shop.example.com, id: "${self.customDomains.0.id}", status: VALIDATION_PENDING }]
    advancedSettingsJson: '{"build.timeout_max_sec":1700}'

- name: container
  type: Container
  program:
    environmentId: ${environment.id}
    registryId: ${registry.id}
    imageName: example/worker
    tag: "1.0"
    healthchecks:
      livenessProbe:
        type: { exec: { commands: [cat, /tmp/alive] } }
        initialDelaySeconds: 30
        periodSeconds: 10
        timeoutSeconds: 5
        successThreshold: 1
        failureThreshold: 3
    storages: [{ type: FAST_SSD, size: 4, mountPoint: /data }]
    annotationsGroupIds: ["${annotations.id}"]
    labelsGroupIds: ["${labels.id}"]
  filled:
    <<: *service
    cpu: 500
    memory: 512
    minRunningInstances: 1
    maxRunningInstances: 1
    arguments: []
    internalHost: ${self.internalHost}
    storages: [{ type: FAST_SSD, size: 4, mountPoint: /data, id: "${self.storages.0.id}" }]

- name: job
  type: Job
  program:
    environmentId: ${environment.id}
    healthchecks: {}
    schedule:
      onStart: { arguments: [migrate] }
    source:
      image: { registryId: "${registry.id}", name: example/worker, tag: "1.0" }
  filled:
    <<: *service
    cpu: 500
    memory: 512
    maxDurationSeconds: 300
    maxNbRestart: 0
    schedule: { lifecycleType: GENERIC }

- name: helm
  type: Helm
  program:
    environmentId: ${environment.id}
    allowClusterWideResources: false
    source:
      helmRepository: { helmRepositoryId: "${charts.id}", chartName: cache, chartVersion: 1.2.3 }
    valuesOverride: { set: { replicas: "2" }, setString: {}, setJson: {} }
    ports:
      web: { serviceName: cache, internalPort: 80, externalPort: 443, isDefault: true }
  filled:
    <<: *service
    autoDeploy: false
    timeoutSec: 600
    arguments: [--atomic, --debug, --wait]
    ports:
      web: { protocol: HTTP }
    externalHost: ${self.externalHost}
    internalHost: ${self.internalHost}

- name: deployment
  type: Deployment
  id: c3a1f0de-4b7c-4d2e-9a65-18f7e2b90c44
  program: { environmentId: "${environment.id}", desiredState: RUNNING, version: "7" }
  filled: { deploymentId: c3a1f0de-4b7c-4d2e-9a65-18f7e2b90c44 }
