//! The node pools that Qovery defines for Karpenter.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::resource::Flag::{KeyedBy, ServerFilled, Set};
use crate::resource::{choices, flags};

/// The node pools that Qovery defines for Karpenter.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterNodePools {
    /// What a machine must be. Needs `InstanceFamily`, `InstanceSize` and `Arch`.
    #[schemars(transform = KeyedBy(&["key"]))]
    pub requirements: Vec<ClusterNodePoolRequirement>,
    /// Settings of the pool for what must not be moved often, such as databases.
    pub stable_override: Option<ClusterStableNodePool>,
    /// Settings of the pool for everything else.
    pub default_override: Option<ClusterDefaultNodePool>,
    /// Gives jobs a pool of their own. `{}` is enough.
    pub cronjob_override: Option<ClusterCronjobNodePool>,
    /// Adds a pool for the services that ask for a `gpu`.
    gpu_override: Option<ClusterGpuNodePool>,
}

/// A condition on the machines of a node pool.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ClusterNodePoolRequirement {
    /// The property of a machine: `InstanceFamily`, `InstanceSize` or `Arch`.
    pub key: String,
    /// How it is compared. Only `In` exists.
    #[schemars(pattern("^In$"), extend("default" = "In"))]
    operator: String,
    /// The values that are allowed, such as `t3a`, `large` or `AMD64`.
    #[schemars(length(min = 1), transform = Set)]
    values: Vec<String>,
}

/// Settings of the stable node pool. Set at least one.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterStableNodePool {
    /// Whether its nodes may be spot instances. A new pool has none.
    #[schemars(transform = ServerFilled)]
    pub spot_enabled: Option<bool>,
    /// When Karpenter may move pods to empty nodes.
    consolidation: Option<ClusterNodePoolConsolidation>,
    /// How long a node must be underused before it is packed away, such as `10m`. At most `24h`.
    #[schemars(pattern(r"^\d+[smh]$"))]
    consolidate_after: Option<String>,
    /// How large the pool may grow.
    limits: Option<ClusterNodePoolLimits>,
}

/// Settings of the default node pool. Set at least one.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterDefaultNodePool {
    /// Whether its nodes may be spot instances. Unset, it follows Karpenter's `spotEnabled`.
    #[schemars(transform = ServerFilled)]
    pub spot_enabled: Option<bool>,
    /// How long a node must be underused before it is packed away, such as `10m`. At most `24h`.
    #[schemars(pattern(r"^\d+[smh]$"))]
    consolidate_after: Option<String>,
    /// How large the pool may grow.
    limits: Option<ClusterNodePoolLimits>,
}

/// Settings of the node pool for jobs.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterCronjobNodePool {
    /// Whether its nodes may be spot instances. Unset, it follows Karpenter's `spotEnabled`.
    #[schemars(transform = ServerFilled)]
    pub spot_enabled: Option<bool>,
    /// When Karpenter may move pods to empty nodes.
    consolidation: Option<ClusterNodePoolConsolidation>,
    /// How long a node must be underused before it is packed away, such as `10m`. At most `24h`.
    #[schemars(pattern(r"^\d+[smh]$"))]
    consolidate_after: Option<String>,
    /// How large the pool may grow.
    limits: Option<ClusterNodePoolLimits>,
}

/// Settings of the node pool with GPUs.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterGpuNodePool {
    /// What a machine must be.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["key"]), ServerFilled]))]
    requirements: Vec<ClusterNodePoolRequirement>,
    /// The size of each node's disk, in GiB. A new pool has 100.
    #[schemars(range(min = 1), transform = ServerFilled)]
    disk_size_in_gib: Option<u32>,
    /// The operations that each node's disk allows in a second.
    #[schemars(range(min = 3000, max = 16000), transform = ServerFilled)]
    disk_iops: Option<u32>,
    /// The throughput of each node's disk, in MB/s.
    #[schemars(range(min = 125, max = 1000), transform = ServerFilled)]
    disk_throughput: Option<u32>,
    /// Whether its nodes may be spot instances. A new pool has none.
    #[schemars(transform = ServerFilled)]
    spot_enabled: Option<bool>,
    /// When Karpenter may move pods to empty nodes.
    consolidation: Option<ClusterNodePoolConsolidation>,
    /// How long a node must be underused before it is packed away, such as `10m`. At most `24h`.
    #[schemars(pattern(r"^\d+[smh]$"))]
    consolidate_after: Option<String>,
    /// How large the pool may grow.
    limits: Option<ClusterNodePoolLimits>,
}

/// The weekly window in which a node pool is packed onto fewer nodes.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterNodePoolConsolidation {
    /// Whether the window is in use.
    enabled: bool,
    /// The days on which it opens.
    #[schemars(transform = Set)]
    days: Vec<ClusterWeekday>,
    /// When it opens, such as `PT02:00`.
    #[schemars(pattern(r"^PT\d\d:\d\d$"))]
    start_time: String,
    /// How long it stays open, such as `PT04H00M`.
    #[schemars(pattern(r"^PT(\d+H(\d+M)?|\d+M)$"))]
    duration: String,
}

/// The most that a node pool may hold.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterNodePoolLimits {
    /// Whether the limits are in use.
    enabled: bool,
    /// The most virtual CPUs.
    max_cpu_in_vcpu: u32,
    /// The most memory, in GiB.
    max_memory_in_gibibytes: u32,
    /// The most GPUs. New limits have 0.
    #[schemars(transform = ServerFilled)]
    max_gpu: Option<u32>,
}

choices! {
    /// A day of the week.
    enum ClusterWeekday {
        /// Monday.
        Monday = "MONDAY",
        /// Tuesday.
        Tuesday = "TUESDAY",
        /// Wednesday.
        Wednesday = "WEDNESDAY",
        /// Thursday.
        Thursday = "THURSDAY",
        /// Friday.
        Friday = "FRIDAY",
        /// Saturday.
        Saturday = "SATURDAY",
        /// Sunday.
        Sunday = "SUNDAY",
    }
}
