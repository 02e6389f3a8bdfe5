// Raise `version`, run `pulumi up`, and four platforms upgrade in waves. A resource is done only
// when its clusters are, so `dependsOn` is all that a wave needs: a failure stops those after it,
// and the next `up` carries on from there.

import * as pulumi from "@pulumi/pulumi";
import { azure, gke, outscale, upgrade } from "pulumi-flotilla";

const config = new pulumi.Config();
const version = config.require("version"); // such as 1.33.4
const minor = version.split(".", 2).join(".");
const resourceGroupId = config.require("resourceGroupId");

// Wave 1: the k3s lab that KUBECONFIG leads to.
const lab = new upgrade.Plan("lab", {
  metadata: { name: "k3s" },
  spec: {
    version: `v${version}+k3s1`,
    concurrency: 2,
    cordon: true,
    nodeSelector: { matchLabels: { "kubernetes.io/os": "linux" } },
    serviceAccountName: "system-upgrade",
    upgrade: { image: "rancher/k3s-upgrade" },
  },
});

// Wave 2: staging, on Outscale.
const project = new outscale.OksProject("staging", {
  cidr: "10.50.0.0/16",
  region: "eu-west-2",
});
const staging = new outscale.OksCluster(
  "staging",
  {
    projectId: project.id,
    version: minor,
    cidrPods: "10.91.0.0/16",
    cidrService: "10.92.0.0/16",
    adminWhitelists: [config.require("adminAddress")],
  },
  { dependsOn: lab },
);

// Wave 3: production's existing AKS clusters, one region at a time.
const regions = ["europe", "america"];
const fleet = new azure.Fleet("production", {
  resourceGroupName: resourceGroupId.slice(resourceGroupId.lastIndexOf("/") + 1),
});
const members = regions.map(
  (region) =>
    new azure.FleetMember(region, {
      kubernetesFleetId: fleet.id,
      kubernetesClusterId: `${resourceGroupId}/providers/Microsoft.ContainerService/managedClusters/${region}`,
      group: region,
    }),
);
const production = new azure.FleetUpdateRun(
  "production",
  {
    kubernetesFleetManagerId: fleet.id,
    managedClusterUpdate: {
      upgrade: { type: azure.FleetUpgradeType.Full, kubernetesVersion: version },
    },
    stages: regions.map((name) => ({ name, groups: [{ name }] })),
    desiredState: azure.FleetDesiredState.Completed,
  },
  { dependsOn: [staging, ...members] },
);

// Wave 4: GKE on Azure, at the newest release of the same minor version.
const location = "us-west1";
const gkeVersion = gke.getAzureVersionsOutput({ location }).enabledVersions.apply((all) => {
  const newest = all.find((each) => each.startsWith(`${minor}.`));
  if (newest === undefined) {
    throw new Error(`GKE on Azure does not offer Kubernetes ${minor}`);
  }
  return newest;
});
const network = `${resourceGroupId}/providers/Microsoft.Network/virtualNetworks/analytics`;
const analytics = new gke.AzureCluster(
  "analytics",
  {
    location,
    azureRegion: "westus2",
    resourceGroupId,
    azureServicesAuthentication: {
      tenantId: config.require("tenantId"),
      applicationId: config.require("applicationId"),
    },
    authorization: { adminUsers: [{ username: config.require("adminUser") }] },
    networking: {
      virtualNetworkId: network,
      podAddressCidrBlocks: ["10.200.0.0/16"],
      serviceAddressCidrBlocks: ["10.32.0.0/24"],
    },
    controlPlane: {
      version: gkeVersion,
      subnetId: `${network}/subnets/default`,
      sshConfig: { authorizedKey: config.require("sshPublicKey") },
    },
  },
  { dependsOn: production },
);

export const versions = {
  lab: lab.spec.version,
  staging: staging.version,
  production: production.managedClusterUpdate.upgrade.kubernetesVersion,
  analytics: analytics.controlPlane.version,
};
