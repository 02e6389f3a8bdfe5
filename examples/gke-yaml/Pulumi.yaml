name: gke-yaml
runtime: yaml
description: A GKE cluster on Azure with one node pool. Raising `version` upgrades both, in order.

# The Google Cloud project comes from GOOGLE_PROJECT or `flotilla:google.project`.
config:
  version:
    type: string
    default: 1.33.10-gke.200
  tenantId:
    type: string
    default: 11111111-1111-1111-1111-111111111111
  applicationId:
    type: string
    default: 22222222-2222-2222-2222-222222222222
  resourceGroupId:
    type: string
    default: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop
  sshPublicKey:
    type: string
    default: ssh-rsa AAAAB3NzaC1yc2E admin@example.com

variables:
  network: ${resourceGroupId}/providers/Microsoft.Network/virtualNetworks/shop

resources:
  cluster:
    type: flotilla:gke:AzureCluster
    properties:
      name: shop
      location: us-west1
      azureRegion: westus2
      resourceGroupId: ${resourceGroupId}
      azureServicesAuthentication:
        tenantId: ${tenantId}
        applicationId: ${applicationId}
      authorization:
        adminUsers:
          - username: admin@example.com
      annotations:
        team: checkout
      networking:
        virtualNetworkId: ${network}
        podAddressCidrBlocks: [10.200.0.0/16]
        serviceAddressCidrBlocks: [10.32.0.0/24]
      controlPlane:
        version: ${version}
        subnetId: ${network}/subnets/default
        rootVolume:
          sizeGib: 32
        sshConfig:
          authorizedKey: ${sshPublicKey}

  workers:
    type: flotilla:gke:AzureNodePool
    properties:
      # Referring to the cluster makes Pulumi upgrade it before the pool, and delete it after.
      cluster: ${cluster.name}
      location: ${cluster.location}
      version: ${version}
      subnetId: ${network}/subnets/default
      autoscaling:
        minNodeCount: 1
        maxNodeCount: 3
      maxPodsConstraint:
        maxPodsPerNode: 110
      management:
        autoRepair: true
      config:
        sshConfig:
          authorizedKey: ${sshPublicKey}

outputs:
  endpoint: ${cluster.endpoint}
  membership: ${cluster.fleet.membership}
  nodeVersion: ${workers.version}
