# Patches to the conformance files' inputs, for the alternatives that one program cannot hold together.

AwsCredentials:
  - { accessKeyId: null, secretAccessKey: null, roleArn: "arn:aws:iam::123456789012:role/qovery" }

EksAnywhereVsphereCredentials:
  - { roleArn: null, accessKeyId: AKIAEXAMPLE, secretAccessKey: vsphere-aws-key }

GcpCredentials:
  - gcpCredentials: null
    serviceAccountEmail: qovery@shop.iam.gserviceaccount.com
    workloadIdentityProviderResource: projects/1/locations/global/workloadIdentityPools/pool/providers/qovery

ContainerRegistry:
  - kind: ECR
    config: { username: null, password: null, region: eu-west-3, accessKeyId: AKIAEXAMPLE, secretAccessKey: ecr-key }
  - kind: GCP_ARTIFACT_REGISTRY
    config:
      username: null
      password: null
      region: europe-west9
      gcpCredentialsType: workload_identity_federation
      projectId: shop
      serviceAccountEmail: qovery@shop.iam.gserviceaccount.com
      workloadIdentityProviderResource: projects/1/locations/global/workloadIdentityPools/pool/providers/qovery
      tokenLifetimeSeconds: 3600

Cluster:
  - instanceType: null
    diskSize: null
    minRunningNodes: null
    maxRunningNodes: null
    state: STOPPED
    kubernetesVersion: null
    features:
      vpcSubnet: null
      existingVpc:
        awsVpcEksId: vpc-1
        eksSubnetsZoneAIds: [subnet-a]
        eksSubnetsZoneBIds: [subnet-b]
        eksSubnetsZoneCIds: [subnet-c]
        eksKarpenterFargateSubnetsZoneAIds: [subnet-d]
        documentdbSubnetsZoneBIds: [subnet-e]
      karpenter:
        spotEnabled: true
        diskSizeInGib: 50
        defaultServiceArchitecture: ARM64
        qoveryNodePools:
          requirements:
            - { key: InstanceFamily, operator: In, values: [t4g] }
            - { key: InstanceSize, operator: In, values: [large] }
            - { key: Arch, operator: In, values: [ARM64] }
          stableOverride:
            consolidation: { enabled: true, days: [SUNDAY], startTime: "PT02:00", duration: PT04H00M }
          defaultOverride:
            limits: { enabled: true, maxCpuInVcpu: 32, maxMemoryInGibibytes: 128 }
          cronjobOverride: { spotEnabled: false, consolidateAfter: 10m }
          gpuOverride: { diskSizeInGib: 200, requirements: [{ key: InstanceFamily, values: [g5] }] }
  - cloudProvider: GCP
    region: europe-west9
    instanceType: AUTO_PILOT
    labelsGroupIds: null
    routingTables: null
    features:
      vpcSubnet: null
      natGateways: { staticIpsEnabled: true, staticIpsCount: 2 }
      gkeKmsKey: projects/shop/locations/europe-west9/keyRings/main/cryptoKeys/gke
      gcpExistingVpc: { vpcName: main, additionalIpRangePodsNames: [more], privateNodes: true }
    secretManagerAccesses:
      - name: secrets
        endpoint: { type: GCP_SECRET_MANAGER, region: europe-west9, projectId: shop }
        authentication: { type: GCP_JSON_CREDENTIALS, jsonCredentials: '{"private_key": "gcp-reader-key"}' }
  - kubernetesMode: PARTIALLY_MANAGED
    kubernetesVersion: null
    cloudProvider: ON_PREMISE
    region: on-premise
    features: null
    keda: null
    labelsGroupIds: null
    routingTables: null
    secretManagerAccesses: null
    kubeconfig: "apiVersion: v1\nkind: Config\n"
    infrastructureChartsParameters:
      metalLbParameters: { ipAddressPools: [10.0.0.10-10.0.0.20] }
      nginxParameters: { replicaCount: 2, annotationMetalLbLoadBalancerIps: 10.0.0.10 }
      certManagerParameters: { kubernetesNamespace: certificates }
      eksAnywhereParameters:
        gitRepository: { url: "https://github.com/example/clusters.git", gitTokenId: 0b1f6471-1bf0-4dda-aec3-cb9272f09590 }
        yamlFilePath: /clusters/main.yaml
        clusterBackup:
          s3: { bucket: backups, region: eu-west-3, roleArn: "arn:aws:iam::123456789012:role/backup" }
  - cloudProvider: SCW
    region: fr-par-2
    labelsGroupIds: null
    features: { natGatewayType: VPC-GW-M }

ClusterDnsProvider:
  - providerType: ROUTE53
    cloudflare: null
    route53:
      awsRegion: us-east-1
      hostedZoneId: Z0123
      credentials: { awsAccessKeyId: AKIAEXAMPLE, awsSecretAccessKey: route53-key }

Database:
  - { mode: MANAGED, instanceType: db.t4g.small, cpu: null, memory: null }

Environment:
  - externalSecretFiles:
      - { key: CERTIFICATE, reference: /shop/tls, mountPath: /etc/tls.pem, secretManagerAccessId: "${cluster.secretManagerAccesses.0.id}" }

Container:
  - healthchecks:
      livenessProbe: { type: { grpc: { port: 9090, service: health } } }
    autoscaling:
      scalers:
        - { scalerType: cpu, role: SAFETY, configJson: '{"value":"80"}' }
        - scalerType: aws-sqs-queue
          role: PRIMARY
          configYaml: "queueLength: 5"
          triggerAuthentication: { name: queue, configYaml: "podIdentity: {}" }

Job:
  - source:
      image: null
      docker: { gitRepository: { url: "https://github.com/example/shop.git", branch: main }, dockerfilePath: Dockerfile }
    schedule: { cronjob: null, lifecycleType: GENERIC, onStart: { arguments: [migrate] }, onDelete: {} }

Helm:
  - source:
      helmRepository: null
      gitRepository: { url: "https://github.com/example/charts.git", rootPath: /shop }

TerraformService:
  - backend: { kubernetes: null, blueprint: { type: s3, config: { bucket: state } } }
    skipDestroy: true
    variables: [{ key: password, value: terraform-password, isSecret: true }]

AlertReceiver:
  - { type: SLACK, webhookUrl: "https://hooks.example.com/alerts", to: null, from: null, smarthost: null, authPassword: null }

AlertRule:
  - { condition: { kind: CUSTOM, function: null, operator: null, threshold: null }, presentation: null }
