# One of each Qovery resource. Every secret in it ends in "-hidden".
name: everything
runtime: yaml
config:
  organizationId:
    type: string
resources:
  organization:
    type: flotilla:qovery:Organization
    properties: { name: Sandbox, plan: ENTERPRISE_2025 }
    options: { import: ORGANIZATION_ID }
  role:
    type: flotilla:qovery:CustomRole
    properties:
      organizationId: ${organization.id}
      clusterPermissions: [{ clusterId: "${cluster.id}", permission: ENV_CREATOR }]
      projectPermissions: [{ projectId: "${project.id}", isAdmin: true }]
  member:
    type: flotilla:qovery:OrganizationMember
    properties: { organizationId: "${organizationId}", email: dev@example.com, roleId: "${role.id}" }
  apiToken:
    type: flotilla:qovery:ApiToken
    properties: { organizationId: "${organizationId}", roleId: "${role.id}" }

  onPremise:
    type: flotilla:qovery:OnPremiseCredentials
    properties: { organizationId: "${organizationId}" }
  aws:
    type: flotilla:qovery:AwsCredentials
    properties:
      organizationId: ${organizationId}
      accessKeyId: AKIAEXAMPLE
      secretAccessKey: aws-hidden
  azure:
    type: flotilla:qovery:AzureCredentials
    properties:
      organizationId: ${organizationId}
      azureSubscriptionId: 0b1f6471-1bf0-4dda-aec3-cb9272f09590
      azureTenantId: 8c3d2e1f-4a5b-4c6d-8e7f-9a0b1c2d3e4f
  gcp:
    type: flotilla:qovery:GcpCredentials
    properties:
      organizationId: ${organizationId}
      gcpCredentials: '{"type": "service_account", "private_key": "gcp-hidden"}'
  scaleway:
    type: flotilla:qovery:ScalewayCredentials
    properties:
      organizationId: ${organizationId}
      scalewayAccessKey: SCWEXAMPLE
      scalewaySecretKey: scaleway-hidden
      scalewayProjectId: 3a9e6c10-7b2d-4f58-8a41-6d0c5e9b7f23
      scalewayOrganizationId: 9d4b1e77-2c6a-4a03-b5f8-1e7a3c9d0b64
  vsphere:
    type: flotilla:qovery:EksAnywhereVsphereCredentials
    properties:
      organizationId: ${organizationId}
      vsphereUser: qovery
      vspherePassword: vsphere-hidden
      roleArn: arn:aws:iam::123456789012:role/qovery

  registry:
    type: flotilla:qovery:ContainerRegistry
    properties:
      organizationId: ${organizationId}
      kind: DOCKER_HUB
      url: https://docker.io
      config: { username: shop, password: registry-hidden }
  charts:
    type: flotilla:qovery:HelmRepository
    properties: { organizationId: "${organizationId}", kind: HTTPS, url: "https://charts.example.com" }
  gitToken:
    type: flotilla:qovery:GitToken
    properties: { organizationId: "${organizationId}", type: GITHUB, token: git-hidden }
  annotations:
    type: flotilla:qovery:AnnotationsGroup
    properties:
      organizationId: ${organizationId}
      annotations: { prometheus.io/scrape: "true" }
      scopes: [PODS, SERVICES]
  labels:
    type: flotilla:qovery:LabelsGroup
    properties:
      organizationId: ${organizationId}
      labels: [{ key: team, value: shop, propagateToCloudProvider: true }]

  cluster:
    type: flotilla:qovery:Cluster
    properties:
      organizationId: ${organizationId}
      credentialsId: ${aws.id}
      cloudProvider: AWS
      region: eu-west-3
      labelsGroupIds: ["${labels.id}"]
      advancedSettingsJson: '{"loki.log_retention_in_week": 4}'
      routingTables: [{ destination: 172.30.0.0/16, target: pcx-1, description: Office }]
      features:
        karpenter:
          spotEnabled: true
          diskSizeInGib: 50
          defaultServiceArchitecture: ARM64
          qoveryNodePools:
            requirements:
              - { key: InstanceFamily, values: [t4g] }
              - { key: InstanceSize, values: [large] }
              - { key: Arch, values: [ARM64] }
  dns:
    type: flotilla:qovery:ClusterDnsProvider
    properties:
      clusterId: ${cluster.id}
      providerType: CLOUDFLARE
      domain: apps.example.com
      cloudflare: { email: dns@example.com, apiToken: dns-hidden }
  argocd:
    type: flotilla:qovery:ArgocdCredentials
    properties:
      clusterId: ${cluster.id}
      argocdUrl: https://argocd.example.com
      argocdToken: argocd-hidden
  mapping:
    type: flotilla:qovery:ArgocdDestinationClusterMapping
    properties:
      organizationId: ${organizationId}
      agentClusterId: ${argocd.clusterId}
      argocdClusterUrl: https://kubernetes.default.svc
      clusterId: ${cluster.id}

  project:
    type: flotilla:qovery:Project
    properties:
      organizationId: ${organizationId}
      secrets: [{ key: LICENCE, value: project-hidden }]
  environment:
    type: flotilla:qovery:Environment
    properties:
      projectId: ${project.id}
      clusterId: ${cluster.id}
      environmentVariables: [{ key: LOG_LEVEL, value: warn }]
  stage:
    type: flotilla:qovery:DeploymentStage
    properties: { environmentId: "${environment.id}", isAfter: "${database.deploymentStageId}" }
  database:
    type: flotilla:qovery:Database
    properties:
      environmentId: ${environment.id}
      type: POSTGRESQL
      version: "16"
      mode: CONTAINER
      annotationsGroupIds: ["${annotations.id}"]
      labelsGroupIds: ["${labels.id}"]
  container:
    type: flotilla:qovery:Container
    properties:
      environmentId: ${environment.id}
      registryId: ${registry.id}
      imageName: library/nginx
      tag: "1.27"
      ports: [{ internalPort: 80, publiclyAccessible: true }]
      healthchecks: { readinessProbe: { type: { http: { port: 80 } } } }
      secrets: [{ key: PGPASSWORD, value: "${database.password}" }]
  application:
    type: flotilla:qovery:Application
    properties:
      environmentId: ${environment.id}
      gitRepository: { url: "https://github.com/example/shop.git", gitTokenId: "${gitToken.id}" }
      dockerfilePath: Dockerfile
      healthchecks: {}
  job:
    type: flotilla:qovery:Job
    properties:
      environmentId: ${environment.id}
      deploymentStageId: ${stage.id}
      source: { image: { registryId: "${registry.id}", name: example/migrate, tag: "2.4" } }
      schedule: { onStart: { arguments: [migrate] } }
      healthchecks: {}
  helm:
    type: flotilla:qovery:Helm
    properties:
      environmentId: ${environment.id}
      allowClusterWideResources: false
      source:
        helmRepository: { helmRepositoryId: "${charts.id}", chartName: podinfo, chartVersion: 6.7.1 }
      valuesOverride: { set: { replicaCount: "2" } }
  terraform:
    type: flotilla:qovery:TerraformService
    properties:
      environmentId: ${environment.id}
      gitRepository: { url: "https://github.com/example/buckets.git", branch: main }
      engine: OPEN_TOFU
      engineVersion: { explicitVersion: 1.9.0 }
      backend: { kubernetes: {} }
      autoDeploy: false
      jobResources: {}
  webhook:
    type: flotilla:qovery:Webhook
    properties:
      organizationId: ${organizationId}
      targetUrl: https://hooks.example.com/deployments
      targetSecret: signature-hidden
      events: [DEPLOYMENT_FAILURE]
  receiver:
    type: flotilla:qovery:AlertReceiver
    properties: { organizationId: "${organizationId}", type: SLACK, webhookUrl: "https://hooks.example.com/slack-hidden" }
  alert:
    type: flotilla:qovery:AlertRule
    properties:
      organizationId: ${organizationId}
      clusterId: ${cluster.id}
      target: { targetType: CONTAINER, targetId: "${container.id}" }
      condition: { promql: up == 0 }
      severity: HIGH
      alertReceiverIds: ["${receiver.id}"]
  projectRule:
    type: flotilla:qovery:ProjectRule
    properties: { projectId: "${project.id}", clusterId: "${cluster.id}", wildcard: pr-* }
  copy:
    type: flotilla:qovery:EnvironmentClone
    properties: { sourceEnvironmentId: "${environment.id}" }
    options: { dependsOn: ["${deployment}"] }
  nights:
    type: flotilla:qovery:EnvironmentRule
    properties: { environmentId: "${copy.id}", autoStop: true }
  variable:
    type: flotilla:qovery:EnvironmentVariable
    properties: { parentId: "${copy.id}", key: PREVIEW_KEY, secretValue: preview-hidden }
  deployment:
    type: flotilla:qovery:Deployment
    properties:
      environmentId: ${environment.id}
      desiredState: RUNNING
      triggers:
        - ${database.revision}
        - ${container.revision}
        - ${application.revision}
        - ${job.revision}
        - ${helm.revision}
        - ${terraform.revision}
