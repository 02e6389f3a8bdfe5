needs:
  role: CustomRole
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  name: ${name}
  description: For the pipeline
  roleId: ${role.id}
replace:
  description: For another pipeline
list:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
