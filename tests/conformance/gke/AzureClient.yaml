inputs:
  name: ${name}
  location: us-west1
  tenantId: 11111111-1111-1111-1111-111111111111
  applicationId: 22222222-2222-2222-2222-222222222222
  annotations: { example.com/team: checkout }
replace:
  applicationId: 33333333-3333-3333-3333-333333333333
outputs:
  reconciling: false
waits: [create]
exempt:
  17: The API has no update for clients. The only inputs that change in place are never sent.
