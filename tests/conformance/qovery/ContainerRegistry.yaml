setup:
  - { method: PUT, path: /platforms/qovery/organizations/5a4db0c5-0000-4000-8000-000000000002 }
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  name: ${name}
  description: Our images
  kind: GENERIC_CR
  url: https://registry.example.com
  config: { username: puller, password: registry-password }
change:
  config: { username: another-puller }
replace:
  organizationId: 5a4db0c5-0000-4000-8000-000000000002
list:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
