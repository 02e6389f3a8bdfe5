needs:
  client: AzureClient
inputs:
  name: ${name}
  location: us-west1
  description: Runs the shop
  annotations: { example.com/team: checkout }
  azureRegion: westus2
  resourceGroupId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/Shop
  client: ${client.id}
  authorization:
    adminUsers: [{ username: first@example.com }, { username: second@example.com }]
    adminGroups: [{ group: admins@example.com }]
  fleet:
    project: ${env.GOOGLE_PROJECT}
  networking:
    virtualNetworkId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/Shop/providers/Microsoft.Network/virtualNetworks/shop
    podAddressCidrBlocks: [10.200.0.0/16]
    serviceAddressCidrBlocks: [10.32.0.0/24]
    serviceLoadBalancerSubnetId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/Shop/providers/Microsoft.Network/virtualNetworks/shop/subnets/services
  controlPlane:
    version: 1.34.6-gke.200
    vmSize: Standard_DS3_v2
    subnetId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/Shop/providers/Microsoft.Network/virtualNetworks/shop/subnets/default
    endpointSubnetId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/Shop/providers/Microsoft.Network/virtualNetworks/shop/subnets/endpoint
    sshConfig: { authorizedKey: ssh-rsa AAAAB3NzaC1yc2E first@example.com }
    rootVolume: { sizeGib: 40 }
    mainVolume: { sizeGib: 16 }
    databaseEncryption:
      keyId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/Shop/providers/Microsoft.KeyVault/vaults/shop/keys/database
    configEncryption:
      keyId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/Shop/providers/Microsoft.KeyVault/vaults/shop/keys/config
    proxyConfig:
      resourceGroupId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/Shop
      secretId: https://shop.vault.example/secrets/proxy/1
    replicaPlacements:
      - subnetId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/Shop/providers/Microsoft.Network/virtualNetworks/shop/subnets/default
        azureAvailabilityZone: "2"
    tags: { owner: checkout }
  loggingConfig:
    componentConfig: { enableComponents: [SYSTEM_COMPONENTS, WORKLOADS] }
  monitoringConfig:
    managedPrometheusConfig: { enabled: true }
change:
  description: Runs the whole shop
  controlPlane:
    rootVolume: { sizeGib: 64 }
replace:
  azureRegion: eastus
outputs:
  state: RUNNING
  creationUnfinished: false
waits: [create, update, delete]
