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
drift:
  - { method: PUT, path: "/project/${id}", body: { name: "${self.name}", description: Edited } }
list:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
exempt:
  18: Only another organization replaces it, and a token belongs to one.
