//! Plays the OKS node-pool controller. It only writes statuses, and adds no Node.
//!
//! As with the real one, nothing in a status says which generation of the spec it describes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use tokio::sync::Notify;

use super::api_server::{ApiServer, refused_with};
use crate::clock::{Clock, LONG_OPERATION};
use crate::platform::Result;
use crate::platforms::json::Fields;

pub const PATH: &str = "/apis/oks.dev/v1beta2/nodepools";
const TICK: Duration = Duration::from_millis(100);

/// How the controller treats one pool. Seconds are simulated.
#[derive(Clone, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Script {
    /// How long the old status stays after a change.
    stale_seconds: f64,
    /// How long the nodes then take, all together.
    seconds: f64,
    /// No node comes up while this is set.
    error: Option<String>,
}

impl Default for Script {
    fn default() -> Self {
        Self { stale_seconds: 0.2 * LONG_OPERATION, seconds: 0.8 * LONG_OPERATION, error: None }
    }
}

/// The work on one generation of a pool.
struct Rollout {
    generation: Json,
    node_type: Json,
    began: f64,
    /// The ready nodes that it can keep.
    kept: u64,
}

pub struct NodePools {
    api: Arc<ApiServer>,
    clock: Clock,
    scripts: Mutex<HashMap<String, Script>>,
    /// By pool: when its cluster will have been upgraded.
    upgrades: Mutex<HashMap<String, f64>>,
    changed: Arc<Notify>,
}

impl NodePools {
    pub fn start(api: Arc<ApiServer>, clock: Clock) -> Arc<Self> {
        let changed = api.watch(&[PATH]);
        let (scripts, upgrades) = Default::default();
        let pools = Arc::new(Self { api, clock, scripts, upgrades, changed });
        tokio::spawn(pools.clone().run());
        pools
    }

    pub fn script(&self, name: &str, script: Script) {
        self.scripts.lock().unwrap().insert(name.to_owned(), script);
        self.changed.notify_one();
    }

    /// A pool with `autoUpgradeEnabled` then replaces its nodes. Its maintenance window is ignored.
    pub fn follow_upgrade(&self, name: &str) {
        self.upgrades.lock().unwrap().insert(name.to_owned(), self.clock.now() + LONG_OPERATION);
        self.changed.notify_one();
    }

    async fn run(self: Arc<Self>) {
        let mut rollouts = HashMap::new();
        loop {
            self.changed.notified().await;
            let is_busy = |outcome: Result<bool>| {
                outcome.unwrap_or_else(|error| refused_with(&error) != Some(404))
            };
            while self.api.ready().await.is_ok() && is_busy(self.reconcile(&mut rollouts).await) {
                tokio::time::sleep(TICK).await;
            }
        }
    }

    /// Returns whether any pool is still under way.
    async fn reconcile(&self, rollouts: &mut HashMap<Json, Rollout>) -> Result<bool> {
        let mut is_busy = false;
        for pool in self.api.get(PATH).await?.items("items") {
            let name = pool["metadata"].text("name");
            let script = self.scripts.lock().unwrap().get(name).cloned().unwrap_or_default();
            let (uid, now) = (&pool["metadata"]["uid"], self.clock.now());
            let mut rollout = Rollout::of(pool, rollouts.remove(uid), now);
            let upgraded_at = self.upgrades.lock().unwrap().remove(name);
            let follows = pool["spec"]["upgradeStrategy"]["autoUpgradeEnabled"] == true;
            if let Some(began) = upgraded_at.filter(|_| follows) {
                // However fast the clock runs, the status shows the work once.
                rollout =
                    Rollout { began: began.max(now - script.stale_seconds), kept: 0, ..rollout };
            }
            let status = rollout.status(pool, &script, now);
            rollouts.insert(uid.clone(), rollout);
            let is_idle = |status: &Json| status["state"]["name"] == "idle";
            is_busy |= status.as_ref().is_none_or(|now| !is_idle(now) && script.error.is_none());
            if let Some(status) = status.filter(|status| *status != pool["status"]) {
                let patch = json!({ "status": status });
                is_busy |= self.api.patch(&format!("{PATH}/{name}/status"), patch).await.is_err();
            }
        }
        Ok(is_busy)
    }
}

impl Rollout {
    fn of(pool: &Json, earlier: Option<Self>, now: f64) -> Self {
        let (generation, node_type) = (&pool["metadata"]["generation"], &pool["spec"]["nodeType"]);
        let kept = match earlier {
            Some(same) if same.generation == *generation => return same,
            Some(earlier) if earlier.node_type == *node_type => {
                pool["status"]["progress"]["ready"].as_u64().unwrap_or(0)
            }
            _ => 0,
        };
        Self { generation: generation.clone(), node_type: node_type.clone(), began: now, kept }
    }

    /// `None` while the controller has not noticed the change.
    fn status(&self, pool: &Json, script: &Script, now: f64) -> Option<Json> {
        let worked = Some(now - self.began - script.stale_seconds).filter(|time| *time >= 0.0)?;
        let share = match &script.error {
            Some(_) => 0.0,
            None if worked >= script.seconds => 1.0,
            None => worked / script.seconds,
        };
        let desired = pool["spec"]["desiredNodes"].as_u64().unwrap_or(0);
        let kept = self.kept.min(desired);
        let ready = kept + ((desired - kept) as f64 * share) as u64;
        let posted = script.error.as_ref().and(pool["metadata"]["creationTimestamp"].as_str());
        Some(json!({
            "state": { "name": if share < 1.0 { "reconciliation" } else { "idle" }, "expires": "" },
            "progress": {
                "ready": ready, "running": ready, "attached": ready, "pending": desired - ready,
                "stopping": 0, "stopped": 0, "shutting_down": 0,
            },
            "last_error": {
                "message": script.error.as_deref().unwrap_or_default(),
                "posted": posted.unwrap_or_default(),
            },
        }))
    }
}
