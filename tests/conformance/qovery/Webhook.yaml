setup:
  - { method: PUT, path: /platforms/qovery/organizations/5a4db0c5-0000-4000-8000-000000000002 }
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  kind: SLACK
  targetUrl: https://hooks.example.com/${name}
  targetSecret: webhook-signature
  description: ${name}
  events: [DEPLOYMENT_FAILURE, DEPLOYMENT_SUCCESSFUL]
  projectNamesFilter: ["shop*", blog]
  environmentTypesFilter: [PRODUCTION]
change:
  enabled: false
replace:
  organizationId: 5a4db0c5-0000-4000-8000-000000000002
list:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
