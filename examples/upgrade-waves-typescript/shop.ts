// A two-service application for the Qovery cluster, so that its upgrade has something to keep alive.

import * as pulumi from "@pulumi/pulumi";
import { qovery } from "pulumi-flotilla";

/** Deploys the shop, and returns its URL. */
export function deployShop(cluster: qovery.Cluster): pulumi.Output<string> {
  const { organizationId } = cluster;
  const registry = new qovery.ContainerRegistry("docker-hub", {
    organizationId,
    kind: "DOCKER_HUB",
    url: "https://docker.io",
  });
  const project = new qovery.Project("shop", { organizationId });
  const environment = new qovery.Environment("shop", {
    projectId: project.id,
    clusterId: cluster.id,
  });
  const service = {
    environmentId: environment.id,
    registryId: registry.id,
    imageName: "nginx",
    tag: "1.28-alpine",
    healthchecks: { readinessProbe: { type: { tcp: { port: 80 } } } },
  };
  const api = new qovery.Container("api", {
    ...service,
    ports: [{ internalPort: 80, publiclyAccessible: false }],
  });
  const web = new qovery.Container("web", {
    ...service,
    ports: [{ internalPort: 80, publiclyAccessible: true }],
    environmentVariables: [{ key: "API_HOST", value: api.internalHost }],
  });
  new qovery.Deployment("shop", {
    environmentId: environment.id,
    desiredState: "RUNNING",
    triggers: [project.revision, environment.revision, api.revision, web.revision],
  });
  return pulumi.interpolate`https://${web.externalHost}`;
}
