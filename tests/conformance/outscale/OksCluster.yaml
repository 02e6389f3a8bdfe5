needs:
  project: OksProject
inputs:
  projectId: ${project.id}
  name: ${name}
  version: "1.32"
  controlPlanes: cp.3.masters.small
  cidrPods: 10.91.0.0/16
  cidrService: 10.92.0.0/16
  clusterDns: 10.92.0.53
  adminWhitelists: [203.0.113.7/32, 198.51.100.0/24]
  adminLbu: true
  cpMultiAz: true
  cpSubregions: [eu-west-2c, 2a, 2b]
  admissionFlags:
    enableAdmissionPlugins: [EventRateLimit, AlwaysPullImages]
    disableAdmissionPlugins: [DefaultStorageClass]
  maintenanceWindow: { weekDay: Sun, startHour: 2, durationHours: 3, tz: Europe/Paris }
  auth:
    oidc:
      issuerUrl: https://id.example.com
      clientId: kubernetes
      usernameClaim: email
      usernamePrefix: "oidc:"
      groupsClaim: [groups, roles]
      groupsPrefix: "oidc:"
      requiredClaim: { aud: kubernetes }
  description: the shop
  tags: { team: shop }
  quirks: [first, second]
  disableApiTermination: false
  timeouts: { read: 5m }
change:
  controlPlanes: cp.3.masters.medium
  adminWhitelists: [0.0.0.0/0]
  maintenanceWindow: { startHour: 4 }
  tags: { team: platform }
replace:
  cidrPods: 10.93.0.0/16
drift:
  - { method: PATCH, path: "/api/v2/clusters/${id}", body: { admin_whitelist: [192.0.2.1] } }
outputs:
  cni: cilium
list:
  projectId: ${project.id}
waits: [create, update, delete]
