setup:
  - { method: PUT, path: /platforms/qovery/organizations/5a4db0c5-0000-4000-8000-000000000002 }
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  name: ${name}
  scalewayAccessKey: SCWEXAMPLE
  scalewaySecretKey: scaleway-secret-key
  scalewayProjectId: 3a9e6c10-7b2d-4f58-8a41-6d0c5e9b7f23
  scalewayOrganizationId: 9d4b1e77-2c6a-4a03-b5f8-1e7a3c9d0b64
change:
  scalewayAccessKey: SCWANOTHER
replace:
  organizationId: 5a4db0c5-0000-4000-8000-000000000002
list:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
