//! Judges how far a rollout has come.
//!
//! `Complete` is never trusted: it outlives a change, and turns true when no node can be picked.
//! A rollout is over when the status is this spec's, and every selected node carries its hash.

use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::Instant;

use super::digest::expected_version;
use crate::json::{items, text};
use crate::kubernetes::{is_terminating, uid};
use crate::net::Progress;
use crate::operation::Error;

/// A running controller reacts within this time, even if it has just been restarted.
pub const SILENCE: Duration = Duration::from_secs(60);
/// Where a status cannot be proved to be new, it is believed once it has stood for this long.
const SETTLING: Duration = Duration::from_secs(10);
/// Polls come more often than this, so a longer gap was an outage.
const LONGEST_GAP: Duration = Duration::from_secs(15);
pub const INSTALL_HINT: &str = "Install system-upgrade-controller or see why it is not running, then \
    run `pulumi up` again. It watches only its own namespace, usually `system-upgrade`.";

/// One look at the cluster.
pub struct Snapshot {
    pub plan: Json,
    pub expected_hash: Option<String>,
    /// Those that the Plan selects.
    pub nodes: Vec<Json>,
    /// Those for the hash in the Plan's status.
    pub jobs: Vec<Json>,
    pub events: Vec<Json>,
}

pub struct Judge {
    /// The status from before our write.
    before: Json,
    is_rewritten: bool,
    /// Since when the status has been seen without a break, and as what.
    standing: (Instant, Json),
    last_look: Instant,
}

/// The label in which a node or Job holds a Plan's hash.
pub fn progress_label(plan: &str) -> String {
    format!("plan.upgrade.cattle.io/{plan}")
}

/// The condition that says why a Job has failed, if it has.
pub fn failure_of(job: &Json) -> Option<&Json> {
    Some(condition(&job["status"], "Failed")).filter(|failed| failed["status"] == "True")
}

fn condition<'a>(status: &'a Json, name: &str) -> &'a Json {
    items(&status["conditions"]).iter().find(|each| each["type"] == name).unwrap_or(&Json::Null)
}

impl Judge {
    pub fn new(plan: &Json, is_rewritten: bool) -> Self {
        let (before, now) = (plan["status"].clone(), Instant::now());
        Self { standing: (now, before.clone()), before, is_rewritten, last_look: now }
    }

    /// When it is done, gives the number of nodes.
    pub fn verdict(&mut self, seen: &Snapshot) -> Progress<usize> {
        let status = &seen.plan["status"];
        if self.standing.1 != *status || self.last_look.elapsed() > LONGEST_GAP {
            self.standing = (Instant::now(), status.clone());
        }
        self.last_look = Instant::now();
        let stood_for = self.standing.0.elapsed();

        if let Some(objection) = objection(status) {
            let said = format!("the controller refuses the Plan: {}", text(&objection["message"]));
            let is_new = condition(&self.before, text(&objection["type"])) != objection;
            return match is_new || stood_for > SETTLING {
                true => Progress::Failed(
                    Error::new(said).with_hint("Mend that and run `pulumi up` again."),
                ),
                false => Progress::Waiting(said),
            };
        }
        if !is_current(seen) {
            return unanswered(seen, stood_for);
        }
        let is_provable = seen.expected_hash.is_some() && !is_on_a_channel(&seen.plan);
        let is_unchanged = status["latestHash"] == self.before["latestHash"];
        if !is_provable && is_unchanged && self.is_rewritten && stood_for < SETTLING {
            return Progress::Waiting("giving the controller time to see the change".to_owned());
        }
        count_nodes(seen)
    }
}

fn is_on_a_channel(plan: &Json) -> bool {
    text(&plan["spec"]["version"]).is_empty()
}

/// Whether the Plan is on a channel, and its status is empty or left over from a fixed version.
pub fn awaits_channel(plan: &Json) -> bool {
    let status = &plan["status"];
    let is_left_over = condition(status, "LatestResolved")["reason"] == "Version";
    is_on_a_channel(plan) && (is_left_over || text(&status["latestHash"]).is_empty())
}

/// The condition, if any, with which the controller refuses to work on the Plan.
fn objection(status: &Json) -> Option<&Json> {
    items(&status["conditions"]).iter().filter(|each| each["status"] == "False").find(|each| {
        matches!(text(&each["type"]), "Validated" | "LatestResolved")
            || matches!(text(&each["reason"]), "SelectNodesFailed" | "ValidationFailed")
    })
}

fn is_current(Snapshot { plan, expected_hash, .. }: &Snapshot) -> bool {
    let (status, hash) = (&plan["status"], text(&plan["status"]["latestHash"]));
    !hash.is_empty()
        && !awaits_channel(plan)
        && status["latestVersion"] == expected_version(plan)
        && expected_hash.as_ref().is_none_or(|expected| expected == hash)
}

/// The verdict while the status is missing, or is that of an earlier spec.
fn unanswered(Snapshot { plan, events, .. }: &Snapshot, stood_for: Duration) -> Progress<usize> {
    // A failure from before the last resolved version was another channel's.
    let resolved =
        Some(condition(&plan["status"], "LatestResolved")).filter(|it| it["status"] == "True");
    let resolved_at = resolved.map_or("", |resolved| text(&resolved["lastUpdateTime"]));
    let is_about_channel = |event: &&Json| {
        let at = event["lastTimestamp"].as_str();
        event["reason"] == "ResolveFailed"
            && event["involvedObject"]["uid"] == uid(plan)
            && at.unwrap_or(text(&event["metadata"]["creationTimestamp"])) >= resolved_at
    };
    let (said, hint) = match events.iter().rfind(is_about_channel) {
        Some(event) => (
            format!("the controller cannot resolve the channel: {}", text(&event["message"])),
            "Check `spec.channel`, and that the cluster can reach it.",
        ),
        None if is_on_a_channel(plan) && !plan["status"].is_null() => {
            return Progress::Waiting("the controller has yet to poll the channel".to_owned());
        }
        None => {
            let namespace = text(&plan["metadata"]["namespace"]);
            let said =
                format!("no system-upgrade-controller in the namespace {namespace} has answered");
            (said, INSTALL_HINT)
        }
    };
    match stood_for > SILENCE {
        true => Progress::Failed(Error::new(said).with_hint(hint)),
        false => Progress::Waiting(said),
    }
}

fn count_nodes(Snapshot { plan, nodes, jobs, .. }: &Snapshot) -> Progress<usize> {
    let (status, label) = (&plan["status"], progress_label(text(&plan["metadata"]["name"])));
    let pending =
        nodes.iter().filter(|node| node["metadata"]["labels"][&label] != status["latestHash"]);
    let pending: Vec<_> = pending.map(|node| text(&node["metadata"]["name"])).collect();
    let applying: Vec<_> = items(&status["applying"]).iter().map(text).collect();
    if pending.is_empty() && applying.is_empty() {
        return Progress::Done(nodes.len());
    }

    let count = format!("{}/{} nodes", nodes.len() - pending.len(), nodes.len());
    if let Some(error) = failed_nodes(jobs, &pending) {
        return Progress::Failed(error.during(format!("stopped at {count}")));
    }
    if !pending.is_empty() && applying.is_empty() && plan["spec"]["concurrency"].as_i64() < Some(1)
    {
        return Progress::Failed(
            Error::new(format!("stopped at {count}: without `spec.concurrency` no node is picked"))
                .with_hint("Set it to 1 or more. To pause the Plan, set `wait: false`."),
        );
    }
    let complete = condition(status, "Complete");
    Progress::Waiting(match text(&complete["reason"]) {
        "Waiting" => format!("{count}, until the Plan's window opens"),
        "NotReady" => format!("{count}, {}", text(&complete["message"])),
        _ if applying.is_empty() => count,
        _ => format!("{count}, upgrading {}", applying.join(", ")),
    })
}

fn failed_nodes(jobs: &[Json], pending: &[&str]) -> Option<Error> {
    let failures = jobs.iter().filter(|job| !is_terminating(job)).filter_map(|job| {
        let (metadata, failure) = (&job["metadata"], failure_of(job)?);
        let node = text(&metadata["labels"]["upgrade.cattle.io/node"]);
        let [namespace, name] = ["namespace", "name"].map(|key| text(&metadata[key]));
        let [reason, message] = ["reason", "message"].map(|key| text(&failure[key]));
        let said = format!("the node {node} failed in the Job {name} ({reason}: {message})");
        pending.contains(&node).then(|| (said, format!("-n {namespace} job/{name}")))
    });
    let (said, jobs): (Vec<_>, Vec<_>) = failures.unzip();
    let hint = format!(
        "See why with `kubectl logs --all-containers {}`. The next `pulumi up` removes the failed \
         Job and carries on from that node.",
        jobs.first()?
    );
    Some(Error::new(said.join("; ")).with_hint(hint))
}

#[cfg(test)]
mod tests;
