needs:
  cluster: Cluster
  project: Project
setup:
  - { method: PUT, path: /platforms/qovery/organizations/5a4db0c5-0000-4000-8000-000000000002 }
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  name: ${name}
  description: For developers
  clusterPermissions:
    - { clusterId: "${cluster.id}", permission: ENV_CREATOR }
  projectPermissions:
    - projectId: ${project.id}
      permissions:
        - { environmentType: DEVELOPMENT, permission: MANAGER }
        - { environmentType: PREVIEW, permission: DEPLOYER }
        - { environmentType: STAGING, permission: VIEWER }
        - { environmentType: PRODUCTION, permission: NO_ACCESS }
change:
  clusterPermissions:
    - { clusterId: "${cluster.id}", permission: ADMIN }
replace:
  organizationId: 5a4db0c5-0000-4000-8000-000000000002
  clusterPermissions: null
  projectPermissions: null
list:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
