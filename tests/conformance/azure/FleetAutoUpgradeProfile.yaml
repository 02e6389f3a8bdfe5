needs:
  fleet: Fleet
  strategy: FleetUpdateStrategy
inputs:
  name: ${name}
  kubernetesFleetManagerId: ${fleet.id}
  channel: TargetKubernetesVersion
  targetKubernetesVersion: "1.32"
  longTermSupport: true
  updateStrategyId: ${strategy.id}
  nodeImageSelection: { type: Consistent }
change:
  targetKubernetesVersion: "1.33"
  disabled: true
replace:
  nodeImageSelection: { type: Latest }
list:
  kubernetesFleetManagerId: ${fleet.id}
unmarked: Its name forms the ID, and its other texts are IDs, enums and a version number.
