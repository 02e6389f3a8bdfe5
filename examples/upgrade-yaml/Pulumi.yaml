name: upgrade-yaml
runtime: yaml
description: Upgrades a k3s cluster, first its servers and then its agents.

# Needs system-upgrade-controller on the cluster that KUBECONFIG leads to.
config:
  k3sVersion:
    type: string
    default: v1.33.4+k3s1

resources:
  servers:
    type: flotilla:upgrade:Plan
    properties:
      metadata:
        name: k3s-servers
      spec:
        version: ${k3sVersion}
        concurrency: 1
        nodeSelector:
          matchExpressions:
            - { key: node-role.kubernetes.io/control-plane, operator: Exists }
        serviceAccountName: system-upgrade
        cordon: true
        upgrade:
          image: rancher/k3s-upgrade

  agents:
    type: flotilla:upgrade:Plan
    properties:
      metadata:
        name: k3s-agents
      spec:
        version: ${k3sVersion}
        concurrency: 2
        nodeSelector:
          matchExpressions:
            - { key: node-role.kubernetes.io/control-plane, operator: DoesNotExist }
        serviceAccountName: system-upgrade
        drain:
          force: true
          timeout: 5m
        upgrade:
          image: rancher/k3s-upgrade
    options:
      # A Plan is done only when its nodes are, so no agent gets ahead of a server.
      dependsOn:
        - ${servers}

outputs:
  version: ${agents.status.latestVersion}
