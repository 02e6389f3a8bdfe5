setup:
  - { method: PUT, path: /platforms/qovery/organizations/5a4db0c5-0000-4000-8000-000000000002 }
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  name: ${name}
  azureSubscriptionId: 0b1f6471-1bf0-4dda-aec3-cb9272f09590
  azureTenantId: 8c3d2e1f-4a5b-4c6d-8e7f-9a0b1c2d3e4f
change:
  azureSubscriptionId: 6c2a9e15-3d7b-4f80-9a64-1b5e8d0c7f32
replace:
  organizationId: 5a4db0c5-0000-4000-8000-000000000002
list:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
