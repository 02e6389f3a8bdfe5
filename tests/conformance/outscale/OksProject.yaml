inputs:
  name: ${name}
  cidr: 10.50.0.0/18
  region: eu-west-2
  description: the shop's clusters
  tags: { team: shop, cost.centre/id: "7" }
  quirks: [first, second]
  disableApiTermination: false
  timeouts: { read: 5m }
change:
  description: every cluster
  tags: { team: platform }
  quirks: [third]
replace:
  cidr: 10.60.0.0/18
drift:
  - { method: PATCH, path: "/api/v2/projects/${id}", body: { description: edited } }
outputs:
  status: ready
waits: [create, update, delete]
