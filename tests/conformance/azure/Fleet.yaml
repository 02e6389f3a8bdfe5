inputs:
  name: ${name}
  resourceGroupName: platform
  location: West Europe
  tags: { team: platform, cost.centre/id: "42" }
  identity:
    type: SystemAssigned, UserAssigned
    userAssignedIdentities:
      - /subscriptions/${env.ARM_SUBSCRIPTION_ID}/resourceGroups/platform/providers/Microsoft.ManagedIdentity/userAssignedIdentities/one
      - /subscriptions/${env.ARM_SUBSCRIPTION_ID}/resourceGroups/platform/providers/Microsoft.ManagedIdentity/userAssignedIdentities/two
  hubProfile:
    dnsPrefix: ${name}
    apiServerAccessProfile:
      enablePrivateCluster: true
      enableVnetIntegration: true
      subnetId: /subscriptions/${env.ARM_SUBSCRIPTION_ID}/resourceGroups/platform/providers/Microsoft.Network/virtualNetworks/hub/subnets/api
    agentProfile:
      vmSize: Standard_D2s_v5
      subnetId: /subscriptions/${env.ARM_SUBSCRIPTION_ID}/resourceGroups/platform/providers/Microsoft.Network/virtualNetworks/hub/subnets/nodes
change:
  tags: { team: web }
  identity: { type: UserAssigned }
replace:
  location: northeurope
outputs:
  provisioningState: Succeeded
list:
  resourceGroupName: platform
lookup:
  name: ${self.name}
  resourceGroupName: platform
waits: [create, update, delete]
