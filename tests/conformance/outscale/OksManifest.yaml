# A ConfigMap, because a cluster's last node pool cannot be deleted. `tests/suite/kubernetes` has the waits.
needs:
  cluster: OksCluster
inputs:
  clusterId: ${cluster.id}
  manifest: |-
    apiVersion: v1
    kind: ConfigMap
    metadata: { name: ${name}, labels: { suite: conformance } }
    data:
      colour: green
      note: text
  waitFor:
    fields: { data.colour: green|blue|black }
    timeout: 2m
  wait: true
  skipDelete: false
  force: false
  recreate: false
  timeouts: { read: 5m }
change:
  manifest: |
    apiVersion: v1
    kind: ConfigMap
    metadata: { name: ${name}, labels: { suite: conformance } }
    data: { colour: blue }
replace:
  manifest: |
    apiVersion: v1
    kind: ConfigMap
    metadata: { name: ${name}-next }
    data: { colour: green }
drift:
  - method: PATCH
    path: /api/v1/namespaces/default/configmaps/${name}?fieldManager=kubectl-edit
    body: { data: { colour: red } }
list:
  clusterId: ${cluster.id}
  apiVersion: v1
  kind: ConfigMap
  labelSelector: suite=conformance
