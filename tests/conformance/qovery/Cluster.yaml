needs:
  credentials: AwsCredentials
  labels: LabelsGroup
inputs:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
  name: ${name}
  description: The main cluster
  credentialsId: ${credentials.id}
  cloudProvider: AWS
  region: eu-west-3
  production: true
  kubernetesVersion: "1.34"
  instanceType: t3a.large
  diskSize: 50
  diskIops: 4000
  diskThroughput: 250
  minRunningNodes: 2
  maxRunningNodes: 5
  forceDestroy: true
  metricsParameters:
    enabled: true
    configuration:
      resourceProfile: LOW
      cloudWatchExportConfig: { enabled: true }
      alerting: { enabled: true, defaultRuleLabels: { team: platform } }
  keda: { enabled: true }
  labelsGroupIds: ["${labels.id}"]
  features: { vpcSubnet: 10.42.0.0/16, staticIp: true }
  routingTables:
    - { destination: 172.30.0.0/16, target: pcx-office, description: The office }
    - { destination: 172.31.0.0/16, target: pcx-warehouse, description: The warehouse }
  secretManagerAccesses:
    - name: parameters
      endpoint: { type: AWS_PARAMETER_STORE, region: eu-west-1 }
      authentication:
        { type: AWS_STATIC_CREDENTIALS, region: eu-west-1, accessKey: AKIAREADER, secretKey: reader-secret-key }
  advancedSettingsJson: '{"loki.log_retention_in_week":4}'
change:
  maxRunningNodes: 8
replace:
  region: us-east-2
list:
  organizationId: ${env.FLOTILLA_SANDBOX_QOVERY_ORG}
outputs:
  status: DEPLOYED
waits: [create, update, delete]
