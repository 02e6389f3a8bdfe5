//! The Karpenter feature. The console sets more of it than we declare, and all of that is kept.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::json::{put, take};
use crate::operation::Result;
use crate::resource::Case::Snake;
use crate::resource::Flag::{KeyedBy, ServerFilled, Set};
use crate::resource::{Findings, choices};

/// The pools whose own `spot_enabled` overrules the cluster's.
const SPOT_POOLS: [&str; 3] = ["stable_override", "default_override", "cronjob_override"];

/// How Karpenter chooses a cluster's nodes.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterFeaturesKarpenter {
    /// Whether nodes may be spot instances.
    spot_enabled: bool,
    /// The size of each node's disk, in GiB.
    #[schemars(range(min = 1))]
    disk_size_in_gib: u32,
    /// The processor that services are built for, unless they choose one.
    default_service_architecture: ClusterArchitecture,
    /// Which machines may be used, and how many. Required for a new cluster.
    #[schemars(transform = ServerFilled)]
    qovery_node_pools: Option<ClusterNodePools>,
}

/// The node pools that Qovery defines for Karpenter.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterNodePools {
    /// What a machine must be. Needs `InstanceFamily`, `InstanceSize` and `Arch`.
    #[schemars(transform = KeyedBy(&["key"]))]
    requirements: Vec<ClusterNodePoolRequirement>,
    /// Settings of the pool for what must not be moved often, such as databases.
    stable_override: Option<ClusterStableNodePool>,
    /// Settings of the pool for everything else.
    default_override: Option<ClusterDefaultNodePool>,
}

/// A condition on the machines of a node pool.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct ClusterNodePoolRequirement {
    /// The property of a machine: `InstanceFamily`, `InstanceSize` or `Arch`.
    key: String,
    /// How it is compared. Only `In` exists.
    #[schemars(pattern("^In$"), extend("default" = "In"))]
    operator: String,
    /// The values that are allowed, such as `t3a`, `large` or `AMD64`.
    #[schemars(length(min = 1), transform = Set)]
    values: Vec<String>,
}

/// Settings of the stable node pool. Set at least one.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct ClusterStableNodePool {
    /// When Karpenter may move pods to empty nodes.
    consolidation: Option<ClusterNodePoolConsolidation>,
    /// How large the pool may grow.
    limits: Option<ClusterNodePoolLimits>,
}

/// Settings of the default node pool.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct ClusterDefaultNodePool {
    /// How large the pool may grow. Required.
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
}

choices! {
    /// A kind of processor.
    enum ClusterArchitecture {
        /// 64-bit Intel and AMD.
        Amd64 = "AMD64",
        /// 64-bit Arm.
        Arm64 = "ARM64",
    }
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

impl ClusterFeaturesKarpenter {
    pub fn seen(answer: &Json) -> Result<Self> {
        let mut live: Self = Snake.read(answer)?;
        if let Some(pools) = &mut live.qovery_node_pools {
            pools.stable_override.take_if(|pool| *pool == Default::default());
            pools.default_override.take_if(|pool| *pool == Default::default());
        }
        Ok(live)
    }

    /// `live`, which is null for a new cluster, with our fields laid over it.
    pub fn request(&self, live: Json) -> Json {
        // Pools that were told apart in the console stay so while their sum is as asked.
        let mut own_flags = SPOT_POOLS.iter().map(|pool| &live["qovery_node_pools"][*pool]);
        let is_mixed = own_flags.any(|pool| pool["spot_enabled"] == false);
        let keeps_own_flags = is_mixed && self.spot_enabled && live["spot_enabled"] == true;
        let mut whole = self.clone();
        if let Some(pools) = &mut whole.qovery_node_pools {
            // A pool that we have nothing to say about may still hold settings from the console.
            let is_live = |pool: &str| live["qovery_node_pools"][pool].is_object();
            if is_live("stable_override") {
                pools.stable_override.get_or_insert_default();
            }
            if is_live("default_override") {
                pools.default_override.get_or_insert_default();
            }
        }
        let mut body = Snake.overlay(&whole, live);
        for pool in SPOT_POOLS {
            let path = |field| format!("qovery_node_pools.{pool}.{field}");
            if !keeps_own_flags {
                take(&mut body, &path("spot_enabled"));
            }
            let limits = &body["qovery_node_pools"][pool]["limits"];
            if limits.is_object() && limits["max_gpu"].is_null() {
                put(&mut body, &path("limits.max_gpu"), 0.into());
            }
        }
        body
    }

    /// `is_new` says that the cluster has no Karpenter yet, and so no pools to keep.
    pub fn check(&self, is_new: bool, findings: &mut Findings) {
        let path = |field| format!("features.karpenter.qoveryNodePools{field}");
        let Some(pools) = &self.qovery_node_pools else {
            if is_new {
                findings.fail(&path(""), "is required");
            }
            return;
        };
        let mut missing = vec!["InstanceFamily", "InstanceSize", "Arch"];
        missing.retain(|key| pools.requirements.iter().all(|each| each.key != *key));
        if !missing.is_empty() {
            findings.fail(&path(".requirements"), format!("must cover {}", missing.join(" and ")));
        }
        if pools.stable_override == Some(Default::default()) {
            findings.fail(&path(".stableOverride"), "needs `consolidation` or `limits`");
        }
        if pools.default_override == Some(Default::default()) {
            findings.fail(&path(".defaultOverride"), "needs `limits`");
        }
    }
}
