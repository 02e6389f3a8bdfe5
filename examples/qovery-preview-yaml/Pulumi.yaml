name: qovery-preview
runtime: yaml
description: The preview environment of one pull request. Give each a stack of its own.

config:
  # The output `stagingId` of qovery-release-yaml.
  stagingId: { type: string }
  pullRequest: { type: integer }
  commit: { type: string }

resources:
  preview:
    type: flotilla:qovery:EnvironmentClone
    properties:
      sourceEnvironmentId: ${stagingId}
      name: pr-${pullRequest}
  banner:
    type: flotilla:qovery:EnvironmentVariable
    properties:
      parentId: ${preview.id}
      key: BANNER
      value: Preview of pull request ${pullRequest}
  nights:
    type: flotilla:qovery:EnvironmentRule
    properties: { environmentId: "${preview.id}", autoStop: true, timezone: Europe/Paris }
  release:
    type: flotilla:qovery:Deployment
    properties:
      environmentId: ${preview.id}
      desiredState: RUNNING
      versions:
        - serviceId: ${preview.serviceIds["shop"]}
          commit: ${commit}
      onlyChanged: true
      triggers: ["${banner.revision}"]

outputs:
  url: https://${preview.externalHosts["shop"]}
