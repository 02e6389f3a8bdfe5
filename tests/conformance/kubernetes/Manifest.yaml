inputs:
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
    platform: kubernetes
    path: /api/v1/namespaces/default/configmaps/${name}?fieldManager=kubectl-edit
    body: { data: { colour: red } }
list:
  apiVersion: v1
  kind: ConfigMap
  labelSelector: suite=conformance
