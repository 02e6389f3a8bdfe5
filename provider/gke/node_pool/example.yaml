location: us-west1
cluster: shop
version: 1.34.6-gke.200
subnetId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/gke/providers/Microsoft.Network/virtualNetworks/gke/subnets/default
autoscaling:
  minNodeCount: 1
  maxNodeCount: 5
maxPodsConstraint:
  maxPodsPerNode: 110
config:
  sshConfig:
    authorizedKey: ssh-rsa AAAAB3NzaC1yc2E admin@example.com
