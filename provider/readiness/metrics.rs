//! What an API server's metrics tell about old APIs.

use std::collections::BTreeMap;

type Labels<'a> = BTreeMap<&'a str, &'a str>;

/// A deprecated API that some client has called since the server started.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Call<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub resource: &'a str,
    pub removed_in: &'a str,
}

pub fn deprecated_calls(metrics: &str) -> impl Iterator<Item = Call<'_>> {
    samples(metrics, "apiserver_requested_deprecated_apis").map(|(labels, _)| {
        let [group, version, resource, removed_in] =
            ["group", "version", "resource", "removed_release"].map(|name| label(&labels, name));
        Call { group, version, resource, removed_in }
    })
}

/// How many objects the server counted in its storage, at most a minute or so ago.
pub fn stored(metrics: &str, group: &str, plural: &str) -> Option<f64> {
    let qualified = format!("{plural}.{group}");
    let old = samples(metrics, "apiserver_storage_objects");
    let old = old.filter(|(labels, _)| label(labels, "resource") == qualified);
    // From Kubernetes 1.34 on, this metric replaces `apiserver_storage_objects`.
    let new = samples(metrics, "apiserver_resource_objects");
    let new = new.filter(|(it, _)| (label(it, "group"), label(it, "resource")) == (group, plural));
    // The server gives -1 when it could not count.
    old.chain(new).map(|(_, count)| count).find(|count| *count >= 0.0)
}

fn label<'a>(labels: &Labels<'a>, name: &str) -> &'a str {
    labels.get(name).copied().unwrap_or_default()
}

/// The labels of these metrics are API names, which hold no comma or quote.
fn samples<'a>(metrics: &'a str, name: &'a str) -> impl Iterator<Item = (Labels<'a>, f64)> {
    metrics.lines().filter_map(move |line| {
        let (labels, value) = line.strip_prefix(name)?.strip_prefix('{')?.split_once('}')?;
        let labels = labels.split(',').filter_map(|pair| pair.split_once('='));
        let labels = labels.map(|(name, value)| (name, value.trim_matches('"'))).collect();
        Some((labels, value.trim().parse().ok()?))
    })
}
