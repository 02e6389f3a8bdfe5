inputs:
  metadata:
    name: ${name}
    labels: { app.kubernetes.io/part-of: nodes }
    annotations: { example.com/owner: platform }
  spec:
    version: v1.33.4+k3s1
    concurrency: 1
    nodeSelector:
      matchLabels: { kubernetes.io/hostname: node-2 }
    serviceAccountName: system-upgrade
    drain: { force: true, timeout: 90s }
    secrets:
      - { name: registry, ignoreUpdates: true }
    tolerations:
      - { key: CriticalAddonsOnly, operator: Exists }
    upgrade:
      image: rancher/k3s-upgrade
      envs:
        - { name: MODE, value: careful }
change:
  spec: { version: v1.34.1+k3s1 }
replace:
  metadata: { name: "${name}-new" }
drift:
  - method: PATCH
    platform: kubernetes
    path: /apis/upgrade.cattle.io/v1/namespaces/system-upgrade/plans/${self.metadata.name}
    body: { spec: { concurrency: 3 } }
list:
  namespace: system-upgrade
waits: [create, update]
