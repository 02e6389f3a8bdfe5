setup:
  - { method: PUT, path: /platforms/qovery/organizations/5a4db0c5-0000-4000-8000-000000000002 }
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  name: ${name}
  description: The shop
  forceDestroy: true
  environmentVariables:
    - { key: CURRENCY, value: EUR, description: Of all prices }
    - { key: REGION, value: europe }
  secrets:
    - { key: LICENCE, value: project-licence-key }
  environmentVariableAliases:
    - { key: MONEY, value: CURRENCY }
  secretAliases:
    - { key: PERMIT, value: LICENCE }
  environmentVariableFiles:
    - { key: BANNER, value: Welcome aboard, mountPath: /etc/banner }
  secretFiles:
    - { key: SIGNING_KEY, value: project-signing-key, mountPath: /etc/signing.key }
change:
  description: The new shop
replace:
  organizationId: 5a4db0c5-0000-4000-8000-000000000002
drift:
  - { method: PUT, path: "/project/${id}", body: { name: "${self.name}", description: Edited } }
list:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
