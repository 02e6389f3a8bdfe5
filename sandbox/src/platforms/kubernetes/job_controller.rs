//! Plays the Job controller and the garbage collector, for the Jobs of Plans alone.

use std::collections::HashSet;

use async_trait::async_trait;
use serde_json::{Value as Json, json};

use super::api_server::refused_with;
use super::control_loop::{Controller, Round};
use super::objects::{
    CORE, JOBS, PLAN_LABEL, PLANS, has_pod_ended, holds, is_terminating, name_of, owner_of,
    timestamp, uid_of,
};
use crate::platform::Result;
use crate::platforms::json::Fields;

const PODS: &str = "/api/v1/namespaces/system-upgrade/pods";
/// The simulated seconds after which a Job tries again to make a pod that was refused.
const PAUSE_AFTER_REFUSAL: f64 = 10.0;

#[derive(Default)]
pub struct JobController {
    /// The UIDs of the Jobs that have an event about a refused pod.
    warned: HashSet<String>,
}

#[async_trait]
impl Controller for JobController {
    const WATCHES: &[&str] = &[PLANS, JOBS, PODS];

    async fn reconcile(&mut self, round: &mut Round<'_>) -> Result<()> {
        // Owners are listed last, so that a new one is never taken for gone.
        let pods = round.api.list(&format!("{PODS}?labelSelector={PLAN_LABEL}")).await?;
        let jobs = round.api.list(&format!("{JOBS}?labelSelector={PLAN_LABEL}")).await?;
        let plans = if jobs.is_empty() { Vec::new() } else { round.api.list(PLANS).await? };
        let is_orphan = |object: &Json, owners: &[Json]| {
            !owner_of(object).is_empty() && owners.iter().all(|it| uid_of(it) != owner_of(object))
        };
        for pod in pods.iter().filter(|pod| is_orphan(pod, &jobs) && !is_terminating(pod)) {
            round.api.delete(&format!("{PODS}/{}", name_of(pod))).await?;
        }
        for job in &jobs {
            let path = format!("{JOBS}/{}", name_of(job));
            if is_terminating(job) {
                round.api.patch(&path, json!({ "metadata": { "finalizers": null } })).await?;
            } else if is_orphan(job, &plans) {
                round.api.delete(&format!("{path}?propagationPolicy=Background")).await?;
            } else if !holds(&job["status"], "Complete") && !holds(&job["status"], "Failed") {
                let own: Vec<_> = pods.iter().filter(|pod| owner_of(pod) == uid_of(job)).collect();
                self.advance(round, job, &own).await?;
            }
        }
        Ok(())
    }
}

impl JobController {
    async fn advance(&mut self, round: &mut Round<'_>, job: &Json, pods: &[&Json]) -> Result<()> {
        let count = |phase| pods.iter().filter(|pod| pod["status"]["phase"] == phase).count();
        let active = pods.iter().filter(|pod| !has_pod_ended(pod)).count();
        let counts = [
            ("active", active),
            ("ready", count("Running")),
            ("failed", count("Failed")),
            ("succeeded", count("Succeeded")),
        ];
        let started = job["status"]["startTime"].as_str().map_or_else(timestamp, str::to_owned);
        let mut status = counts.into_iter().collect::<Json>().with(json!({ "startTime": started }));
        if count("Succeeded") > 0 {
            let conditions = ending(["SuccessCriteriaMet", "Complete"], "CompletionsReached", "");
            status =
                status.with(json!({ "conditions": conditions, "completionTime": timestamp() }));
        } else if count("Failed") as i64 > job["spec"].number("backoffLimit") {
            let message = "Job has reached the specified backoff limit";
            status["conditions"] =
                ending(["FailureTarget", "Failed"], "BackoffLimitExceeded", message);
        } else if active == 0 && job["spec"].number("parallelism") > 0 {
            self.create_pod(round, job).await?;
        }
        if counts.iter().any(|(key, count)| job["status"].number(key) != *count as i64) {
            let patch = json!({ "metadata": { "uid": uid_of(job) }, "status": status });
            round.api.patch(&format!("{JOBS}/{}/status", name_of(job)), patch).await?;
        }
        Ok(())
    }

    async fn create_pod(&mut self, round: &mut Round<'_>, job: &Json) -> Result<()> {
        let mut pod = job["spec"]["template"].clone();
        pod["metadata"]["generateName"] = format!("{}-", name_of(job)).into();
        pod["metadata"]["ownerReferences"] = json!([{
            "apiVersion": "batch/v1", "kind": "Job", "name": name_of(job), "uid": uid_of(job),
        }]);
        match round.api.post(&format!("{CORE}/pods"), pod).await {
            Err(error) if matches!(refused_with(&error), Some(403 | 422)) => {
                round.has_come(round.now + PAUSE_AFTER_REFUSAL);
                if self.warned.insert(uid_of(job).to_owned()) {
                    let message = format!("Error creating: {error}");
                    round.warn("Job", job, "FailedCreate", &message).await?;
                }
                Ok(())
            }
            created => created.map(drop),
        }
    }
}

/// The API server wants the condition that announces an ending beside the ending itself.
fn ending(conditions: [&str; 2], reason: &str, message: &str) -> Json {
    let condition = |name| {
        json!({
            "type": name, "status": "True", "reason": reason, "message": message,
            "lastTransitionTime": timestamp(),
        })
    };
    conditions.map(condition).into_iter().collect()
}
