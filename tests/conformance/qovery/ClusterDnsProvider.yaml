needs:
  cluster: Cluster
  otherCluster: Cluster
inputs:
  clusterId: ${cluster.id}
  providerType: CLOUDFLARE
  domain: apps.example.com
  cloudflare: { email: dns@example.com, apiToken: cloudflare-token, proxied: true }
change:
  domain: services.example.com
replace:
  clusterId: ${otherCluster.id}
exempt:
  31: Every cluster has one already, which creating it changes.
  38: A cluster has only one.
  41: Deleting it leaves it as it is.
