//! Upgrades take two calls: a PATCH says what is wanted, and `/upgrade` sets it going.
//!
//! Each step is decided from the live record alone, so any run can finish what another began.

use serde_json::Value as Json;

use super::{OksCluster, SINGLE_MASTER};
use crate::json::{self, text};
use crate::net::write_once;
use crate::operation::{Error, Operation, Result};
use crate::outscale::client::when_free;
use crate::outscale::records::Records;
use crate::outscale::rules::version;
use crate::resource::{Differences, Findings};

/// The fields that only an upgrade changes.
pub const FIELDS: [&str; 2] = ["version", "control_planes"];

pub const RESIZE_MAY_UPGRADE: &str = "A new `controlPlanes` takes effect through OKS's upgrade \
    call, which Outscale describes as going to the latest Kubernetes version. It may raise the \
    cluster's version too.";

/// Warns of a lower version that [`judge`] accepts, since nothing else would show it.
pub fn warn_of_downgrade(wanted: &OksCluster, old: &OksCluster, findings: &mut Findings) {
    if version(&wanted.version) < version(&old.version) && upgrades_itself(old) {
        let reason =
            format!("is below {}, and so only a minimum: OKS downgrades no cluster", old.version);
        findings.warn("version", reason);
    }
}

/// Refuses in preview the upgrades that OKS would refuse.
pub fn judge(wanted: &OksCluster, seen: &OksCluster, differences: &mut Differences) {
    let running = &seen.version;
    match (version(&wanted.version), version(running)) {
        (Some(new), Some(old)) if new < old && upgrades_itself(seen) => {
            differences.ignore("version")
        }
        (Some(new), Some(old)) if new < old => differences.refuse(
            "version",
            format!("cannot go down: the cluster runs {running}. Set it to that or the next."),
        ),
        (Some(new), Some((major, minor)))
            if new > (major, minor.saturating_add(1)) && !wanted.is_stepwise() =>
        {
            let reason = format!(
                "can rise by one minor version at a time, and the cluster was last seen on \
                 {running}. Set `stepwise: true`, or run `pulumi refresh` if it has moved on."
            );
            differences.refuse("version", reason);
        }
        _ => {}
    }
    let has_three = seen.control_planes.as_ref().is_some_and(|plan| plan.starts_with("cp.3."));
    if has_three && wanted.control_planes.as_deref() == Some(SINGLE_MASTER) {
        differences
            .refuse("controlPlanes", "cannot shrink to one master. That takes a new cluster.");
    }
}

pub fn upgrades_itself(cluster: &OksCluster) -> bool {
    cluster.maintenance_window.is_some()
        || cluster.auto_maintenances.as_ref().is_some_and(|windows| windows.enabled()[0])
}

/// Brings `cluster`, which is at rest, to the version `step` and the wanted size.
pub async fn run(
    op: &Operation,
    clusters: &Records,
    cluster: Json,
    step: &str,
    wanted: &OksCluster,
    earlier: &[OksCluster],
) -> Result<Json> {
    let running = &*text(&cluster["version"]).to_owned();
    let is_ahead = version(running) > version(step);
    if is_ahead {
        op.warn(format!("the cluster runs {running}, which is ahead of the program's `version`"));
    }
    let new_version = if is_ahead { running } else { step };
    let new_size = wanted.control_planes.as_deref().unwrap_or(text(&cluster["control_planes"]));
    let targets = [(FIELDS[0], Json::from(new_version)), (FIELDS[1], Json::from(new_size))];
    let lagging = |cluster: &Json| {
        let has_passed = |field: &str| {
            field == FIELDS[0] && version(text(&cluster[field])) > version(new_version)
        };
        targets.iter().find(|(field, target)| cluster[field] != *target && !has_passed(field))
    };
    let needs_upgrade = lagging(&cluster).is_some();

    // What an unfinished run asked for, and the program no longer does, has to be withdrawn.
    let is_retracted = earlier.iter().skip(1).any(|attempt| {
        (&attempt.version, &attempt.control_planes) != (&wanted.version, &wanted.control_planes)
    });
    let is_resize_alone = needs_upgrade && new_version == running;
    let unrequested = targets.iter().filter(|(field, target)| {
        let expected =
            Some(&cluster[format!("expected_{field}")]).filter(|it| !text(it).is_empty());
        is_retracted || expected.unwrap_or(&cluster[field]) != target
    });
    let request = json::map(unrequested.map(|(field, to)| (*field, to.clone())));
    let cluster = clusters.patch(op, cluster, request).await?;
    if !needs_upgrade {
        return Ok(cluster);
    }

    if is_resize_alone {
        op.warn(RESIZE_MAY_UPGRADE);
    }
    let started = start(op, clusters, &cluster).await?;
    let ceiling = version(text(&targets[0].1)).max(version(&wanted.version));
    let is_beyond = |now: &Json| version(text(&now["version"])) > ceiling;
    let has_taken_effect = |now: &Json| lagging(now).is_none() || is_beyond(now);
    let cluster = clusters.ready_with(op, &started, has_taken_effect).await?;
    if is_beyond(&cluster) {
        let reached = text(&cluster["version"]);
        return Err(Error::new(format!("OKS took the cluster to {reached}, beyond its `version`"))
            .with_hint(format!("That cannot be undone. Set `version` to {reached}.")));
    }
    match lagging(&cluster) {
        Some((field, target)) => Err(Error::new(format!(
            "the cluster is ready, but its {field} is {} instead of {target}",
            cluster[field]
        ))
        .with_hint("Run `pulumi up` to try again.")),
        None => Ok(cluster),
    }
}

/// Starts an upgrade. After a lost answer it looks before it sends again, because a second call
/// could go on to the newest version.
async fn start(op: &Operation, clusters: &Records, before: &Json) -> Result<Json> {
    let id = text(&before["id"]);
    let send = || async {
        let request = clusters.oks.api.patch(&["clusters", id, "upgrade"]).repeatable(false);
        clusters.record_from(op, request).await
    };
    let find = |op: Operation| async move {
        let has_moved = clusters.moves_on(&op, before).await?;
        Ok(has_moved.then(|| before.clone()))
    };
    when_free(op, || write_once(op, send, find)).await
}
