# The system-upgrade-controller's Plans, as of its version 0.20.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: plans.upgrade.cattle.io}
spec:
  group: upgrade.cattle.io
  scope: Namespaced
  names: {kind: Plan, plural: plans}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [upgrade]
              properties:
                version: &text {type: string}
                channel: *text
                serviceAccountName: *text
                priorityClassName: *text
                postCompleteDelay: *text
                postCompleteLabels: &labels {type: object, additionalProperties: *text}
                concurrency: &long {type: integer, format: int64}
                jobActiveDeadlineSecs: *long
                cordon: &flag {type: boolean}
                exclusive: *flag
                nodeSelector: &selector
                  type: object
                  x-kubernetes-map-type: atomic
                  properties:
                    matchLabels: *labels
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key: *text
                          operator: *text
                          values: &texts {type: array, items: *text}
                drain:
                  type: object
                  properties:
                    timeout: &numberOrText {x-kubernetes-int-or-string: true}
                    gracePeriod: &int {type: integer, format: int32}
                    skipWaitForDeleteTimeout: {type: integer}
                    force: *flag
                    disableEviction: *flag
                    ignoreDaemonSets: *flag
                    deleteEmptydirData: *flag
                    deleteLocalData: *flag
                    podSelector: *selector
                window:
                  type: object
                  properties:
                    startTime: *text
                    endTime: *text
                    timeZone: *text
                    days:
                      type: array
                      minItems: 1
                      items:
                        type: string
                        enum: ["0", "1", "2", "3", "4", "5", "6", su, mo, tu, we, th, fr, sa,
                          sun, mon, tue, wed, thu, fri, sat,
                          sunday, monday, tuesday, wednesday, thursday, friday, saturday]
                imagePullSecrets:
                  type: array
                  items: {type: object, properties: {name: &reference {type: string, default: ""}}}
                secrets:
                  type: array
                  items:
                    type: object
                    required: [name, path]
                    properties: {name: *text, path: *text, ignoreUpdates: *flag, defaultMode: *int}
                tolerations:
                  type: array
                  items:
                    type: object
                    properties:
                      key: *text
                      operator: *text
                      value: *text
                      effect: *text
                      tolerationSeconds: *long
                upgrade: &container
                  type: object
                  required: [image]
                  properties:
                    image: *text
                    command: *texts
                    args: *texts
                    volumes:
                      type: array
                      items:
                        type: object
                        required: [name, source, destination]
                        properties: {name: *text, source: *text, destination: *text}
                    envFrom:
                      type: array
                      items:
                        type: object
                        properties:
                          prefix: *text
                          secretRef: &source
                            type: object
                            properties: {name: *reference, optional: *flag}
                          configMapRef: *source
                    envs:
                      type: array
                      items:
                        type: object
                        required: [name]
                        properties:
                          name: *text
                          value: *text
                          valueFrom:
                            type: object
                            properties:
                              secretKeyRef: &key
                                type: object
                                required: [key]
                                properties: {name: *reference, key: *text, optional: *flag}
                              configMapKeyRef: *key
                              fieldRef:
                                type: object
                                required: [fieldPath]
                                properties: {fieldPath: *text, apiVersion: *text}
                              resourceFieldRef:
                                type: object
                                required: [resource]
                                properties:
                                  resource: *text
                                  containerName: *text
                                  divisor: *numberOrText
                              fileKeyRef:
                                type: object
                                required: [volumeName, path, key]
                                properties:
                                  volumeName: *text
                                  path: *text
                                  key: *text
                                  optional: {type: boolean, default: false}
                    securityContext:
                      type: object
                      properties:
                        privileged: *flag
                        allowPrivilegeEscalation: *flag
                        readOnlyRootFilesystem: *flag
                        runAsNonRoot: *flag
                        runAsUser: *long
                        runAsGroup: *long
                        procMount: *text
                        capabilities: {type: object, properties: {add: *texts, drop: *texts}}
                        seccompProfile: &profile
                          type: object
                          required: [type]
                          properties: {type: *text, localhostProfile: *text}
                        appArmorProfile: *profile
                        seLinuxOptions:
                          type: object
                          properties: {user: *text, role: *text, type: *text, level: *text}
                        windowsOptions:
                          type: object
                          properties:
                            hostProcess: *flag
                            runAsUserName: *text
                            gmsaCredentialSpec: *text
                            gmsaCredentialSpecName: *text
                prepare: *container
            status:
              type: object
              properties:
                latestVersion: *text
                latestHash: *text
                applying: *texts
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: *text
                      status: *text
                      reason: *text
                      message: *text
                      lastUpdateTime: *text
                      lastTransitionTime: *text
