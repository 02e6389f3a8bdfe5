# A run that is only defined, because one that has started cannot be edited. tests/suite/azure/runs.rs starts them.
needs:
  fleet: Fleet
  member: FleetMember
inputs:
  name: ${name}
  kubernetesFleetManagerId: ${fleet.id}
  managedClusterUpdate:
    upgrade: { type: Full, kubernetesVersion: 1.32.6 }
    nodeImageSelection:
      type: Custom
      customNodeImageVersions:
        - version: AKSUbuntu-2204gen2containerd-202508.11.0
        - version: AKSAzureLinux-V3gen2-202508.11.0
  stages:
    - name: first
      afterStageWaitInSeconds: 60
      beforeGates: [{ displayName: Go }]
      groups: [{ name: canary, maxConcurrency: "2" }]
change:
  managedClusterUpdate:
    upgrade: { kubernetesVersion: 1.33.2 }
replace:
  managedClusterUpdate:
    nodeImageSelection: { type: Latest, customNodeImageVersions: null }
outputs:
  state: NotStarted
list:
  kubernetesFleetManagerId: ${fleet.id}
lookup:
  name: ${self.name}
  kubernetesFleetManagerId: ${fleet.id}
