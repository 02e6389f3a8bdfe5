//! Finds who still uses an API that the target removes.
//!
//! No deprecated version is ever requested: one such call makes AKS block an upgrade for 12 hours.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::metrics;
use super::removals::{self, REMOVALS, Removal};
use super::report::{Finding, Report};
use super::upgrade::Cluster;
use super::version::Version;
use crate::json::{entries, items, text};
use crate::kubernetes::{Kind, Selection, address_of, group_of};
use crate::operation::Result;

/// These field managers are upgraded with the control plane.
const CONTROL_PLANE: [&str; 4] =
    ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "api-priority-and-fairness"];
/// Each of these field managers sends a whole manifest, so a later write by any of them supersedes
/// the others.
const KUBECTL_WITH_A_FILE: [&str; 4] =
    ["kubectl", "kubectl-create", "kubectl-client-side-apply", "kubectl-replace"];

pub async fn users(cluster: &Cluster<'_>, target: Version) -> Result<Report> {
    let Cluster { op, client, running } = *cluster;
    let (mut report, newest) = (Report::default(), removals::newest());
    if target.minor > newest.minor {
        let reason = format!("this release of Flotilla knows Kubernetes up to {newest}");
        report.leave_unchecked(format!("the APIs that are removed after {newest}"), &reason);
    }
    if target.minor <= running.minor {
        return Ok(report);
    }
    let metrics = client.metrics(op).await;
    let calls = metrics.as_ref().map(|metrics| recent_calls(metrics, running, target));
    report.add("calls to deprecated APIs", calls.map_err(Clone::clone));

    let served = client.group_versions(op).await?;
    let mut doomed: Vec<&Removal> = REMOVALS.iter().collect();
    doomed.retain(|it| {
        (it.introduced..it.removed).contains(&running.minor)
            && it.removed <= target.minor
            && served.iter().any(|version| version == it.api_version)
    });
    doomed.sort_by_key(|it| (it.groups()[0], it.kind));
    for versions in doomed.chunk_by(|a, b| (a.groups()[0], a.kind) == (b.groups()[0], b.kind)) {
        let found = async {
            let Some(kind) = readable_kind(cluster, &served, versions[0]).await? else {
                return Ok(by_count(versions[0], metrics.as_deref().unwrap_or_default()));
            };
            let judge = |object: Json| written_with(&kind, &object, versions, target);
            let findings = client.select(op, &kind, Selection::METADATA, judge).await?;
            Ok(Report { findings, ..Report::default() })
        };
        report.merge(&format!("objects of the kind {}", versions[0].kind), found.await);
    }
    Ok(report)
}

/// The same objects in a version that this server does not call deprecated, if it has one.
async fn readable_kind(
    cluster: &Cluster<'_>,
    served: &[String],
    removal: &Removal,
) -> Result<Option<Kind>> {
    let is_deprecated = |it: &Removal| it.deprecated <= cluster.running.minor;
    let is_safe = |version: &&String| match removals::find(version, removal.kind) {
        Some(row) => !is_deprecated(row),
        None => !REMOVALS.iter().any(|row| row.api_version == *version && is_deprecated(row)),
    };
    let related = served.iter().filter(|version| removal.groups().contains(&group_of(version)));
    for version in related.filter(is_safe) {
        if let Some(kind) = cluster.client.discover(cluster.op, version, removal.kind).await? {
            return Ok(Some(kind));
        }
    }
    Ok(None)
}

/// For a kind that only a deprecated version serves, such as PodSecurityPolicy.
fn by_count(removal: &Removal, metrics: &str) -> Report {
    let (Removal { api_version, kind, removed, .. }, mut report) = (removal, Report::default());
    match metrics::stored(metrics, group_of(api_version), &removal.plural()) {
        Some(0.0) => {}
        Some(count) => report.extend([Finding::new(
            "removed-kind",
            kind,
            format!("1.{removed} removes {api_version}, its only version, and {count} are stored"),
            "Move to the feature that replaces this kind, and delete those objects.",
        )]),
        None => report.leave_unchecked(
            format!("objects of the kind {kind}"),
            &format!("only the deprecated {api_version} serves them, and it is never called"),
        ),
    }
    report
}

/// A finding if a field manager last wrote `object` with one of the `doomed` versions.
fn written_with(
    kind: &Kind,
    object: &Json,
    doomed: &[&Removal],
    target: Version,
) -> Option<Finding> {
    let writes = items(&object["metadata"]["managedFields"]);
    let removal_of = |write: &Json| doomed.iter().find(|it| write["apiVersion"] == it.api_version);
    let sound: Vec<_> = writes.iter().filter(|write| removal_of(write).is_none()).collect();
    let suspects = writes.iter().filter(|write| {
        !CONTROL_PLANE.iter().any(|name| text(&write["manager"]).starts_with(name))
    });
    let suspects =
        suspects.filter_map(|write| Some((standing(write, &sound), write, removal_of(write)?)));
    let (standing, write, removal) = suspects.max_by_key(|(standing, ..)| *standing)?;

    let (manager, Removal { api_version, removed, .. }) = (text(&write["manager"]), removal);
    let mut cause = format!("`{manager}` wrote it as {api_version}, which 1.{removed} removes");
    match standing {
        Standing::Superseded => return None,
        Standing::Doubtful => cause += ", though a newer version has been used on it since",
        Standing::Current => {}
    }
    let lasts =
        removals::find(&kind.api_version, &kind.name).is_none_or(|it| it.removed > target.minor);
    let remedy = match removal.successor_in(target).or(lasts.then_some(&kind.api_version)) {
        Some(successor) => format!("Change its source to {successor}, and apply that."),
        None => format!("Change its source to a version that {target} serves, and apply that."),
    };
    let finding = Finding::new("removed-api", address_of(kind, object), cause, &remedy);
    Some(finding.blocking_if(standing == Standing::Current))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// The same writer has since used a version that stays.
    Superseded,
    /// Another writer has, or the same one within the same second.
    Doubtful,
    Current,
}

/// Whether an `old` write has been superseded by one with a version that stays.
fn standing(old: &Json, sound: &[&Json]) -> Standing {
    let time = |write: &Json| text(&write["time"]).parse::<jiff::Timestamp>().ok();
    let writer = |write: &Json| match text(&write["manager"]) {
        name if KUBECTL_WITH_A_FILE.contains(&name) => "kubectl".to_owned(),
        name => name.to_owned(),
    };
    // A new status or label says nothing of the manifest that the object came from.
    let sets_content = |write: &Json| {
        write["subresource"].is_null()
            && entries(&write["fieldsV1"]).any(|(key, _)| key != "f:metadata" && key != "f:status")
    };
    let since = sound.iter().filter(|new| time(new) >= time(old));
    let verdicts = since.map(|new| match writer(new) == writer(old) {
        true if new["subresource"] != old["subresource"] => Standing::Current,
        true if time(new) > time(old) => Standing::Superseded,
        true => Standing::Doubtful,
        false if sets_content(new) => Standing::Doubtful,
        false => Standing::Current,
    });
    verdicts.min().unwrap_or(Standing::Current)
}

/// Findings for calls to removed APIs. They are only warnings, because the metric stays set until
/// the server restarts.
fn recent_calls(metrics: &str, running: Version, target: Version) -> Vec<Finding> {
    let calls = metrics::deprecated_calls(metrics).filter(|call| {
        Version::parse(call.removed_in)
            .is_some_and(|it| (running.minor..=target.minor).contains(&it.minor))
    });
    let findings = calls.collect::<BTreeSet<_>>().into_iter().map(|call| {
        let metrics::Call { group, version, resource, removed_in } = call;
        Finding::new(
            "deprecated-call",
            format!("{group}/{version} {resource}"),
            format!("{removed_in} removes it, and it has been called since the API server started"),
            "Find the client in the audit log, by the annotation `k8s.io/deprecated`, and update it.",
        )
    });
    findings.map(Finding::warning).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn write(manager: &str, second: u8, field: &str) -> Json {
        let time = format!("2026-01-01T00:00:{second:02}Z");
        json!({ "manager": manager, "time": time, "fieldsV1": { field: {} } })
    }

    #[test]
    fn only_a_later_write_of_the_manifest_supersedes_a_record() {
        let old = write("kubectl-create", 10, "f:spec");
        for (new, expected) in [
            (write("kubectl-client-side-apply", 11, "f:metadata"), Standing::Superseded),
            (write("kubectl-client-side-apply", 10, "f:spec"), Standing::Doubtful),
            (write("kubectl-client-side-apply", 9, "f:spec"), Standing::Current),
            (write("argocd-controller", 11, "f:spec"), Standing::Doubtful),
            (write("kubectl-label", 11, "f:metadata"), Standing::Current),
            (write("kube-controller-manager", 11, "f:status"), Standing::Current),
        ] {
            assert_eq!(standing(&old, &[&new]), expected, "{new}");
        }
    }
}
