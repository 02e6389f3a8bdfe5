//! Lets the upgrades under way end, and starts no more, before a write that would cut them short.

use serde_json::{Value as Json, json};
use tokio::time::Instant;

use super::job::{Job, nodes_of};
use super::progress::{Activity, SILENCE};
use super::snapshot::{Site, Snapshot};
use crate::json::{items, text};
use crate::kubernetes::uid;
use crate::net::{Progress, wait};
use crate::operation::Result;

/// A reboot costs a Job one pod. One that has lost more is taken for broken, and is waited for
/// only while a pod of it runs.
const FAILURES_BY_REBOOT: u64 = 1;

/// Whether a node is being upgraded, or the controller is about to go on to the next.
pub fn is_under_way(plan: &Json, jobs: &[Json]) -> bool {
    let applying = items(&plan["status"]["applying"]);
    jobs.iter().map(Job).any(|job| match job.is_complete() {
        true => {
            job.hash() == text(&plan["status"]["latestHash"])
                && applying.contains(&job.node().into())
        }
        false => !job.is_finished(),
    })
}

/// With a concurrency of 0 the controller picks no further node, and leaves running Jobs alone.
pub async fn set_concurrency(site: Site<'_>, plan: &Json, concurrency: &Json) -> Result<Json> {
    let patch = json!({ "metadata": { "uid": uid(plan) }, "spec": { "concurrency": concurrency } });
    site.client.merge_patch(site.op, site.address, &patch).await
}

/// Pauses `plan`, and returns it once no Job of it is at work. `then` completes "before the Plan…".
pub async fn pause(site: Site<'_>, plan: &Json, then: &str) -> Result<Json> {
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
            false => Progress::Done(seen.plan),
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
