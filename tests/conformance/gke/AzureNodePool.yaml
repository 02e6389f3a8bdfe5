needs:
  cluster: AzureCluster
inputs:
  name: ${name}
  location: us-west1
  cluster: ${cluster.name}
  version: 1.34.1-gke.4700
  annotations: { example.com/team: checkout }
  subnetId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/Shop/providers/Microsoft.Network/virtualNetworks/shop/subnets/nodes
  azureAvailabilityZone: "2"
  autoscaling: { minNodeCount: 1, maxNodeCount: 3 }
  maxPodsConstraint: { maxPodsPerNode: 110 }
  management: { autoRepair: true }
  config:
    vmSize: Standard_DS3_v2
    imageType: ubuntu
    sshConfig: { authorizedKey: ssh-rsa AAAAB3NzaC1yc2E first@example.com }
    rootVolume: { sizeGib: 64 }
    tags: { owner: checkout }
    labels: { tier: web }
    taints:
      - { key: dedicated, value: web, effect: NO_SCHEDULE }
      - { key: spot, value: "yes", effect: PREFER_NO_SCHEDULE }
    configEncryption:
      keyId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/Shop/providers/Microsoft.KeyVault/vaults/shop/keys/config
    proxyConfig:
      resourceGroupId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/Shop
      secretId: https://shop.vault.example/secrets/proxy/1
change:
  autoscaling: { maxNodeCount: 5 }
  management: { autoRepair: false }
replace:
  azureAvailabilityZone: "3"
outputs:
  state: RUNNING
  creationUnfinished: false
list:
  cluster: ${cluster.id}
waits: [create, update, delete]
