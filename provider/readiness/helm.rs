//! Finds removed APIs in the manifests of deployed Helm releases.
//!
//! A release is a Secret, so all that is told of its content is which rows of our own table it uses.

use std::collections::BTreeMap;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::Value as Json;

use super::removals::{self, REMOVALS, Removal};
use super::report::{Finding, Report};
use super::upgrade::Cluster;
use super::version::Version;
use crate::json::text;
use crate::kubernetes::{Kind, Packed, Selection, yaml};
use crate::operation::Result;

/// A release can take a megabyte, and many times that unpacked.
const DEPLOYED: Selection = Selection {
    labels: "owner=helm,status=deployed",
    fields: "type=helm.sh/release.v1",
    page_size: 10,
    ..Selection::WHOLE
};
const LARGEST_RELEASE: u64 = 32 << 20;

#[derive(Deserialize)]
struct Release {
    #[serde(default)]
    manifest: String,
}

pub async fn releases(cluster: &Cluster<'_>, target: Version) -> Result<Report> {
    let examine = |secret: Json| {
        let metadata = &secret["metadata"];
        let name = metadata["labels"]["name"].as_str().unwrap_or(text(&metadata["name"]));
        let revision = text(&metadata["labels"]["version"]).parse::<u64>().ok();
        let used = unpack(text(&secret["data"]["release"])).and_then(|it| removed_in(&it, target));
        Some((format!("HelmRelease {}/{name}", text(&metadata["namespace"])), revision, used))
    };
    let secrets = Kind::namespaced("v1", "Secret", "secrets");
    let mut found = cluster.client.select(cluster.op, &secrets, DEPLOYED, examine).await?;
    // An interrupted `helm upgrade` can leave two revisions marked as deployed.
    found.sort_by_key(|(_, revision, _)| *revision);
    let newest: BTreeMap<_, _> = found.into_iter().map(|(name, _, used)| (name, used)).collect();

    let mut report = Report::default();
    for (release, used) in newest {
        match used {
            Some(used) => report.extend(finding(&release, &used, cluster.running)),
            None => report.leave_unchecked(release, "its record is damaged, or over 32 MiB"),
        }
    }
    Ok(report)
}

fn finding(release: &str, used: &[&Removal], running: Version) -> Option<Finding> {
    let name =
        |it: &&Removal| format!("{} {} (removed in 1.{})", it.api_version, it.kind, it.removed);
    let names = used.iter().map(name).collect::<Vec<_>>().join(", ");
    let is_still_served = used.iter().map(|it| it.removed).max()? > running.minor;
    let remedy = match is_still_served {
        true => {
            "Before the cluster, upgrade the release to a chart that does not use those \
            versions."
        }
        false => {
            "The cluster lacks them already. Mend the release with the plugin helm-mapkubeapis."
        }
    };
    let cause = format!("its next `helm upgrade` would fail, because its manifest holds {names}");
    Some(Finding::new("helm-release", release, cause, remedy).blocking_if(is_still_served))
}

/// Kubernetes's base64 is around Helm's own, and that around gzipped JSON.
fn unpack(encoded: &str) -> Option<String> {
    let zipped = BASE64_STANDARD.decode(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    let mut json = Vec::new();
    GzDecoder::new(&zipped[..]).take(LARGEST_RELEASE).read_to_end(&mut json).ok()?;
    serde_json::from_slice::<Release>(&json).ok().map(|release| release.manifest)
}

/// The rows that `manifest` uses and `target` lacks. Only documents that may have one are parsed.
fn removed_in(manifest: &str, target: Version) -> Option<Vec<&'static Removal>> {
    let doomed = || REMOVALS.iter().filter(|it| it.removed <= target.minor);
    let mut used = Vec::new();
    for source in manifest.split("\n---") {
        if !doomed().any(|it| source.contains(it.api_version)) {
            continue;
        }
        for document in yaml::read(source).ok()? {
            let items = document.value.fields().and_then(|it| it.get("items")?.items());
            let rows = items.iter().flatten().chain([&document.value]).filter_map(row_of);
            used.extend(rows.filter(|it| it.removed <= target.minor));
        }
    }
    Some(doomed().filter(|it| used.contains(it)).collect())
}

fn row_of(object: &Packed) -> Option<&'static Removal> {
    let fields = object.fields()?;
    removals::find(&fields.get("apiVersion")?.text()?, &fields.get("kind")?.text()?)
}
