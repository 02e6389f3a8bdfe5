name: upgrade-waves-yaml
runtime: yaml
description: Upgrades five platforms in gated waves. `make demo-upgrade` runs it on the sandbox.

config:
  # The version comes in parts, because Pulumi YAML would read "1.33" as a number.
  minor: { type: integer, default: 33 }
  patch: { type: integer, default: 4 }
  gkeVersion: { type: string, default: 1.33.10-gke.200 }
  approvedVersion: { type: string, default: 1.33.4 }
  soak: { type: string, default: 0s }
  canaryUrl: { type: string }
  organizationId: { type: string }

variables:
  version: 1.${minor}.${patch}
  resourceGroupId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop
  aks: ${resourceGroupId}/providers/Microsoft.ContainerService/managedClusters
  network: ${resourceGroupId}/providers/Microsoft.Network/virtualNetworks/analytics
  sshConfig: { authorizedKey: ssh-rsa AAAAB3NzaC1yc2E admin@example.com }

resources:
  # Wave 1: the k3s lab that KUBECONFIG leads to.
  lab:
    type: flotilla:upgrade:Plan
    properties:
      metadata: { name: k3s }
      preflight: { mode: Enforce }
      spec:
        version: v${version}+k3s1
        concurrency: 5
        drain: { force: true }
        nodeSelector: { matchLabels: { kubernetes.io/os: linux } }
        serviceAccountName: system-upgrade
        upgrade: { image: rancher/k3s-upgrade }

  # Wave 2: staging, on Outscale and on Qovery.
  project:
    type: flotilla:outscale:OksProject
    properties: { cidr: 10.50.0.0/16, region: eu-west-2 }
  staging:
    type: flotilla:outscale:OksCluster
    properties:
      projectId: ${project.id}
      version: 1.${minor}
      cidrPods: 10.91.0.0/16
      cidrService: 10.92.0.0/16
      adminWhitelists: [203.0.113.7]
    options: { dependsOn: ["${lab}"] }
  stagingNodes:
    type: flotilla:outscale:OksNodePool
    properties:
      clusterId: ${staging.id}
      nodeType: tinav6.c2r4p3
      desiredNodes: 2
      upgradeStrategy: { autoUpgradeEnabled: true, maxUnavailable: 1 }
  scaleway:
    type: flotilla:qovery:ScalewayCredentials
    properties:
      organizationId: ${organizationId}
      scalewayAccessKey: SCWEXAMPLE
      scalewaySecretKey: not-a-real-key
      scalewayProjectId: 3a9e6c10-7b2d-4f58-8a41-6d0c5e9b7f23
      scalewayOrganizationId: 9d4b1e77-2c6a-4a03-b5f8-1e7a3c9d0b64
  previews:
    type: flotilla:qovery:Cluster
    properties:
      organizationId: ${organizationId}
      credentialsId: ${scaleway.id}
      cloudProvider: SCW
      region: fr-par-2
      instanceType: DEV1-L
      kubernetesVersion: 1.${minor}
    options: { dependsOn: ["${lab}"] }

  canary:
    type: flotilla:upgrade:Gate
    properties:
      version: ${version}
      nodes: { kubeletVersion: "${version}" }
      http: [{ url: "${canaryUrl}" }]
      soak: ${soak}
      # `pulumi up` stops and says when to come back, which suits CI.
      wait: false
    options: { dependsOn: ["${staging}", "${stagingNodes}", "${previews}"] }
  approval:
    type: flotilla:upgrade:Gate
    properties:
      version: ${version}
      requireApproval: true
      approvedVersion: ${approvedVersion}
    options: { dependsOn: ["${canary}"] }

  # Wave 3: production's existing AKS clusters, one region at a time.
  fleet:
    type: flotilla:azure:Fleet
    properties: { resourceGroupName: shop }
  europe:
    type: flotilla:azure:FleetMember
    properties: { kubernetesFleetId: "${fleet.id}", kubernetesClusterId: "${aks}/europe", group: europe }
  america:
    type: flotilla:azure:FleetMember
    properties: { kubernetesFleetId: "${fleet.id}", kubernetesClusterId: "${aks}/america", group: america }
  production:
    type: flotilla:azure:FleetUpdateRun
    properties:
      kubernetesFleetManagerId: ${fleet.id}
      managedClusterUpdate:
        upgrade: { type: Full, kubernetesVersion: "${version}" }
      stages:
        - { name: europe, groups: [{ name: europe }] }
        - { name: america, groups: [{ name: america }] }
      desiredState: Completed
    options: { dependsOn: ["${approval}", "${europe}", "${america}"] }

  # Wave 4: GKE on Azure, its control plane and then its nodes.
  analytics:
    type: flotilla:gke:AzureCluster
    properties:
      location: us-west1
      azureRegion: westus2
      resourceGroupId: ${resourceGroupId}
      azureServicesAuthentication:
        tenantId: 11111111-1111-1111-1111-111111111111
        applicationId: 22222222-2222-2222-2222-222222222222
      authorization: { adminUsers: [{ username: admin@example.com }] }
      networking:
        virtualNetworkId: ${network}
        podAddressCidrBlocks: [10.200.0.0/16]
        serviceAddressCidrBlocks: [10.32.0.0/24]
      controlPlane:
        version: ${gkeVersion}
        subnetId: ${network}/subnets/default
        sshConfig: ${sshConfig}
    options: { dependsOn: ["${production}"] }
  analyticsNodes:
    type: flotilla:gke:AzureNodePool
    properties:
      cluster: ${analytics.name}
      location: ${analytics.location}
      version: ${gkeVersion}
      subnetId: ${network}/subnets/default
      autoscaling: { minNodeCount: 1, maxNodeCount: 3 }
      maxPodsConstraint: { maxPodsPerNode: 110 }
      config: { sshConfig: "${sshConfig}" }
