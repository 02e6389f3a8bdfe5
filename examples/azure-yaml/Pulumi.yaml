name: azure-fleet-upgrade
runtime: yaml
description: Upgrades six AKS clusters in three stages.

config:
  subscription:
    type: string
    default: 00000000-0000-0000-0000-000000000000
  resourceGroup:
    type: string
    default: platform

variables:
  # The clusters exist already.
  clusters: /subscriptions/${subscription}/resourceGroups/${resourceGroup}/providers/Microsoft.ContainerService/managedClusters

resources:
  fleet:
    type: flotilla:azure:Fleet
    properties:
      resourceGroupName: ${resourceGroup}

  dev1:
    type: flotilla:azure:FleetMember
    properties:
      name: dev-1
      kubernetesFleetId: ${fleet.id}
      kubernetesClusterId: ${clusters}/dev-1
      group: dev

  staging1:
    type: flotilla:azure:FleetMember
    properties:
      name: staging-1
      kubernetesFleetId: ${fleet.id}
      kubernetesClusterId: ${clusters}/staging-1
      group: staging

  staging2:
    type: flotilla:azure:FleetMember
    properties:
      name: staging-2
      kubernetesFleetId: ${fleet.id}
      kubernetesClusterId: ${clusters}/staging-2
      group: staging

  europe1:
    type: flotilla:azure:FleetMember
    properties:
      name: europe-1
      kubernetesFleetId: ${fleet.id}
      kubernetesClusterId: ${clusters}/europe-1
      group: europe

  europe2:
    type: flotilla:azure:FleetMember
    properties:
      name: europe-2
      kubernetesFleetId: ${fleet.id}
      kubernetesClusterId: ${clusters}/europe-2
      group: europe

  america1:
    type: flotilla:azure:FleetMember
    properties:
      name: america-1
      kubernetesFleetId: ${fleet.id}
      kubernetesClusterId: ${clusters}/america-1
      group: america

  upgrade:
    type: flotilla:azure:FleetUpdateRun
    properties:
      name: upgrade
      kubernetesFleetManagerId: ${fleet.id}
      managedClusterUpdate:
        upgrade:
          type: Full
          # Raise this, and `pulumi up` upgrades the fleet again.
          kubernetesVersion: 1.35.3
      stages:
        - name: dev
          groups:
            - name: dev
        - name: staging
          groups:
            - name: staging
          afterStageWaitInSeconds: 600
        - name: production
          groups:
            - name: europe
            - name: america
      desiredState: Completed
    options:
      # A run covers the members that exist when it is created.
      dependsOn:
        - ${dev1}
        - ${staging1}
        - ${staging2}
        - ${europe1}
        - ${europe2}
        - ${america1}

outputs:
  state: ${upgrade.state}
  runKey: ${upgrade.runKey}
