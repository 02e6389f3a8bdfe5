name: outscale-yaml
runtime: yaml
description: An OKS project, a cluster in it, and a node pool that is ready when `pulumi up` returns

config:
  # Only this address reaches the cluster's API server, so it must be the one that Pulumi runs from.
  adminAddress:
    type: string
    default: 203.0.113.7

resources:
  project:
    type: flotilla:outscale:OksProject
    properties:
      cidr: 10.50.0.0/16
      region: eu-west-2

  cluster:
    type: flotilla:outscale:OksCluster
    properties:
      projectId: ${project.id}
      version: "1.32"
      cidrPods: 10.91.0.0/16
      cidrService: 10.92.0.0/16
      adminWhitelists:
        - ${adminAddress}

  workers:
    type: flotilla:outscale:OksManifest
    properties:
      clusterId: ${cluster.id}
      manifest: |
        apiVersion: oks.dev/v1beta2
        kind: NodePool
        metadata:
          name: workers
        spec:
          desiredNodes: 2
          nodeType: tinav6.c2r4p3
          zones: [eu-west-2a]
          volumes:
            - {device: root, dir: /, type: gp2, size: 100}
      waitFor:
        fields:
          status.progress.ready: "2"
          status.state.name: idle
      # OKS refuses to delete a cluster's last node pool. It goes with the cluster.
      skipDelete: true

outputs:
  clusterId: ${cluster.id}
  kubeconfig: ${cluster.kubeconfig}
