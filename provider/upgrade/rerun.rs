//! Makes the controller run nodes that it would leave alone: those that have failed, and those
//! that it would wrongly take for done.

use serde_json::{Value as Json, json};

use super::digest::{Expected, expected_hash};
use super::edit::Edit;
use super::job::{Job, label, name_of, progress_label};
use super::progress::warnings_since_write;
use super::snapshot::{Site, Snapshot};
use crate::json::text;
use crate::kubernetes::Node;
use crate::kubernetes::uid;
use crate::operation::{During, Result};

/// The controller looks at a failed node again only when its Plan is written. It copies no key
/// with `cattle.io/` into its pods, so this one disturbs no running Job.
pub const RETRY_ANNOTATION: &str = "pulumi-flotilla.cattle.io/retried-at";

/// The hash that a Plan will have after an edit.
enum NextHash {
    Known(String),
    Any,
}

impl NextHash {
    async fn of(site: Site<'_>, before: &Snapshot, edit: &Edit) -> Result<Self> {
        let mut next = edit.to.clone();
        next["metadata"]["namespace"] = json!(site.address.namespace);
        next["status"] = before.status().clone();
        let is_on_a_new_channel =
            text(&next["spec"]["version"]).is_empty() && edit.changes_any(&["version", "channel"]);
        Ok(match expected_hash(site.op, site.client, &next).await? {
            Expected::Hash(hash) if !is_on_a_new_channel => Self::Known(hash),
            _ if edit.may_rehash() => Self::Any,
            _ => Self::Known(before.hash().to_owned()),
        })
    }

    fn may_be(&self, hash: &str) -> bool {
        match self {
            Self::Known(next) => next == hash,
            Self::Any => !["", "disabled"].contains(&hash),
        }
    }
}

/// Removes what would make a node count as done after `edit` although it is not, which happens on
/// going back to an earlier hash. `before` holds the Plan and its Jobs.
pub async fn forget_earlier_runs(site: Site<'_>, before: &Snapshot, edit: &Edit) -> Result<()> {
    if before.jobs().next().is_none() && before.applying().next().is_none() {
        return Ok(());
    }
    let (next, key) = (NextHash::of(site, before, edit).await?, progress_label(&site.address.name));
    let mut mislabelled = Vec::new();
    if before.applying().next().is_some() || before.unfinished_jobs().next().is_some() {
        mislabelled = match site.client.list(site.op, &Node::kind(), None, &key).await {
            Err(error) if error.status() == Some(403) => Vec::new(),
            labelled => labelled?,
        };
        mislabelled.retain(|node| {
            next.may_be(label(node, &key)) && has_left(name_of(node), label(node, &key), before)
        });
    }

    // The controller names a Job after the hash, and takes a finished one for the new run.
    for job in before.jobs().filter(|job| job.is_finished() && next.may_be(job.hash())) {
        if job.hash() != before.hash() || mislabelled.iter().any(|it| name_of(it) == job.node()) {
            delete(site, job).await?;
        }
    }
    for node in &mislabelled {
        let name = name_of(node);
        let patch = json!({ "metadata": { "uid": uid(node), "labels": { &key: null } } });
        let patched = site.client.merge_patch(site.op, &Node::kind().at("", name), &patch).await;
        let unfinished =
            format!("marking {name}, which an unfinished upgrade has touched, as not done");
        patched.during(unfinished).map_err(|error| match error.status() {
            Some(403) => error.with_hint(format!("Run `kubectl label node {name} {key}-`.")),
            _ => error,
        })?;
    }
    Ok(())
}

/// Whether a pod of another hash has started on a node since it got the label `hash`.
fn has_left(node: &str, hash: &str, seen: &Snapshot) -> bool {
    let is_other = |job: &Job| job.node() == node && job.hash() != hash;
    let own_turn = seen.hash() != hash && seen.applying().any(|host| host == node);
    // The controller still counts a failed node as being upgraded after its Job has expired.
    let has_tried = seen.current_jobs().find(is_other).is_none_or(Job::has_had_a_pod);
    (own_turn && has_tried) || seen.unfinished_jobs().filter(is_other).any(Job::has_had_a_pod)
}

/// Removes the failed Jobs of `plan`, and has the controller start them again.
pub async fn retry_failed_nodes(site: Site<'_>, plan: &Json, is_resumed: bool) -> Result<()> {
    let mut seen = site.snapshot_of_jobs(plan).await?;
    let hash = match expected_hash(site.op, site.client, plan).await? {
        Expected::Hash(hash) => hash,
        _ => seen.hash().to_owned(),
    };
    let has_job = |host: &str| seen.current_jobs().any(|job| job.node() == host);
    let mut needs_write = hash == seen.hash() && !seen.applying().all(has_job);
    for job in seen.jobs().filter(|job| job.hash() == hash && job.failure().is_some()) {
        delete(site, job).await?;
        needs_write = true;
    }
    // After an error the controller waits for up to 2 minutes, and its events are out of date.
    if is_resumed && !needs_write && seen.unfinished_jobs().next().is_none() {
        site.explain(&mut seen).await;
        needs_write = warnings_since_write(&seen).next().is_some();
    }
    if needs_write {
        let annotations = json!({ RETRY_ANNOTATION: jiff::Timestamp::now().to_string() });
        let patch = json!({ "metadata": { "uid": uid(plan), "annotations": annotations } });
        site.client.merge_patch(site.op, site.address, &patch).await?;
    }
    Ok(())
}

async fn delete(site: Site<'_>, job: Job<'_>) -> Result<()> {
    let deleted = site.client.delete(site.op, &job.address(), job.uid()).await;
    deleted.map(drop).during(format!("removing the finished Job {}", job.name()))
}
