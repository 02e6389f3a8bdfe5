needs:
  role: CustomRole
  otherRole: CustomRole
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  email: ${name}@example.com
  roleId: ${role.id}
change:
  roleId: ${otherRole.id}
replace:
  email: ${name}@example.org
outputs:
  invitationStatus: PENDING
lookup:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  email: ${self.email}
unmarked: The address forms the ID, and its other texts are IDs.
