// Raise `version`, run `pulumi up`, and five platforms upgrade in waves. README.md tells the story.

import { readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { azure, gke, kubernetes, outscale, qovery, upgrade } from "pulumi-flotilla";
import { deployShop } from "./shop";

const config = new pulumi.Config();
const version = config.require("version"); // such as 1.35.3
const minor = version.split(".", 2).join(".");
const resourceGroupId = config.require("resourceGroupId");
// A blocker in any of the clusters fails the preview, so no wave starts.
const preflight = { mode: "Enforce" };

// Wave 1: the k3s lab that KUBECONFIG leads to.
const controller = (config.getObject<string[]>("controllerFiles") ?? []).map((file) =>
  readFileSync(file, "utf8"),
);
const installed =
  controller.length > 0
    ? [new kubernetes.Manifest("controller", { manifest: controller.join("\n---\n") })]
    : [];
const lab = new upgrade.Plan(
  "lab",
  {
    metadata: { name: "k3s" },
    spec: {
      version: `v${version}+k3s1`,
      concurrency: 2,
      drain: { force: true },
      nodeSelector: { matchLabels: { "kubernetes.io/os": "linux" } },
      serviceAccountName: "system-upgrade",
      upgrade: { image: "rancher/k3s-upgrade" },
    },
    preflight,
  },
  { dependsOn: installed },
);
const labGate = new upgrade.Gate(
  "lab",
  { version, nodes: { kubeletVersion: version } },
  { dependsOn: lab },
);

// Wave 2: staging on Outscale, and the preview environments on Qovery.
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
    preflight,
  },
  { dependsOn: labGate },
);
const stagingNodes = new outscale.OksNodePool("workers", {
  clusterId: staging.id,
  nodeType: "tinav6.c2r4p3",
  desiredNodes: 2,
  zones: ["eu-west-2a"],
  upgradeStrategy: { autoUpgradeEnabled: true, maxUnavailable: 1 },
});
const previews = new qovery.Cluster(
  "previews",
  {
    organizationId: config.require("organizationId"),
    credentialsId: config.require("scalewayCredentialsId"),
    cloudProvider: "SCW",
    region: "fr-par-2",
    instanceType: "DEV1-L",
    kubernetesVersion: minor,
    preflight,
  },
  { dependsOn: labGate },
);
export const shopUrl = deployShop(previews);

// Production waits until staging has been healthy for a while, and somebody has approved.
const stagingGate = new upgrade.Gate(
  "staging",
  {
    version,
    kubeconfig: staging.kubeconfig,
    nodes: { kubeletVersion: minor },
    http: [{ url: config.require("canaryUrl") }],
    soak: config.get("soak") ?? "2h",
    requireApproval: true,
    approvedVersion: config.get("approvedVersion"),
  },
  { dependsOn: [stagingNodes, previews] },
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
    preflight,
  },
  { dependsOn: [stagingGate, ...members] },
);
const productionGate = new upgrade.Gate("production", {
  version,
  expect: [{ name: "the fleet's run", actual: production.state, equals: "Completed" }],
});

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
const sshConfig = { authorizedKey: config.require("sshPublicKey") };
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
      sshConfig,
    },
    preflight,
  },
  { dependsOn: productionGate },
);
const analyticsNodes = new gke.AzureNodePool("workers", {
  cluster: analytics.name,
  location,
  version: gkeVersion,
  subnetId: `${network}/subnets/default`,
  autoscaling: { minNodeCount: 1, maxNodeCount: 3 },
  maxPodsConstraint: { maxPodsPerNode: 110 },
  config: { sshConfig },
  preflight,
});

export const versions = {
  lab: lab.spec.version,
  staging: staging.version,
  previews: previews.runningVersion,
  production: production.managedClusterUpdate.upgrade.kubernetesVersion,
  analytics: analyticsNodes.version,
};
