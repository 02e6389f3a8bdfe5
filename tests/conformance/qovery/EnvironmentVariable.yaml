needs:
  environment: Environment
inputs:
  scope: ENVIRONMENT
  parentId: ${environment.id}
  key: KEY_${name}
  value: first
  description: For the preview
change:
  value: second
replace:
  key: OTHER_${name}
list:
  environmentId: ${environment.id}
