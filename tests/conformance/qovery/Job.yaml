needs:
  environment: Environment
  otherEnvironment: Environment
  registry: ContainerRegistry
inputs:
  environmentId: ${environment.id}
  name: ${name}
  source:
    image: { registryId: "${registry.id}", name: example/reports, tag: "2.4" }
  schedule:
    cronjob:
      schedule: 30 2 * * *
      timezone: Europe/Paris
      command: { entrypoint: /bin/report, arguments: [send, --daily] }
  maxDurationSeconds: 900
  maxNbRestart: 2
  port: 8080
  gpu: 2
  cpuArchitecture: AMD64
  healthchecks:
    livenessProbe:
      type: { tcp: { port: 8080 } }
  advancedSettingsJson: '{"job.delete_ttl_seconds_after_finished":600}'
  secrets:
    - { key: MAIL_PASSWORD, value: job-mail-password }
change:
  schedule: { cronjob: { schedule: 0 3 * * * } }
replace:
  environmentId: ${otherEnvironment.id}
list:
  environmentId: ${environment.id}
waits: [delete]
