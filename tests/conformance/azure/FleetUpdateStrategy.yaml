needs:
  fleet: Fleet
  otherFleet: Fleet
inputs:
  name: ${name}
  kubernetesFleetManagerId: ${fleet.id}
  stages:
    - name: first
      maxConcurrency: "10"
      afterStageWaitInSeconds: 60
      afterGates: [{ displayName: Looks healthy }]
      groups:
        - { name: canary, maxConcurrency: 50%, beforeGates: [{ type: Approval }] }
    - name: second
      groups: [{ name: europe }, { name: america }]
change:
  stages:
    - name: only
      groups: [{ name: canary }]
replace:
  kubernetesFleetManagerId: ${otherFleet.id}
list:
  kubernetesFleetManagerId: ${fleet.id}
