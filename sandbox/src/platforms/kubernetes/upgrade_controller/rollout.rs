//! One pass of the controller over one Plan.

use std::collections::{HashMap, HashSet};

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::plan::{hash, is_open, selects, set_condition, timestamp};
use super::{ApiServer, CORE, JOBS, NODES, PLANS, Script, name_of, refused_with};
use crate::platform::Result;
use crate::platforms::json::Fields;

const HOSTNAME: &str = "kubernetes.io/hostname";

/// What the controller keeps about a Plan between passes. Times are simulated.
#[derive(Default)]
pub struct Memory {
    /// The parts that clients write, and when they last did.
    written: (Json, f64),
    polled_at: Option<f64>,
    /// When each Job started, by name.
    started: HashMap<String, f64>,
    /// The Jobs that were seen to fail since the Plan was last written.
    given_up: HashSet<String>,
}

pub struct Pass<'a> {
    pub api: &'a ApiServer,
    pub script: &'a Script,
    pub now: f64,
    /// When the next pass is needed.
    pub due: f64,
    pub plan: &'a Json,
    pub jobs: &'a [Json],
    pub memory: &'a mut Memory,
}

impl Pass<'_> {
    /// Returns when the next pass is needed.
    pub async fn run(mut self, nodes: &[Json]) -> Result<f64> {
        let metadata = &self.plan["metadata"];
        let written = json!([metadata["generation"], metadata["annotations"], metadata["labels"]]);
        if self.memory.written.0 != written {
            self.memory.written = (written, self.now);
            self.memory.given_up.clear();
        }
        if !self.has_come(self.memory.written.1 + self.script.stale_seconds) {
            return Ok(self.due);
        }

        let mut status = self.plan.get("status").cloned().unwrap_or(json!({}));
        // A new hash is saved before any node is looked at, so `Complete` can be left over.
        if self.resolve(&mut status).await? && status == self.plan["status"] {
            self.roll_out(&mut status, nodes).await?;
        }
        if status != self.plan["status"] {
            let path = format!("{PLANS}/{}/status", name_of(self.plan));
            let mut plan = self.plan.clone();
            plan["status"] = status;
            self.api.put(&path, plan).await?;
            self.due = self.now;
        }
        Ok(self.due)
    }

    fn has_come(&mut self, time: f64) -> bool {
        if self.now < time {
            self.due = self.due.min(time);
        }
        self.now >= time
    }

    /// Validates the Plan and works out its version and hash. Returns whether it can go ahead.
    async fn resolve(&mut self, status: &mut Json) -> Result<bool> {
        let spec = &self.plan["spec"];
        let secrets = match self.validate().await? {
            Ok(secrets) => secrets,
            Err(objection) => {
                set_condition(status, "Validated", false, "Error", &objection);
                return Ok(false);
            }
        };
        set_condition(status, "Validated", true, "PlanIsValid", "");

        let (version, source) = match (spec.text("version"), spec.text("channel")) {
            ("", "") => {
                set_condition(status, "LatestResolved", false, "Error", "cannot resolve version");
                return Ok(false);
            }
            ("", channel) => {
                let next_poll = self.memory.polled_at.map(|at| at + self.script.poll_seconds);
                // The status that held the last poll's hash may not have been saved.
                let has_hash = status["latestHash"].is_string();
                if let Some(time) = next_poll.filter(|time| has_hash && self.now < *time) {
                    // Only a Plan written since the last poll needs waking for the next.
                    if Some(self.memory.written.1) > self.memory.polled_at {
                        self.due = self.due.min(time);
                    }
                    return Ok(true);
                }
                let Some(version) = self.poll(channel).await? else { return Ok(false) };
                (version, "Channel")
            }
            (version, _) => (version.to_owned(), "Version"),
        };
        let version = version.replace('+', "-");
        if status["latestVersion"] != version {
            set_condition(status, "Complete", false, "Resolved", "");
        }
        set_condition(status, "LatestResolved", true, source, "");
        status["latestHash"] = hash(self.plan, &version, &secrets).into();
        status["latestVersion"] = version.into();
        Ok(true)
    }

    /// The Secrets that count towards the hash, or what is wrong with the Plan.
    async fn validate(&self) -> Result<std::result::Result<Vec<Json>, String>> {
        let (spec, mut secrets) = (&self.plan["spec"], Vec::new());
        if ["deleteLocalData", "deleteEmptydirData"].iter().all(|key| !spec["drain"][key].is_null())
        {
            return Ok(Err("drain cannot set both deleteEmptydirData and deleteLocalData".into()));
        }
        for mount in spec.items("secrets").iter().filter(|mount| mount["ignoreUpdates"] != true) {
            let name = mount.text("name");
            match self.api.get(&format!("{CORE}/secrets/{name}")).await {
                Err(error) if refused_with(&error) == Some(404) => {
                    return Ok(Err(format!("secret {name} referenced by plan does not exist")));
                }
                secret => secrets.push(secret?),
            }
        }
        Ok(Ok(secrets))
    }

    async fn poll(&mut self, channel: &str) -> Result<Option<String>> {
        let last_segment = || channel.rsplit('/').next().map(str::to_owned);
        let version = self.script.channels.get(channel).cloned().unwrap_or_else(last_segment);
        self.memory.polled_at = version.is_some().then_some(self.now);
        if version.is_none() {
            let (name, uid) = (name_of(self.plan), &self.plan["metadata"]["uid"]);
            let event = json!({
                "metadata": { "generateName": format!("{name}.") },
                "involvedObject": { "kind": "Plan", "namespace": "system-upgrade", "name": name, "uid": uid },
                "type": "Warning", "reason": "ResolveFailed", "message": format!("cannot reach {channel}"),
            });
            self.api.post(&format!("{CORE}/events"), event).await?;
        }
        Ok(version)
    }

    fn label(&self) -> String {
        format!("plan.upgrade.cattle.io/{}", name_of(self.plan))
    }

    async fn roll_out(&mut self, status: &mut Json, nodes: &[Json]) -> Result<()> {
        let (spec, label) = (&self.plan["spec"], self.label());
        let host_of = |node: &Json| node["metadata"]["labels"][HOSTNAME].clone();
        let needs_upgrade = |node: &&Json| {
            let labels = &node["metadata"]["labels"];
            selects(&spec["nodeSelector"], labels)
                && labels[HOSTNAME].is_string()
                && labels[&label] != "disabled"
                && labels[&label] != status["latestHash"]
        };
        let mut picked: Vec<_> = nodes.iter().filter(needs_upgrade).collect();
        let applying = status.items("applying");
        picked.sort_by_key(|node| !applying.contains(&host_of(node)));
        picked.truncate(spec["concurrency"].as_u64().unwrap_or(0) as usize);
        if !picked.is_empty() && applying.is_empty() && !is_open(&spec["window"]) {
            set_condition(status, "Complete", false, "Waiting", "outside the window");
            self.has_come(self.now + 60.0);
            return Ok(());
        }

        let mut failure = None;
        for node in &picked {
            failure = self.upgrade(node, status).await?.or(failure);
        }
        match failure {
            Some(message) => set_condition(status, "Complete", false, "JobFailed", &message),
            None if picked.is_empty() => set_condition(status, "Complete", true, "Complete", ""),
            None => set_condition(status, "Complete", false, "SyncJob", ""),
        }
        status["applying"] = picked.into_iter().map(host_of).collect();
        if status.items("applying").is_empty() {
            status.remove("applying");
        }
        Ok(())
    }

    /// Takes one node a step further. Returns the message for a Job that has failed.
    async fn upgrade(&mut self, node: &Json, status: &Json) -> Result<Option<String>> {
        let (spec, node) = (&self.plan["spec"], name_of(node));
        let name = job_name(name_of(self.plan), node, status.text("latestHash"));
        let job = self.jobs.iter().find(|job| name_of(job) == name);
        let has = |outcome: &str| {
            job.is_some_and(|job| {
                job["status"].items("conditions").iter().any(|it| it["type"] == outcome)
            })
        };
        if has("Failed") || (job.is_none() && self.memory.given_up.contains(&name)) {
            self.memory.given_up.insert(name.clone());
            return Ok(Some(format!("Job system-upgrade/{name} failed on Node {node}")));
        }

        let cordons = spec["cordon"] == true || spec["drain"].is_object();
        let node_path = format!("{NODES}/{node}");
        if job.is_none() {
            self.api.post(JOBS, self.job(&name, node, status)).await?;
            self.memory.started.insert(name.clone(), self.now);
            if cordons {
                self.api.patch(&node_path, json!({ "spec": { "unschedulable": true } })).await?;
            }
        }
        let ends =
            *self.memory.started.entry(name.clone()).or_insert(self.now) + self.script.job_seconds;
        if !has("Complete") {
            if !self.has_come(ends) {
                return Ok(None);
            }
            let fails = self.script.failing_nodes.iter().any(|failing| failing == node);
            self.api.patch(&format!("{JOBS}/{name}/status"), job_ending(fails)).await?;
            self.due = self.now;
            if fails {
                self.memory.given_up.insert(name);
                return Ok(None);
            }
        }

        let delay = humantime::parse_duration(spec.text("postCompleteDelay")).unwrap_or_default();
        if self.has_come(ends + delay.as_secs_f64()) {
            let mut patch = json!({ "metadata": { "labels": spec["postCompleteLabels"] } });
            patch["metadata"]["labels"][self.label()] = status["latestHash"].clone();
            if cordons {
                patch["spec"] = json!({ "unschedulable": null });
            }
            self.api.patch(&node_path, patch).await?;
            self.due = self.now;
        }
        Ok(None)
    }

    fn job(&self, name: &str, node: &str, status: &Json) -> Json {
        let container =
            json!({ "name": "upgrade", "image": self.plan["spec"]["upgrade"]["image"] });
        json!({
            "metadata": { "name": name, "labels": {
                "upgrade.cattle.io/plan": name_of(self.plan),
                "upgrade.cattle.io/node": node,
                "upgrade.cattle.io/version": status["latestVersion"],
                self.label(): status["latestHash"],
            }},
            "spec": { "template": { "spec": {
                "nodeName": node, "restartPolicy": "Never", "containers": [container],
            }}},
        })
    }
}

/// Cut to the length of a label, with a digest that keeps it unique.
fn job_name(plan: &str, node: &str, hash: &str) -> String {
    let whole = format!("apply-{plan}-on-{node}-with-{hash}");
    let digest = hex::encode(Sha256::digest(&whole));
    format!("{}-{}", format!("{whole:.57}").trim_end_matches(['-', '.']), &digest[..5])
}

/// The API server wants the condition that announces an ending beside the ending itself.
fn job_ending(fails: bool) -> Json {
    let (conditions, reason, message) = match fails {
        true => (
            ["FailureTarget", "Failed"],
            "BackoffLimitExceeded",
            "Job has reached the specified backoff limit",
        ),
        false => (
            ["SuccessCriteriaMet", "Complete"],
            "CompletionsReached",
            "Reached expected number of succeeded pods",
        ),
    };
    let conditions = conditions.map(
        |name| json!({ "type": name, "status": "True", "reason": reason, "message": message }),
    );
    let now = timestamp();
    json!({ "status": {
        "startTime": now, "completionTime": (!fails).then_some(&now), "conditions": conditions,
        (if fails { "failed" } else { "succeeded" }): 1,
    }})
}
