//! Lets the upgrades under way end, and starts no more, before a write that would cut them short.

use std::time::Duration;

use serde_json::{Value as Json, json};
use tokio::time::Instant;

use super::edit::Edit;
use super::job::{Job, nodes_of};
use super::preview::interruption;
use super::progress::{Activity, SILENCE};
use super::snapshot::{Site, Snapshot};
use crate::kubernetes::uid;
use crate::net::{Progress, wait};
use crate::operation::Result;

/// A reboot makes one pod of a Job fail. A Job with more failures is taken for broken, and is
/// waited for only while it has a running pod.
const FAILURES_BY_REBOOT: u64 = 1;
/// How long an interrupted delete may take to undo its pause.
const UNDOING: Duration = Duration::from_secs(4);

/// Waits for the Jobs that `edit` would cut short. Returns the Plan and its Jobs as they then are.
pub async fn pause_for_edit(
    site: Site<'_>,
    plan: &Json,
    edit: &Edit,
    waits: bool,
) -> Result<Snapshot> {
    let seen = site.snapshot_of_jobs(plan).await?;
    if !waits {
        // Without the right to list nodes, the update goes on and only this warning is lost.
        let disturbed = edit.disturbed(site, &seen.jobs).await.unwrap_or_default();
        if !disturbed.is_empty() {
            site.op.warn(interruption(&disturbed, false));
        }
    } else if is_under_way(&seen)
        && (edit.disturbs_every_job() || !edit.disturbed(site, &seen.jobs).await?.is_empty())
    {
        return pause(site, plan, "is changed").await;
    }
    Ok(seen)
}

/// Lets the Jobs of `plan` end. It owns them, so its deletion would kill their pods.
pub async fn pause_for_delete(site: Site<'_>, plan: &Json) -> Result<()> {
    let mut seen = site.snapshot_of_jobs(plan).await?;
    if is_under_way(&seen) {
        let paused = pause(site, plan, "is deleted").await;
        // State does not record a failed delete, so no later `up` would undo the pause.
        if paused.is_err() {
            let undoing = Site { op: &site.op.grace(UNDOING), ..site };
            if set_concurrency(undoing, plan, &plan["spec"]["concurrency"]).await.is_err() {
                site.op.warn("the Plan may be left paused. `pulumi up --refresh` lets it go on");
            }
        }
        seen = paused?;
    }
    let is_done = |host: &str| seen.current_jobs().any(|it| it.node() == host && it.is_complete());
    let midway = seen.applying().filter(|host| !is_done(host)).collect::<Vec<_>>().join(", ");
    if !midway.is_empty() {
        site.op.warn(format!(
            "the upgrade of {midway} is unfinished, and may need `kubectl uncordon`"
        ));
    }
    Ok(())
}

/// Whether a node is being upgraded, or the controller is about to go on to the next.
fn is_under_way(seen: &Snapshot) -> bool {
    seen.unfinished_jobs().next().is_some() || awaits_controller(seen)
}

/// With a concurrency of 0 the controller picks no further node, and leaves running Jobs alone.
pub async fn set_concurrency(site: Site<'_>, plan: &Json, concurrency: &Json) -> Result<Json> {
    let patch = json!({ "metadata": { "uid": uid(plan) }, "spec": { "concurrency": concurrency } });
    site.client.merge_patch(site.op, site.address, &patch).await
}

/// Pauses `plan`, and returns once no Job of it is at work. `then` completes "before the Plan…".
async fn pause(site: Site<'_>, plan: &Json, then: &str) -> Result<Snapshot> {
    set_concurrency(site, plan, &0.into()).await?;
    let observe = || async {
        let (plan, jobs) = (site.refetch(plan).await?, site.jobs().await?);
        let mut seen = Snapshot { plan, jobs, ..Snapshot::default() };
        if seen.unfinished_jobs().any(|job| job.pods("ready") == 0) {
            site.explain(&mut seen).await;
        }
        Ok(seen)
    };
    let mut last_at_work = Instant::now();
    let judge = |seen: Snapshot| {
        let at_work = nodes_of(seen.unfinished_jobs().filter(|job| is_at_work(*job, &seen)));
        if !at_work.is_empty() {
            last_at_work = Instant::now();
            return Progress::Waiting(format!("{at_work} must end before the Plan {then}"));
        }
        match awaits_controller(&seen) && last_at_work.elapsed() < SILENCE {
            true => Progress::Waiting("the controller has yet to catch up".to_owned()),
            false => Progress::Done(seen),
        }
    };
    wait(site.op, "the upgrades under way", observe, judge).await
}

fn is_at_work(job: Job<'_>, seen: &Snapshot) -> bool {
    match Activity::of(job, seen) {
        Activity::Running | Activity::Queued(_) => true,
        Activity::BetweenAttempts => job.pods("failed") <= FAILURES_BY_REBOOT,
        Activity::NoPod(_) | Activity::Stuck(_) => false,
    }
}

/// Whether a new Job is about to get its pod, or a complete one's node has yet to be uncordoned.
fn awaits_controller(seen: &Snapshot) -> bool {
    seen.current_jobs().filter(|job| seen.applying().any(|host| host == job.node())).any(|job| {
        job.is_complete()
            || (!job.is_finished() && matches!(Activity::of(job, seen), Activity::NoPod(None)))
    })
}
