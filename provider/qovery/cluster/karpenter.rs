//! The Karpenter feature.
//!
//! Qovery keeps a spot flag for each node pool. Its own cluster-wide flag is their sum in answers,
//! and alone in a request it would put the stable pool, and so databases, on spot instances. Our
//! `spotEnabled` is instead the value for the other pools, wherever they have none of their own.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::node_pools::ClusterNodePools;
use crate::json::{at, put, take};
use crate::operation::Result;
use crate::resource::Case::Snake;
use crate::resource::Flag::ServerFilled;
use crate::resource::{Findings, choices};

const STABLE: &str = "qovery_node_pools.stable_override";
const DEFAULT: &str = "qovery_node_pools.default_override";
const CRONJOB: &str = "qovery_node_pools.cronjob_override";
const GPU: &str = "qovery_node_pools.gpu_override";

/// How Karpenter chooses a cluster's nodes.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterFeaturesKarpenter {
    /// Whether the default pool and the pool for jobs may use spot instances. A pool's own
    /// `spotEnabled` goes first, and only that puts the stable pool on them.
    spot_enabled: bool,
    /// The size of each node's disk, in GiB.
    #[schemars(range(min = 1))]
    disk_size_in_gib: u32,
    /// The operations that each node's disk allows in a second.
    #[schemars(range(min = 3000, max = 16000), transform = ServerFilled)]
    disk_iops: Option<u32>,
    /// The throughput of each node's disk, in MB/s.
    #[schemars(range(min = 125, max = 1000), transform = ServerFilled)]
    disk_throughput: Option<u32>,
    /// The processor that services are built for, unless they choose one.
    default_service_architecture: ClusterArchitecture,
    /// Which machines may be used, and how many. Required for a new cluster.
    #[schemars(transform = ServerFilled)]
    qovery_node_pools: Option<ClusterNodePools>,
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

/// The pools that have a spot flag. The one for jobs exists only while it has settings.
fn pools_of(karpenter: &Json) -> Vec<&'static str> {
    let has_cronjobs = at(karpenter, CRONJOB).is_object();
    [STABLE, DEFAULT].into_iter().chain(has_cronjobs.then_some(CRONJOB)).collect()
}

fn own_flag(karpenter: &Json, pool: &str) -> Option<bool> {
    at(karpenter, pool)["spot_enabled"].as_bool()
}

/// An answer shows a pool's flag only where it differs from the cluster-wide one.
fn is_on_spot(live: &Json, pool: &str) -> bool {
    own_flag(live, pool).unwrap_or(live["spot_enabled"] == true)
}

/// What `spotEnabled` is in `live`, for a program whose request is `asked`.
fn shared_flag(live: &Json, asked: &Json) -> bool {
    let mut pools = pools_of(live);
    pools.retain(|pool| own_flag(asked, pool).is_none());
    if pools.iter().all(|pool| *pool == STABLE) {
        return asked["spot_enabled"] == true;
    }
    pools.iter().any(|pool| is_on_spot(live, pool))
}

impl ClusterFeaturesKarpenter {
    /// Reads the settings. A pool's spot flag is included if the program sets it, or if the
    /// program's other settings do not explain it.
    pub fn seen(answer: &Json, asked: Option<&Self>) -> Result<Self> {
        let asked = asked.map_or(Json::Null, |asked| Snake.body(asked));
        let (mut shown, shared) = (answer.clone(), shared_flag(answer, &asked));
        put(&mut shown, "spot_enabled", shared.into());
        for pool in pools_of(answer) {
            let (path, is_on) = (format!("{pool}.spot_enabled"), is_on_spot(answer, pool));
            let is_implied = is_on == (shared && pool != STABLE);
            take(&mut shown, &path);
            if own_flag(&asked, pool).is_some() || (asked.is_null() && !is_implied) {
                put(&mut shown, &path, is_on.into());
            }
        }
        let mut live: Self = Snake.read(&shown)?;
        if let Some(pools) = &mut live.qovery_node_pools {
            pools.stable_override.take_if(|pool| *pool == Default::default());
            pools.default_override.take_if(|pool| *pool == Default::default());
        }
        Ok(live)
    }

    /// `live`, which is null for a new cluster, with our fields laid over it.
    pub fn request(&self, live: Json) -> Json {
        let mut body = Snake.overlay(self, live.clone());
        // Pools keep their flags until `spotEnabled` changes, so an older cluster stays as it is.
        let is_as_before = !live.is_null() && shared_flag(&live, &body) == self.spot_enabled;
        let mut is_any_on = false;
        for pool in pools_of(&body) {
            let is_on = own_flag(&body, pool).unwrap_or_else(|| {
                match is_as_before && pools_of(&live).contains(&pool) {
                    true => is_on_spot(&live, pool),
                    false => self.spot_enabled && pool != STABLE,
                }
            });
            put(&mut body, &format!("{pool}.spot_enabled"), is_on.into());
            is_any_on |= is_on;
        }
        put(&mut body, "spot_enabled", is_any_on.into());
        for pool in [STABLE, DEFAULT, CRONJOB, GPU] {
            let limits = &at(&body, pool)["limits"];
            if limits.is_object() && limits["max_gpu"].is_null() {
                put(&mut body, &format!("{pool}.limits.max_gpu"), 0.into());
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
            findings.fail(&path(".stableOverride"), "needs at least one setting");
        }
        if pools.default_override == Some(Default::default()) {
            findings.fail(&path(".defaultOverride"), "needs at least one setting");
        }
    }
}
