setup:
  - { method: PUT, path: /platforms/qovery/organizations/5a4db0c5-0000-4000-8000-000000000002 }
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  name: ${name}
  vsphereUser: qovery@vsphere.local
  vspherePassword: vsphere-password
  roleArn: arn:aws:iam::123456789012:role/qovery
change:
  vsphereUser: other@vsphere.local
replace:
  organizationId: 5a4db0c5-0000-4000-8000-000000000002
list:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
