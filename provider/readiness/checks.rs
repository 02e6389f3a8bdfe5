//! Runs every check. One that cannot be made is listed as unchecked, and never counts as fine.

use std::time::Duration;

use super::report::Report;
use super::upgrade::{Cluster, Scope, Upgrade};
use super::version::Version;
use super::{apis, drains, helm, hooks, nodes};
use crate::kubernetes::Client;
use crate::operation::{Error, Operation};

/// A cluster that has not answered by then is taken to be out of reach.
pub const FIRST_CONTACT: Duration = Duration::from_secs(8);

pub async fn check(op: &Operation, client: &Client, upgrade: &Upgrade) -> Report {
    let server_version = match client.version(&op.limited_to(FIRST_CONTACT)).await {
        Ok(version) => version,
        Err(error) => return Report::unreachable(&error),
    };
    let Some(running) = Version::parse(&server_version) else {
        return Report::unreachable(&Error::new("its version is not one of Kubernetes 1"));
    };
    let cluster = &Cluster { op, client, running };
    let target = upgrade.target.filter(|target| match upgrade.scope {
        Scope::Nodes { .. } => target.may_follow(running),
        _ => true,
    });

    let mut report = Report::of_server(server_version);
    let drained = nodes::check(cluster, target, &upgrade.scope, &mut report).await;
    let drained = drained.as_ref();
    let (budgets, bare_pods) =
        tokio::join!(drains::budgets(cluster, drained), drains::bare_pods(cluster, drained));
    report.add("disruption budgets", budgets);
    report.add("pods without a controller", bare_pods);
    if let Some(odd) = upgrade.target.filter(|it| target.is_none() && *it > running) {
        let reason =
            format!("{odd} is too far from {running} to be taken for Kubernetes's version");
        report.leave_unchecked("all but the drains", &reason);
    }
    if target.is_some() || !matches!(upgrade.scope, Scope::Nodes { .. }) {
        let (webhooks, aggregated) =
            tokio::join!(hooks::webhooks(cluster), hooks::aggregated_apis(cluster));
        report.add("admission webhooks", webhooks);
        report.add("aggregated APIs", aggregated);
    }
    if let Some(target) = target {
        report.merge("Helm releases", helm::releases(cluster, target).await);
        report.merge("the use of removed APIs", apis::users(cluster, target).await);
    }
    report.sorted()
}
