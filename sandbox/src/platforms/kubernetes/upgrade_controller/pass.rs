//! One pass of the controller over one Plan.

use std::collections::{HashMap, HashSet};

use serde_json::{Value as Json, json};

use super::job;
use super::plan::{hash, is_open, pick, set_condition};
use crate::platform::Result;
use crate::platforms::json::Fields;
use crate::platforms::kubernetes::api_server::refused_with;
use crate::platforms::kubernetes::control_loop::Round;
use crate::platforms::kubernetes::objects::{CORE, HOSTNAME, PLANS, holds, label, name_of};

/// What the controller keeps about a Plan between passes. Times are simulated.
#[derive(Default)]
pub struct Memory {
    /// The parts that clients write, and when they last did.
    written: (Json, f64),
    polled_at: Option<f64>,
    /// The Plan's `resourceVersion` when its Jobs were last written.
    applied: Json,
    /// The reasons of the Warning events since the Plan was last written.
    warned: HashSet<&'static str>,
    /// How many passes in a row have met an error.
    errors: i32,
    /// Each Job's `resourceVersion` when it was last handled, by UID.
    pub seen: HashMap<String, String>,
    /// When each Job was first seen complete, by UID.
    pub ended: HashMap<String, f64>,
}

pub struct Pass<'a, 'round> {
    pub round: &'a mut Round<'round>,
    pub plan: &'a Json,
    /// The status that the pass will save.
    pub status: Json,
    pub jobs: Vec<&'a Json>,
    pub nodes: &'a [Json],
    pub memory: &'a mut Memory,
}

/// How a step went. One that fails leaves the status as it was, and is tried again later.
#[derive(PartialEq)]
enum Step {
    Done,
    Failed,
}

impl Pass<'_, '_> {
    pub async fn run(mut self) -> Result<()> {
        let metadata = &self.plan["metadata"];
        let written = json!([metadata["generation"], metadata["annotations"], metadata["labels"]]);
        if self.memory.written.0 != written {
            self.memory.written = (written, self.round.now);
            self.memory.warned.clear();
        }
        if !self.round.has_come(self.memory.written.1 + self.round.script.stale_seconds) {
            return Ok(());
        }

        let resolved = self.resolve().await?;
        // A new hash is saved before any node is looked at, so `Complete` can be left over.
        if self.status == self.plan["status"] {
            let rolled_out = self.roll_out().await?;
            self.back_off(resolved == Step::Failed || rolled_out == Step::Failed);
        }
        // Jobs are judged by the saved status.
        let judges_jobs = self.status == self.plan["status"];
        if judges_jobs {
            self.handle_changed_jobs().await?;
        }
        if self.status != self.plan["status"] {
            let plan = self.plan.clone().with(json!({ "status": self.status }));
            let path = format!("{PLANS}/{}/status", name_of(self.plan));
            if let Err(error) = self.round.api.put(&path, plan).await {
                // Only a verdict on a Job that was lost has the controller look at that Job again.
                if judges_jobs {
                    self.memory.seen.clear();
                }
                return Err(error);
            }
        }
        Ok(())
    }

    /// The pause doubles up to 30 s, and is 2 minutes from the 30th error on.
    fn back_off(&mut self, has_failed: bool) {
        self.memory.errors = if has_failed { self.memory.errors.saturating_add(1) } else { 0 };
        let pause = match self.memory.errors {
            0 => return,
            errors @ ..30 => (0.005 * 2_f64.powi(errors)).min(30.0),
            _ => 120.0,
        };
        self.round.has_come(self.round.now + pause);
    }

    async fn fail(&mut self, reason: &'static str, message: &str) -> Result<Step> {
        if self.memory.warned.insert(reason) {
            self.round.warn("Plan", self.plan, reason, message).await?;
        }
        self.status = self.plan["status"].clone();
        Ok(Step::Failed)
    }

    /// Validates the Plan, and works out its version and hash.
    async fn resolve(&mut self) -> Result<Step> {
        let (spec, mut secrets) = (&self.plan["spec"], Vec::new());
        for mount in spec.items("secrets").iter().filter(|mount| !mount.flag("ignoreUpdates")) {
            match self.round.api.get(&format!("{CORE}/secrets/{}", mount.text("name"))).await {
                Err(error) if refused_with(&error) == Some(404) => {
                    let message = format!("Failed to validate plan: {error}");
                    return self.fail("ValidateFailed", &message).await;
                }
                secret => secrets.push(secret?),
            }
        }
        if ["deleteLocalData", "deleteEmptydirData"].iter().all(|key| spec["drain"].has(key)) {
            let objection = "drain cannot set both deleteEmptydirData and deleteLocalData";
            set_condition(&mut self.status, "Validated", false, "Error", objection);
            return Ok(Step::Done);
        }
        set_condition(&mut self.status, "Validated", true, "PlanIsValid", "");

        let (version, source) = match (spec.text("version"), spec.text("channel")) {
            ("", "") => {
                let objection = "cannot resolve version";
                set_condition(&mut self.status, "LatestResolved", false, "Error", objection);
                return Ok(Step::Done);
            }
            ("", _) if self.is_between_polls() => return Ok(Step::Done),
            ("", channel) => {
                let Some(version) = self.round.script.version_at(channel) else {
                    let message = "Failed to resolve latest version from Spec.Channel: \
                        unexpected response: HTTP/1.1 502 Bad Gateway";
                    return self.fail("ResolveFailed", message).await;
                };
                self.memory.polled_at = Some(self.round.now);
                (version, "Channel")
            }
            (version, _) => (version.to_owned(), "Version"),
        };
        let version = version.replace('+', "-");
        if self.status["latestVersion"] != version {
            set_condition(&mut self.status, "Complete", false, "Resolved", "");
        }
        set_condition(&mut self.status, "LatestResolved", true, source, "");
        self.status["latestHash"] = hash(self.plan, &version, &secrets).into();
        self.status["latestVersion"] = version.into();
        Ok(Step::Done)
    }

    fn is_between_polls(&mut self) -> bool {
        // The status that held the last poll's hash may not have been saved.
        let Some(polled_at) = self.memory.polled_at.filter(|_| self.status.has("latestHash"))
        else {
            return false;
        };
        let next_poll = polled_at + self.round.script.poll_seconds;
        // Only a Plan written since the last poll needs waking for the next.
        match self.memory.written.1 > polled_at {
            true => !self.round.has_come(next_poll),
            false => self.round.now < next_poll,
        }
    }

    /// Picks the nodes to work on, and writes their Jobs.
    async fn roll_out(&mut self) -> Result<Step> {
        if !holds(&self.status, "Validated") || !holds(&self.status, "LatestResolved") {
            return Ok(Step::Done);
        }
        let picked = pick(self.plan, &self.status, self.nodes);
        if let Some(node) = picked.iter().find(|it| label(it, "kubernetes.io/os") == "windows") {
            let message = format!(
                "Failed to create job for node {}: SYSTEM_UPGRADE_JOB_KUBECTL_IMAGE_WINDOWS is unset",
                name_of(node)
            );
            return self.fail("ValidationFailed", &message).await;
        }
        if picked.is_empty() {
            self.status.remove("applying");
            set_condition(&mut self.status, "Complete", true, "Complete", "");
            return Ok(Step::Done);
        }
        if self.status.items("applying").is_empty() && !is_open(&self.plan["spec"]["window"]) {
            set_condition(&mut self.status, "Complete", false, "Waiting", "outside the window");
            self.round.has_come(self.round.now + 60.0);
            return Ok(Step::Done);
        }

        let version = &self.plan["metadata"]["resourceVersion"];
        if self.memory.applied != *version {
            for node in &picked {
                let job = job::build(self.plan, &self.status, node, self.round.script.pod_retries);
                match self.apply(job).await {
                    // The real controller tells only its log of a Job that is invalid.
                    Err(error) if matches!(refused_with(&error), Some(403 | 422)) => {
                        return Ok(Step::Failed);
                    }
                    applied => applied?,
                }
            }
            self.memory.applied = version.clone();
        }
        let hosts: Json = picked.iter().map(|node| label(node, HOSTNAME)).collect();
        if self.status["applying"] != hosts {
            self.status["applying"] = hosts;
            set_condition(&mut self.status, "Complete", false, "SyncJob", "");
        }
        Ok(Step::Done)
    }
}
