needs:
  cluster: Cluster
  otherCluster: Cluster
inputs:
  clusterId: ${cluster.id}
  argocdUrl: https://argocd.example.com
  argocdToken: argocd-api-token
change:
  argocdUrl: https://argocd.example.org
replace:
  clusterId: ${otherCluster.id}
exempt:
  38: A cluster has only one.
