name: qovery-yaml
runtime: yaml
description: A cluster on Qovery, with a PostgreSQL database and a container that uses it

config:
  organizationId:
    type: string
  # The role that Qovery assumes in your AWS account.
  roleArn:
    type: string
    default: arn:aws:iam::123456789012:role/qovery

resources:
  credentials:
    type: flotilla:qovery:AwsCredentials
    properties:
      organizationId: ${organizationId}
      roleArn: ${roleArn}

  cluster:
    type: flotilla:qovery:Cluster
    properties:
      organizationId: ${organizationId}
      credentialsId: ${credentials.id}
      cloudProvider: AWS
      region: eu-west-3
      features:
        karpenter:
          spotEnabled: false
          diskSizeInGib: 50
          defaultServiceArchitecture: AMD64
          qoveryNodePools:
            requirements:
              - { key: InstanceFamily, values: [t3, t3a] }
              - { key: InstanceSize, values: [medium, large] }
              - { key: Arch, values: [AMD64] }

  project:
    type: flotilla:qovery:Project
    properties:
      organizationId: ${organizationId}

  environment:
    type: flotilla:qovery:Environment
    properties:
      projectId: ${project.id}
      clusterId: ${cluster.id}
      mode: DEVELOPMENT

  database:
    type: flotilla:qovery:Database
    properties:
      environmentId: ${environment.id}
      type: POSTGRESQL
      version: "16"
      mode: CONTAINER

  registry:
    type: flotilla:qovery:ContainerRegistry
    properties:
      organizationId: ${organizationId}
      kind: DOCKER_HUB
      url: https://docker.io

  app:
    type: flotilla:qovery:Container
    properties:
      environmentId: ${environment.id}
      registryId: ${registry.id}
      imageName: postgrest/postgrest
      tag: v12.2.3
      ports:
        - internalPort: 3000
          publiclyAccessible: true
      healthchecks:
        readinessProbe:
          type:
            tcp:
              port: 3000
      environmentVariables:
        - { key: PGHOST, value: "${database.internalHost}" }
        - { key: PGUSER, value: "${database.login}" }
        - { key: PGDATABASE, value: postgres }
      secrets:
        - { key: PGPASSWORD, value: "${database.password}" }

  # Saving a service only stores it. This rolls it out, again whenever a revision changes.
  deployment:
    type: flotilla:qovery:Deployment
    properties:
      environmentId: ${environment.id}
      desiredState: RUNNING
      triggers:
        - ${database.revision}
        - ${app.revision}
        - ${environment.revision}
        - ${project.revision}

outputs:
  url: https://${app.externalHost}
