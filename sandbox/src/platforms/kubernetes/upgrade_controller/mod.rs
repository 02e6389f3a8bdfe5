//! Plays Rancher's system-upgrade-controller 0.20.
//!
//! Like the real one, it sees only its own namespace, reports no generation, and leaves a failed
//! node alone until its Job is gone and the Plan has been written.

mod job;
mod jobs;
mod pass;
mod plan;

use std::collections::HashMap;

use async_trait::async_trait;

use self::pass::{Memory, Pass};
use super::api_server::refused_with;
use super::control_loop::{Controller, Round};
use super::objects::{JOBS, NODES, PLANS, owner_of, uid_of};
use crate::platform::Result;

#[derive(Default)]
pub struct UpgradeController {
    /// By the Plan's UID.
    memories: HashMap<String, Memory>,
}

#[async_trait]
impl Controller for UpgradeController {
    const WATCHES: &[&str] = &[PLANS, JOBS, NODES, "/system-upgrade/secrets"];

    async fn reconcile(&mut self, round: &mut Round<'_>) -> Result<()> {
        if round.script.absent {
            self.memories.clear();
            return Ok(());
        }
        let plans = round.api.list(PLANS).await?;
        self.memories.retain(|uid, _| plans.iter().any(|plan| uid_of(plan) == uid));
        if plans.is_empty() {
            return Ok(());
        }
        let (jobs, nodes) = (round.api.list(JOBS).await?, round.api.list(NODES).await?);
        for plan in &plans {
            let memory = self.memories.entry(uid_of(plan).to_owned()).or_default();
            let jobs = jobs.iter().filter(|job| owner_of(job) == uid_of(plan)).collect();
            let status = plan.get("status").cloned().unwrap_or_default();
            match (Pass { round, plan, status, jobs, nodes: &nodes, memory }).run().await {
                // One Plan that was deleted meanwhile must not hold up the others.
                Err(error) if refused_with(&error) == Some(404) => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }
}
