location: us-west1
azureRegion: westus2
resourceGroupId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/gke
azureServicesAuthentication:
  tenantId: 11111111-1111-1111-1111-111111111111
  applicationId: 22222222-2222-2222-2222-222222222222
authorization:
  adminUsers:
    - username: admin@example.com
networking:
  virtualNetworkId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/gke/providers/Microsoft.Network/virtualNetworks/gke
  podAddressCidrBlocks: [10.200.0.0/16]
  serviceAddressCidrBlocks: [10.32.0.0/24]
controlPlane:
  version: 1.34.6-gke.200
  subnetId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/gke/providers/Microsoft.Network/virtualNetworks/gke/subnets/default
  sshConfig:
    authorizedKey: ssh-rsa AAAAB3NzaC1yc2E admin@example.com
