needs:
  cluster: Cluster
  otherCluster: Cluster
  receiver: AlertReceiver
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  name: ${name}
  description: Too few nodes
  clusterId: ${cluster.id}
  target: { targetType: CLUSTER, targetId: "${cluster.id}" }
  condition: { kind: BUILT, promql: kube_node_info, function: COUNT, operator: BELOW, threshold: 2.5 }
  forDuration: PT10M
  severity: HIGH
  alertReceiverIds: ["${receiver.id}"]
  presentation: { summary: Nodes are missing, runbookUrl: "https://runbooks.example.com/nodes" }
change:
  severity: CRITICAL
replace:
  clusterId: ${otherCluster.id}
list:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
