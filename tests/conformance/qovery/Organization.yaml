existing: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
inputs:
  name: Sandbox
  plan: ENTERPRISE_2025
  description: Our company
change:
  description: Our whole company
