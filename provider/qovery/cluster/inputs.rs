use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::charts::ClusterInfrastructureChartsParameters;
use super::features::ClusterFeatures;
use super::metrics::ClusterMetricsParameters;
use super::secret_managers::ClusterSecretManagerAccess;
use crate::machine::without_bom;
use crate::qovery::advanced_settings;
use crate::qovery::client::State;
use crate::qovery::record::Identity;
use crate::readiness::{Preflight, is_version};
use crate::resource::Flag::{
    Adjusted, AllowsReplacement, CheckedBy, ComparedBy, IgnoresCase, KeyedBy, Local, NotSent,
    Replaces, Secret, ServerFilled, Set, Wire,
};
use crate::resource::{choices, flags, rule};

/// A Kubernetes cluster that Qovery deploys environments onto.
///
/// Creating or changing it returns once the cluster is deployed, which can take an hour. Only the
/// name, the description and `production` change without a deploy.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cluster {
    #[serde(flatten)]
    pub(super) identity: Identity,
    /// The ID of the credentials for the cloud account that it runs in.
    #[schemars(transform = NotSent)]
    pub(super) credentials_id: String,
    /// The cloud that it runs in.
    #[schemars(transform = Replaces)]
    pub(super) cloud_provider: ClusterCloudProvider,
    /// The cloud's region, such as `eu-west-3`, or `on-premise`.
    #[schemars(length(min = 1), transform = Replaces)]
    pub(super) region: String,
    /// What the cluster is for.
    description: Option<String>,
    /// Who runs Kubernetes.
    #[schemars(
        extend("default" = "MANAGED"),
        transform = flags([Replaces, Wire("kubernetes"), CheckedBy(is_not_k3s)])
    )]
    pub(super) kubernetes_mode: ClusterKubernetesMode,
    /// The lowest Kubernetes version that it may run, such as `"1.35"`. Qovery upgrades clusters by
    /// itself too, so a later one is no drift.
    #[schemars(transform = flags([NotSent, CheckedBy(is_version)]))]
    pub(super) kubernetes_version: Option<String>,
    /// Whether one `pulumi up` may go up several minor versions, one at a time.
    #[schemars(transform = Local)]
    pub(super) stepwise: Option<bool>,
    /// How a new `kubernetesVersion` is checked before it is rolled out.
    #[schemars(transform = Local)]
    pub(super) preflight: Option<Preflight>,
    /// Whether the Qovery console marks it as a production cluster.
    pub(super) production: Option<bool>,
    /// The nodes' machine type, or `AUTO_PILOT` on Google Cloud. Ignored with Karpenter.
    #[schemars(transform = flags([ServerFilled, IgnoresCase]))]
    pub(super) instance_type: Option<String>,
    /// The size of each node's disk, in GB. Ignored with Karpenter.
    #[schemars(range(min = 1), transform = ServerFilled)]
    pub(super) disk_size: Option<u32>,
    /// On AWS: the operations that each node's disk allows in a second. Karpenter has its own.
    #[schemars(range(min = 3000, max = 16000), transform = ServerFilled)]
    disk_iops: Option<u32>,
    /// On AWS: the throughput of each node's disk, in MB/s. Karpenter has its own.
    #[schemars(range(min = 125, max = 1000), transform = ServerFilled)]
    disk_throughput: Option<u32>,
    /// The fewest nodes; 3 for a new cluster. Ignored with Karpenter and `AUTO_PILOT`.
    #[schemars(range(min = 1), transform = ServerFilled)]
    pub(super) min_running_nodes: Option<u32>,
    /// The most nodes; 10 for a new cluster. Ignored with Karpenter and `AUTO_PILOT`.
    #[schemars(range(min = 1), transform = ServerFilled)]
    pub(super) max_running_nodes: Option<u32>,
    /// What the cluster should be doing.
    // It is `Adjusted` because each action's wait verifies it, and a cluster that was stopped in
    // the console may stay stopped.
    #[schemars(
        extend("default" = "DEPLOYED"),
        transform = flags([NotSent, Adjusted, CheckedBy(is_not_running)])
    )]
    pub(super) state: ClusterDesiredState,
    /// The network, and how nodes are chosen.
    #[schemars(transform = flags([ServerFilled, NotSent]))]
    pub(super) features: Option<ClusterFeatures>,
    /// KEDA, which services need for `autoscaling`.
    pub(super) keda: Option<ClusterKeda>,
    /// The metrics that Qovery collects on the cluster.
    pub(super) metrics_parameters: Option<ClusterMetricsParameters>,
    /// Extra routes for the cluster's network, in any order.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["destination"]), NotSent]))]
    pub(super) routing_tables: Vec<ClusterRoutingTable>,
    /// On AWS: the IDs of the labels groups that apply to it.
    #[serde(default)]
    #[schemars(transform = flags([Set, NotSent]))]
    pub(super) labels_group_ids: Vec<String>,
    /// The secret managers that `externalSecrets` can read from, in any order.
    #[serde(default)]
    #[schemars(transform = KeyedBy(&["name"]))]
    pub(super) secret_manager_accesses: Vec<ClusterSecretManagerAccess>,
    /// The contents of a kubeconfig file for a cluster that you run. Required for
    /// `PARTIALLY_MANAGED`.
    #[schemars(transform = flags([Secret, ServerFilled, NotSent, ComparedBy(plain_text)]))]
    pub(super) kubeconfig: Option<String>,
    /// Settings for the charts that Qovery installs. For `PARTIALLY_MANAGED`, which requires them.
    pub(super) infrastructure_charts_parameters: Option<ClusterInfrastructureChartsParameters>,
    /// Advanced settings, as a JSON object. A key that is removed returns to its default.
    #[schemars(transform = flags(advanced_settings::FLAGS))]
    pub(super) advanced_settings_json: Option<String>,
    /// Allows a change that replaces the cluster, and so destroys what runs on it.
    #[schemars(transform = flags([Local, AllowsReplacement]))]
    force_destroy: Option<bool>,
}

choices! {
    /// Where a cluster runs.
    pub open enum ClusterCloudProvider {
        /// Amazon Web Services.
        Aws = "AWS",
        /// Google Cloud.
        Gcp = "GCP",
        /// Scaleway.
        Scw = "SCW",
        /// Microsoft Azure.
        Azure = "AZURE",
        /// Machines of your own.
        OnPremise = "ON_PREMISE",
    }
}

choices! {
    /// Who runs a cluster's Kubernetes.
    pub enum ClusterKubernetesMode {
        /// Qovery creates, upgrades and deletes it.
        Managed = "MANAGED",
        /// You do, and you install Qovery on it. It is never deployed, and deleting it only makes
        /// Qovery forget it.
        SelfManaged = "SELF_MANAGED",
        /// You run it with EKS Anywhere, and Qovery installs its charts.
        PartiallyManaged = "PARTIALLY_MANAGED",
    }
}

choices! {
    /// What a cluster should be doing.
    pub enum ClusterDesiredState {
        /// It runs, with its latest configuration.
        Deployed = "DEPLOYED",
        /// It is stopped, or has never been deployed.
        Stopped = "STOPPED",
        /// Its configuration is saved, and it is neither deployed nor stopped.
        Ready = "READY",
    }
}

impl ClusterDesiredState {
    /// The desired state that matches `live`. It is `self` whenever that matches.
    pub(super) fn seen_in(&self, live: &State) -> Self {
        match self {
            Self::Ready => Self::Ready,
            _ if live.is_running() => Self::Deployed,
            Self::Stopped => Self::Stopped,
            _ if live.is_stopped() => Self::Stopped,
            _ if live.is_new() => Self::Ready,
            _ => Self::Deployed,
        }
    }
}

/// The event-driven autoscaler of a cluster.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClusterKeda {
    /// Whether Qovery installs it.
    #[schemars(extend("default" = false))]
    pub enabled: bool,
}

/// One route of a cluster's network.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClusterRoutingTable {
    /// The addresses that it is for, such as `172.30.0.0/16`.
    destination: String,
    /// Where their traffic goes, such as the ID of a peering connection.
    target: String,
    /// What the route is for.
    description: String,
}

/// A file's text without what the editor that saved it adds.
pub fn plain_text(text: &str) -> String {
    without_bom(text).replace("\r\n", "\n").trim_end().to_owned()
}

fn is_not_k3s(mode: &str) -> Result<(), String> {
    rule(mode != "K3S", "names K3S, which Qovery no longer runs: create a MANAGED cluster")
}

fn is_not_running(state: &str) -> Result<(), String> {
    rule(state != "RUNNING", "is now spelt DEPLOYED")
}
