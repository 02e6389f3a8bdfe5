//! Plays Rancher's system-upgrade-controller, and the Job controller for its Jobs.
//!
//! Like the real one, it sees only its own namespace, reports no generation, and leaves a failed
//! node alone until its Job is gone and the Plan has been written.

mod plan;
mod rollout;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value as Json;
use tokio::sync::Notify;

use self::rollout::{Memory, Pass};
use super::api_server::{ApiServer, refused_with};
use crate::clock::{Clock, LONG_OPERATION};
use crate::platform::Result;
use crate::platforms::json::Fields;

const PLANS: &str = "/apis/upgrade.cattle.io/v1/namespaces/system-upgrade/plans";
const JOBS: &str = "/apis/batch/v1/namespaces/system-upgrade/jobs";
const CORE: &str = "/api/v1/namespaces/system-upgrade";
const NODES: &str = "/api/v1/nodes";
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(200);

/// How the controller behaves. Seconds are simulated.
#[derive(Clone, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Script {
    /// It does nothing at all.
    absent: bool,
    /// How long the old status stays after a Plan is written.
    stale_seconds: f64,
    /// How long each node's Job runs.
    job_seconds: f64,
    /// Jobs on these nodes fail.
    failing_nodes: Vec<String>,
    /// The version that a channel redirects to, or null if it cannot be reached. Any other
    /// channel's version is its last path segment.
    channels: BTreeMap<String, Option<String>>,
    /// For how long after polling a channel it neither polls nor hashes again.
    poll_seconds: f64,
}

impl Default for Script {
    fn default() -> Self {
        Self {
            absent: false,
            stale_seconds: 0.2 * LONG_OPERATION,
            job_seconds: 0.4 * LONG_OPERATION,
            failing_nodes: Vec::new(),
            channels: BTreeMap::new(),
            poll_seconds: LONG_OPERATION,
        }
    }
}

pub struct UpgradeController {
    api: Arc<ApiServer>,
    clock: Clock,
    script: Mutex<Script>,
    changed: Arc<Notify>,
}

impl UpgradeController {
    pub fn start(api: Arc<ApiServer>, clock: Clock) -> Arc<Self> {
        let changed = api.watch(&[PLANS, JOBS, CORE, NODES]);
        let controller = Arc::new(Self { api, clock, script: Mutex::default(), changed });
        tokio::spawn(controller.clone().run());
        controller
    }

    pub fn script(&self, script: Script) {
        *self.script.lock().unwrap() = script;
        self.changed.notify_one();
    }

    async fn run(self: Arc<Self>) {
        let (mut memories, mut due) = (HashMap::new(), f64::INFINITY);
        loop {
            tokio::select! {
                () = self.changed.notified() => {}
                () = self.clock.sleep(due - self.clock.now()), if due.is_finite() => {}
            }
            if self.api.ready().await.is_err() {
                return;
            }
            due = match self.reconcile(&mut memories).await {
                Ok(due) => due,
                Err(error) if refused_with(&error) == Some(404) => f64::INFINITY,
                Err(_) => {
                    tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                    self.clock.now()
                }
            };
        }
    }

    /// Returns the simulated time at which there is more to do.
    async fn reconcile(&self, memories: &mut HashMap<Json, Memory>) -> Result<f64> {
        let (api, script) = (&*self.api, self.script.lock().unwrap().clone());
        let mut due = f64::INFINITY;
        if script.absent {
            return Ok(due);
        }
        let (plans, jobs, nodes) =
            (api.get(PLANS).await?, api.get(JOBS).await?, api.get(NODES).await?);
        let [plans, jobs, nodes] = [&plans, &jobs, &nodes].map(|all| all.items("items"));
        for job in jobs {
            let owner = &job["metadata"]["labels"]["upgrade.cattle.io/plan"];
            if owner.is_string() && plans.iter().all(|plan| plan["metadata"]["name"] != *owner) {
                api.delete(&format!("{JOBS}/{}?propagationPolicy=Background", name_of(job)))
                    .await?;
            }
        }
        for plan in plans {
            let memory = memories.entry(plan["metadata"]["uid"].clone()).or_default();
            let now = self.clock.now();
            let pass = Pass { api, script: &script, now, due, plan, jobs, memory };
            due = match pass.run(nodes).await {
                // One Plan that was deleted meanwhile, or is invalid, must not hold up the others.
                Err(error) if matches!(refused_with(&error), Some(404 | 422)) => due,
                outcome => outcome?,
            };
        }
        Ok(due)
    }
}

fn name_of(object: &Json) -> &str {
    object["metadata"].text("name")
}
