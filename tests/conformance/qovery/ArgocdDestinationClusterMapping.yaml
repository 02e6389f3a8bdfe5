needs:
  argocd: ArgocdCredentials
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  agentClusterId: ${argocd.clusterId}
  argocdClusterUrl: https://${name}.example.com
  clusterId: ${cluster.id}
change:
  clusterId: ${otherCluster.id}
replace:
  argocdClusterUrl: https://${name}.example.org
unmarked: The URL forms the ID, and its other texts are IDs.
