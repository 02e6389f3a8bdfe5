# OKS node pools: every field and default, but only the commonest of the cluster's rules.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodepools.oks.dev}
spec:
  group: oks.dev
  scope: Cluster
  names: {kind: NodePool, plural: nodepools}
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [nodeType]
              x-kubernetes-validations:
                - rule: self.desiredNodes >= self.minNodes
                  message: desiredNodes is below minNodes
                - rule: self.maxNodes == 0 || self.desiredNodes <= self.maxNodes
                  message: desiredNodes is above maxNodes
              properties:
                nodeType: &text {type: string}
                flavour: *text
                ipPoolName: *text
                zones: {type: array, minItems: 1, items: *text}
                helms: {type: array, items: *text}
                desiredNodes: &nodes {type: integer, default: 0, minimum: 0, maximum: 5000}
                minNodes: *nodes
                maxNodes: *nodes
                autoHealing: &enabled {type: boolean, default: true}
                autoscaling: &disabled {type: boolean, default: false}
                taint: *disabled
                nodeLabels: &texts {type: object, additionalProperties: *text}
                nodeAnnotations: *texts
                fgpu: {type: object, properties: {model: *text, k8s-operator: *enabled}}
                physicalPlacement:
                  type: object
                  nullable: true
                  properties:
                    nodeAttractCluster: *text
                    nodeAttractServer: *text
                    nodeRepulseCluster: *text
                    nodeRepulseServer: *text
                upgradeStrategy:
                  type: object
                  properties:
                    maxSurge: &count {type: integer}
                    maxUnavailable: *count
                    autoUpgradeEnabled: {type: boolean}
                    autoUpgradeMaintenance:
                      type: object
                      properties:
                        weekDay: {type: string, enum: [Mon, Tue, Wed, Thu, Fri, Sat, Sun]}
                        startHour: {type: integer, minimum: 0, maximum: 23}
                        durationHours: {type: integer, minimum: 1, maximum: 24}
                        rrule: *text
                volumes:
                  type: array
                  items:
                    type: object
                    required: [type, size, dir]
                    properties:
                      type: {type: string, enum: [standard, gp2, io1]}
                      size: {type: integer, minimum: 1, maximum: 14900}
                      iops: {type: integer, default: 0, minimum: 0, maximum: 13000}
                      dir: *text
                      device: *text
                      name: *text
                      snapshot: *text
            status:
              type: object
              required: [state, last_error, progress]
              properties:
                state:
                  type: object
                  required: [name, expires]
                  properties: {name: *text, expires: *text}
                last_error:
                  type: object
                  required: [message, posted]
                  properties: {message: *text, posted: *text}
                progress:
                  type: object
                  required: [pending, running, attached, ready, stopping, stopped, shutting_down]
                  properties:
                    pending: *count
                    running: *count
                    attached: *count
                    ready: *count
                    stopping: *count
                    stopped: *count
                    shutting_down: *count
