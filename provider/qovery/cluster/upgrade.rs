//! `kubernetesVersion`. Qovery takes no version: each call goes one step, to the next that it offers.

use super::access;
use super::calls::Calls;
use super::inputs::{Cluster, ClusterDesiredState, ClusterKubernetesMode};
use crate::json::text;
use crate::operation::{During, Error, Operation, Result};
use crate::qovery::client::{Action, Status};
use crate::readiness::{
    LONGEST_LOOK_UP, Preflight, Upgrade, Version, show_path, unless_unreadable,
};
use crate::resource::{Findings, Moment};

const TIME_PER_STEP: std::time::Duration = std::time::Duration::from_secs(2 * 3600);

pub fn check(cluster: &Cluster, findings: &mut Findings) {
    if cluster.kubernetes_version.is_some()
        && cluster.kubernetes_mode != ClusterKubernetesMode::Managed
    {
        findings
            .fail("kubernetesVersion", "is for MANAGED clusters only, as Qovery upgrades no other")
            .given(&["kubernetesMode"]);
    }
}

/// The input as a refresh shows it: what was `asked`, unless the cluster is behind that.
pub fn seen(asked: Option<&str>, running: &str) -> Option<String> {
    let is_met = Version::parse(running)
        .zip(Version::parse(asked?))
        .is_some_and(|(a, b)| a.minor >= b.minor);
    Some(if is_met { asked? } else { running }.to_owned())
}

pub async fn preflight(calls: &Calls<'_>, wanted: &Cluster, moment: Moment) -> Result<()> {
    let (cx, target) = (calls.cx, wanted.kubernetes_version.as_deref().and_then(Version::parse));
    let Some((preflight, target)) = Preflight::at(&wanted.preflight, moment).zip(target) else {
        return Ok(());
    };
    let op = &cx.limited_to(LONGEST_LOOK_UP);
    let looked_up = async { Ok((running(op, calls).await?, calls.next_version(op).await?)) };
    let looked_up = unless_unreadable(cx, "the version that Qovery offers", looked_up.await)?;
    let Some((running, next)) = looked_up.filter(|(running, _)| running.minor < target.minor)
    else {
        return Ok(());
    };
    next_step(wanted, running, next.as_deref(), target, wanted.stepwise == Some(true))?;
    if let Some(next) = next.filter(|_| target.skips_from(running)) {
        cx.warn(format!(
            "Preflight: unchecked: the steps after {next}: Qovery tells only the next."
        ));
    }
    show_path(cx, &Vec::from_iter((running.minor..=target.minor).map(|it| format!("1.{it}"))));
    preflight
        .check(cx, "the cluster", access::client(calls), &Upgrade::managed(running, target))
        .await
}

/// Upgrades a settled cluster until it has the wanted version. Nothing runs on a new one yet, so
/// that takes any number of steps.
pub async fn run(calls: &Calls<'_>, wanted: &Cluster, is_new: bool) -> Result<()> {
    let Some(target) = wanted.kubernetes_version.as_deref().and_then(Version::parse) else {
        return Ok(());
    };
    let (cx, mut before) = (calls.cx, None);
    loop {
        let running = running(cx, calls).await?;
        if running.minor >= target.minor {
            return Ok(());
        }
        if before.is_some_and(|before| running <= before) {
            return Err(Error::new(format!(
                "the upgrade has ended, but the cluster still runs {running}"
            ))
            .with_hint("Run `pulumi up` to try again."));
        }
        let offered = calls.next_version(cx).await?;
        let step = next_step(
            wanted,
            running,
            offered.as_deref(),
            target,
            is_new || wanted.stepwise == Some(true),
        )?;
        if let Some(preflight) =
            Preflight::between_steps(&wanted.preflight).filter(|_| before.is_some())
        {
            let (name, upgrade) =
                (format!("the cluster on {running}"), Upgrade::managed(running, step));
            preflight.check(cx, &name, access::client(calls), &upgrade).await?;
        }
        // Qovery may have taken this very step by itself while we waited for our turn.
        let choose = |now: &Status| (now.next_version == offered).then_some(Action::Upgrade);
        calls.watch()?.run(cx, choose).await.during(format!("upgrading to {step}"))?;
        before = Some(running);
        cx.extend_default(TIME_PER_STEP);
    }
}

async fn running(op: &Operation, calls: &Calls<'_>) -> Result<Version> {
    let cluster =
        calls.clusters.find(op, calls.id).await?.ok_or_else(|| Error::vanished("the cluster"))?;
    Version::parse(text(&cluster["version"]))
        .ok_or_else(|| Error::new("Qovery does not say which version it runs"))
}

/// The version that Qovery's next upgrade brings, if that is a step towards `target`.
fn next_step(
    wanted: &Cluster,
    running: Version,
    offered: Option<&str>,
    target: Version,
    is_stepwise: bool,
) -> Result<Version> {
    if wanted.state != ClusterDesiredState::Deployed {
        return Err(Error::new(format!(
            "the cluster runs {running}, and only a deployed one can be upgraded"
        ))
        .with_hint("Set `state: DEPLOYED`."));
    }
    match offered.and_then(Version::parse) {
        None => Err(Error::new(format!("Kubernetes {target} is not on offer"))
            .with_hint(format!("The cluster runs {running}, and Qovery offers it no upgrade."))),
        Some(next) if next.minor < target.minor && !is_stepwise => Err(Error::new(format!(
            "the cluster runs {running}, so {target} would skip a minor version"
        ))
        .with_hint(format!("Qovery offers {next}. Go there first, or set `stepwise: true`."))),
        Some(next) => Ok(next),
    }
}
