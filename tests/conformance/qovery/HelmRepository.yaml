setup:
  - { method: PUT, path: /platforms/qovery/organizations/5a4db0c5-0000-4000-8000-000000000002 }
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  name: ${name}
  description: Our charts
  kind: HTTPS
  url: https://charts.example.com
  skipTlsVerification: true
  config: { username: puller, password: repository-password }
change:
  url: https://mirror.example.com
  config: { username: mirror-puller }
replace:
  organizationId: 5a4db0c5-0000-4000-8000-000000000002
list:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
