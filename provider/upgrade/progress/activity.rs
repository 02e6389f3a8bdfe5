//! What an unfinished Job is doing, and what the cluster's events say.

use serde_json::Value as Json;

use crate::json::{items, text};
use crate::kubernetes::uid;
use crate::operation::redact;
use crate::upgrade::job::{Job, condition};
use crate::upgrade::snapshot::Snapshot;

const LONGEST_QUOTE: usize = 500;
/// The reasons for a waiting container that more waiting is unlikely to mend.
const STUCK_REASONS: [&str; 5] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "CreateContainerConfigError",
    "CreateContainerError",
];

pub enum Activity {
    Running,
    /// A pod has failed, and the next has yet to be made.
    BetweenAttempts,
    /// Its pod waits for its node, which another upgrade holds or which is rebooting.
    Queued(String),
    /// It has never had a pod. An event may say why.
    NoPod(Option<String>),
    /// Its pod cannot start.
    Stuck(String),
}

impl Activity {
    pub fn of(job: Job<'_>, seen: &Snapshot) -> Self {
        if !job.has_had_a_pod() {
            return Self::NoPod(warnings_about(job.uid(), seen).last().map(said_by));
        }
        if job.pods("active") == 0 && job.pods("succeeded") == 0 && job.pods("failed") > 0 {
            return Self::BetweenAttempts;
        }
        let is_waiting = |pod: &&Json| {
            pod["metadata"]["ownerReferences"][0]["uid"] == job.uid()
                && pod["status"]["phase"] == "Pending"
        };
        let Some(pod) = seen.pods.iter().find(is_waiting) else { return Self::Running };
        let (status, scheduled) = (&pod["status"], condition(&pod["status"], "PodScheduled"));
        if scheduled["status"] == "False" {
            let said = said_by(scheduled);
            let passes = job.pods("failed") > 0 || said.contains("anti-affinity");
            return if passes { Self::Queued(said) } else { Self::Stuck(said) };
        }
        let containers =
            ["initContainerStatuses", "containerStatuses"].map(|key| items(&status[key]));
        let states = || containers.iter().copied().flatten().map(|it| &it["state"]);
        let is_stuck_reason = |waiting: &&Json| STUCK_REASONS.contains(&text(&waiting["reason"]));
        let has_begun =
            states().any(|it| it["running"].is_object() || it["terminated"].is_object());
        // A volume that cannot be mounted shows only in the pod's events.
        let unmounted = || warnings_about(uid(pod), seen).filter(|_| !has_begun).last();
        let cause = states().map(|it| &it["waiting"]).find(is_stuck_reason).or_else(unmounted);
        cause.map_or(Self::Running, |cause| Self::Stuck(said_by(cause)))
    }
}

/// The reason and message of an event or a condition.
pub fn said_by(source: &Json) -> String {
    let said = format!("{}: {}", text(&source["reason"]), text(&source["message"]));
    redact::quote(&said, LONGEST_QUOTE)
}

fn warnings_about<'a>(uid: &'a str, seen: &'a Snapshot) -> impl Iterator<Item = &'a Json> {
    let about = move |it: &&Json| it["type"] == "Warning" && it["involvedObject"]["uid"] == uid;
    seen.events.iter().filter(about)
}

/// The Warning events on the Plan that may be about its present spec. Failed Jobs speak for
/// themselves, and are left out.
pub fn warnings_since_write(seen: &Snapshot) -> impl Iterator<Item = &Json> {
    let entries = items(&seen.plan["metadata"]["managedFields"]).iter();
    let writes = entries.filter(|it| it["subresource"].is_null()).map(|it| text(&it["time"]));
    let resolved =
        Some(condition(seen.status(), "LatestResolved")).filter(|it| it["status"] == "True");
    // These are all whole seconds in UTC, so they sort as text.
    let since = writes.chain(resolved.map(|it| text(&it["lastUpdateTime"]))).max().unwrap_or("");
    warnings_about(uid(&seen.plan), seen).filter(move |event| {
        let at = event["lastTimestamp"].as_str();
        event["reason"] != "JobFailed"
            && at.unwrap_or(text(&event["metadata"]["creationTimestamp"])) >= since
    })
}
