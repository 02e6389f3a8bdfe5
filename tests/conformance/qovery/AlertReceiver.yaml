setup:
  - { method: PUT, path: /platforms/qovery/organizations/5a4db0c5-0000-4000-8000-000000000002 }
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  name: ${name}
  description: Those on call
  type: EMAIL
  owner: platform
  to: on-call@example.com
  from: alerts@example.com
  smarthost: smtp.example.com:587
  authPassword: smtp-password
change:
  sendResolved: false
replace:
  organizationId: 5a4db0c5-0000-4000-8000-000000000002
list:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
