# The other pool is there because a cluster's last one cannot be deleted.
needs:
  cluster: OksCluster
  firstPool:
    like: OksManifest
    with:
      manifest: |
        apiVersion: oks.dev/v1beta2
        kind: NodePool
        metadata: { name: first }
        spec: { nodeType: tinav6.c2r4p3 }
      waitFor: null
      skipDelete: true
inputs:
  clusterId: ${cluster.id}
  name: ${name}
  nodeType: tinav6.c2r4p3
  desiredNodes: 2
  minNodes: 1
  maxNodes: 5
  zones: [eu-west-2b, eu-west-2a]
  autoHealing: false
  upgradeStrategy:
    autoUpgradeEnabled: true
    maxUnavailable: 1
    autoUpgradeMaintenance: { weekDay: Tue, startHour: 12, durationHours: 2 }
  volumes:
    - { device: root, type: gp2, size: 100, dir: / }
  timeouts: { read: 5m }
change:
  desiredNodes: 3
replace:
  name: ${name}-next
drift:
  - method: PATCH
    platform: kubernetes
    path: /apis/oks.dev/v1beta2/nodepools/${name}
    body: { spec: { desiredNodes: 4 } }
outputs:
  readyNodes: 2
  state: idle
list:
  clusterId: ${cluster.id}
waits: [create, update]
