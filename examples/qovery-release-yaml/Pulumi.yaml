name: qovery-release
runtime: yaml
description: Ships a pinned commit to staging, and promotes what runs there to production

config:
  organizationId: { type: string }
  clusterId: { type: string }
  # What staging runs. To roll back, set it to the earlier commit again.
  commit: { type: string }

variables:
  repository: { url: "https://github.com/example/shop.git", branch: main }
  ports: [{ internalPort: 8080, publiclyAccessible: true }]
  healthchecks: { readinessProbe: { type: { http: { port: 8080, path: /healthz } } } }

resources:
  project:
    type: flotilla:qovery:Project
    properties: { organizationId: "${organizationId}" }

  staging:
    type: flotilla:qovery:Environment
    properties: { projectId: "${project.id}", clusterId: "${clusterId}", mode: STAGING }
  stagingShop:
    type: flotilla:qovery:Application
    properties:
      environmentId: ${staging.id}
      name: shop
      gitRepository: ${repository}
      autoDeploy: false
      ports: ${ports}
      healthchecks: ${healthchecks}
  stagingRelease:
    type: flotilla:qovery:Deployment
    properties:
      environmentId: ${staging.id}
      desiredState: RUNNING
      versions: [{ serviceId: "${stagingShop.id}", commit: "${commit}" }]
      onlyChanged: true
      triggers: ["${project.revision}", "${staging.revision}", "${stagingShop.revision}"]

  production:
    type: flotilla:qovery:Environment
    properties: { projectId: "${project.id}", clusterId: "${clusterId}", mode: PRODUCTION }
  productionShop:
    type: flotilla:qovery:Application
    properties:
      environmentId: ${production.id}
      name: shop
      gitRepository: ${repository}
      autoDeploy: false
      ports: ${ports}
      healthchecks: ${healthchecks}
  productionRelease:
    type: flotilla:qovery:Deployment
    properties:
      environmentId: ${production.id}
      desiredState: RUNNING
      # Production gets a commit only once it runs on staging.
      versions:
        - serviceId: ${productionShop.id}
          commit: ${stagingRelease.deployedVersions["shop"]}
      onlyChanged: true
      # A rollback does not wait for a release that hangs.
      whenBusy: CANCEL
      triggers: ["${project.revision}", "${production.revision}", "${productionShop.revision}"]

outputs:
  stagingId: ${staging.id}
  staging: ${stagingRelease.deployedVersions}
  production: ${productionRelease.deployedVersions}
