//! How a rollout stands, by one look.
//!
//! `Complete` is never trusted: it outlives a change, and turns true when no node can be picked.
//! A rollout is over when the status is this spec's, every selected node carries its hash and is Ready, and no
//! Job of any hash is unfinished.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::Value as Json;

use super::activity::{Activity, said_by, warnings_since_write};
use super::{INSTALL_HINT, SETTLING, SILENCE};
use crate::json::{items, text};
use crate::kubernetes::Node;
use crate::operation::Error;
use crate::upgrade::check::delay_of;
use crate::upgrade::digest::Expected;
use crate::upgrade::job::{Job, condition, label, name_of};
use crate::upgrade::preview::{RENAME_HINT, misnamed};
use crate::upgrade::snapshot::{HOSTNAME, Snapshot};

/// After errors, the controller pauses for up to 2 minutes before it tries a Plan again.
const BACK_OFF: Duration = Duration::from_secs(150);
/// A registry can fail for a while, and the kubelet's own pause grows to this length.
const POD_START: Duration = Duration::from_secs(300);
/// The controller polls a channel every 15 minutes.
const CHANNEL_POLL: Duration = Duration::from_secs(20 * 60);
/// A machine may have to reboot.
const NODE_START: Duration = Duration::from_secs(15 * 60);
const MEND_HINT: &str = "Mend that and run `pulumi up` again.";

pub enum Standing {
    Done,
    Working(String),
    Stalled(Stall),
    Failed(Error),
}

/// Nothing moves. That is usual for a moment, and a failure if it lasts.
pub struct Stall {
    pub cause: String,
    pub hint: String,
    pub patience: Duration,
    /// What to show at first, where the cause is only a suspicion.
    pub meanwhile: Option<String>,
    /// Whether it is known to last until somebody acts.
    pub needs_repair: bool,
}

impl Stall {
    fn new(cause: String, hint: impl Into<String>, patience: Duration) -> Self {
        Self { cause, hint: hint.into(), patience, meanwhile: None, needs_repair: false }
    }

    /// A stall that the controller reports. It is tolerated briefly, because the report may be
    /// stale or the same run may be about to mend its cause.
    fn refusal(cause: String, hint: &str) -> Self {
        Self { needs_repair: true, ..Self::new(cause, hint, SETTLING) }
    }

    pub fn refused_by_controller(source: &Json) -> Self {
        Self::refusal(format!("the controller refuses the Plan ({})", said_by(source)), MEND_HINT)
    }

    fn showing(self, meanwhile: impl Into<String>) -> Self {
        Self { meanwhile: Some(meanwhile.into()), ..self }
    }
}

/// The condition, if any, with which the controller refuses to work on the Plan.
fn objection(status: &Json) -> Option<&Json> {
    items(&status["conditions"]).iter().filter(|each| each["status"] == "False").find(|each| {
        matches!(text(&each["type"]), "Validated" | "LatestResolved")
            || matches!(text(&each["reason"]), "SelectNodesFailed" | "ValidationFailed")
    })
}

impl Standing {
    pub fn of(seen: &Snapshot) -> Self {
        if let Expected::MissingSecret(name) = &seen.expected {
            let cause = format!("the Plan's Secret {name} does not exist");
            let hint = "Create it. If this program does, add it to `dependsOn`.";
            return Self::Stalled(Stall::refusal(cause, hint));
        }
        if let Some(objection) = objection(seen.status()) {
            return Self::Stalled(Stall::refused_by_controller(objection));
        }
        if !seen.is_current() {
            return Self::Stalled(unanswered(seen));
        }

        let pending: BTreeSet<_> = seen.pending_nodes().map(name_of).collect();
        let selected: BTreeSet<_> = seen.nodes.iter().map(name_of).collect();
        // An upgrade can take its own node out of the selector.
        let is_open = |job: &Job| pending.contains(job.node()) || !selected.contains(job.node());
        let open_jobs = seen.current_jobs().filter(|job| !job.is_complete()).filter(is_open);
        let open: BTreeSet<_> = open_jobs.clone().map(Job::node).chain(pending.clone()).collect();
        let all: BTreeSet<_> = seen.current_jobs().map(Job::node).chain(selected.clone()).collect();
        let count = format!("{}/{} nodes", all.len() - open.len(), all.len());

        if let Some(error) = failed_nodes(open_jobs) {
            return Self::Failed(error.during(format!("stopped at {count}")));
        }
        if seen.unfinished_jobs().next().is_some() {
            return with_jobs(seen, &count);
        }
        if pending.is_empty() && seen.applying().next().is_none() {
            return unready_nodes(seen, &count).map_or(Self::Done, Self::Stalled);
        }
        without_jobs(seen, &count)
    }
}

/// A node can pass its Job and then not come back, as after a reboot into a broken image.
fn unready_nodes(seen: &Snapshot, count: &str) -> Option<Stall> {
    let down = seen.nodes.iter().map(Node::of).filter(|node| node.is_ready == Some(false));
    let names: Vec<_> = down.map(|node| node.name).collect();
    let hint = format!("See why with `kubectl describe node {}`.", names.first()?);
    let cause = format!("{count} upgraded, but NotReady: {}", names.join(", "));
    Some(Stall::new(cause, hint, NODE_START))
}

/// The status is missing, or is that of an earlier spec.
fn unanswered(seen: &Snapshot) -> Stall {
    match warnings_since_write(seen).last() {
        Some(event) if event["reason"] == "ResolveFailed" => {
            let cause = format!("the controller cannot resolve the channel ({})", said_by(event));
            Stall::new(cause, "Check `spec.channel`, and that the cluster can reach it.", SILENCE)
        }
        Some(event) => Stall::refused_by_controller(event),
        None if seen.is_on_a_channel() && !seen.status().is_null() => {
            let cause = "the controller has yet to poll the channel".to_owned();
            Stall::new(cause, INSTALL_HINT, CHANNEL_POLL)
        }
        None => {
            let namespace = text(&seen.plan["metadata"]["namespace"]);
            let cause =
                format!("no system-upgrade-controller in the namespace {namespace} has answered");
            Stall::new(cause, INSTALL_HINT, SILENCE)
                .showing("the controller has yet to see the Plan")
        }
    }
}

fn with_jobs(seen: &Snapshot, count: &str) -> Standing {
    let (mut notes, mut stall, mut is_moving) = (Vec::new(), None, false);
    for job in seen.unfinished_jobs() {
        let mut details = Vec::new();
        if job.hash() != seen.hash() {
            details.push("an earlier Job".to_owned());
        }
        match job.pods("failed") {
            0 => {}
            1 => details.push("1 failed attempt".to_owned()),
            failed => details.push(format!("{failed} failed attempts")),
        }
        let (node, address) = (job.node(), job.address());
        let describe = format!("-n {} job/{}", address.namespace.unwrap_or_default(), address.name);
        let stalled = |what: &str, patience| {
            let cause = format!("stopped at {count}: the Job for {node} {what}");
            Some(Stall::new(
                cause,
                format!("See why with `kubectl describe {describe}`."),
                patience,
            ))
        };
        match Activity::of(job, seen) {
            Activity::Running | Activity::BetweenAttempts => is_moving = true,
            Activity::Queued(why) => {
                is_moving = true;
                details.push(why);
            }
            Activity::NoPod(None) => {
                let meanwhile = format!("{count}, starting on {node}");
                stall = stall.or(stalled("gets no pod", BACK_OFF).map(|it| it.showing(meanwhile)));
            }
            Activity::NoPod(Some(why)) => {
                stall = stalled(&format!("gets no pod ({why})"), BACK_OFF);
                details.push(why);
            }
            Activity::Stuck(why) => {
                stall = stalled(&format!("has a pod that cannot start ({why})"), POD_START);
                details.push(why);
            }
        }
        notes.push(match details.is_empty() {
            true => node.to_owned(),
            false => format!("{node} ({})", details.join("; ")),
        });
    }
    match stall.filter(|_| !is_moving) {
        Some(stall) => Standing::Stalled(stall),
        None => Standing::Working(format!("{count}, upgrading {}", notes.join(", "))),
    }
}

/// Nodes are left, and no Job is at work.
fn without_jobs(seen: &Snapshot, count: &str) -> Standing {
    let (spec, complete) = (&seen.plan["spec"], condition(seen.status(), "Complete"));
    let stopped = |cause: &str| format!("stopped at {count}: {cause}");
    if seen.applying().next().is_none() {
        if spec["concurrency"].as_i64() < Some(1) {
            let error = Error::new(stopped("without `spec.concurrency` no node is picked"));
            let hint = "Set it to 1 or more. To pause the Plan, set `wait: false`.";
            return Standing::Failed(error.with_hint(hint));
        }
        if spec["window"].is_object() && items(&spec["window"]["days"]).is_empty() {
            let error = Error::new(stopped("a window without days never opens"));
            return Standing::Failed(error.with_hint("Set `spec.window.days`."));
        }
        if spec["window"].is_object() && complete["reason"] == "Waiting" {
            return Standing::Working(format!("{count}, until the Plan's window opens"));
        }
    }

    let has_turn = |host: &str| seen.applying().any(|applying| applying == host);
    let namespace = text(&seen.plan["metadata"]["namespace"]);
    let log =
        format!("See why with `kubectl logs -n {namespace} deployment/system-upgrade-controller`.");
    let mut on_turn = seen.pending_nodes().filter(|node| has_turn(label(node, HOSTNAME)));
    let ended = seen.current_jobs().find(|job| job.is_complete() && has_turn(job.node()));
    Standing::Stalled(if let Some(node) = ended.map(Job::node) {
        let delay = delay_of(text(&spec["postCompleteDelay"]));
        let cause = stopped(&format!("the controller does not record that {node} is done"));
        Stall::new(cause, log, delay.saturating_add(BACK_OFF))
            .showing(format!("{count}, finishing {node}"))
    } else if let Some(fault) = on_turn.find_map(misnamed) {
        Stall::refusal(stopped(&fault), RENAME_HINT)
    } else if let Some(event) = warnings_since_write(seen).last() {
        // The event's cause may have been mended since, for instance by a new label on a node.
        Stall::new(
            stopped(&format!("the controller starts no Job ({})", said_by(event))),
            MEND_HINT,
            SILENCE,
        )
    } else if complete["reason"] == "JobFailed" {
        let cause =
            stopped(&format!("a failed Job has not been started again ({})", said_by(complete)));
        Stall { needs_repair: true, ..Stall::new(cause, log, BACK_OFF).showing(count) }
    } else {
        let cause = "the controller starts no Job, so it is not running or its Job is invalid";
        Stall::new(stopped(cause), log, BACK_OFF).showing(count)
    })
}

fn failed_nodes<'a>(jobs: impl Iterator<Item = Job<'a>>) -> Option<Error> {
    let failures = jobs.filter_map(|job| {
        let (node, name, why) = (job.node(), job.name(), said_by(job.failure()?));
        let said = format!("the node {node} failed in the Job {name} ({why})");
        Some((said, format!("-n {} job/{name}", job.address().namespace?)))
    });
    let (said, jobs): (Vec<_>, Vec<_>) = failures.unzip();
    let hint = format!(
        "See why with `kubectl logs --all-containers {}`. The next `pulumi up` removes the failed \
         Job and carries on from that node.",
        jobs.first()?
    );
    Some(Error::new(said.join("; ")).with_hint(hint))
}
