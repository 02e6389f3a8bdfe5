needs:
  fleet: Fleet
  otherFleet: Fleet
inputs:
  name: ${name}
  kubernetesFleetId: ${fleet.id}
  kubernetesClusterId: /subscriptions/${env.ARM_SUBSCRIPTION_ID}/resourceGroups/platform/providers/Microsoft.ContainerService/managedClusters/${name}
  group: canary
  labels: { example.com/tier: web }
change:
  group: europe
  labels: { example.com/tier: null, region: eu }
replace:
  kubernetesFleetId: ${otherFleet.id}
outputs:
  provisioningState: Succeeded
list:
  kubernetesFleetId: ${fleet.id}
waits: [create, update, delete]
