//! What a change to a Plan means for the Jobs that exist.

use serde_json::Value as Json;

use super::digest::DIGEST_ANNOTATION;
use super::job::{Job, name_of};
use super::snapshot::Site;
use crate::json::entries;
use crate::operation::Result;

/// The fields of `spec` that the hash is made from.
const HASHED: [&str; 4] = ["version", "channel", "serviceAccountName", "secrets"];
/// The other fields that go into a Job's pod. The controller replaces a Job whose pod differs.
const IN_POD: [&str; 8] = [
    "upgrade",
    "prepare",
    "cordon",
    "drain",
    "imagePullSecrets",
    "tolerations",
    "exclusive",
    "priorityClassName",
];

/// A Plan before and after a change, as Kubernetes objects.
pub struct Edit {
    pub from: Json,
    pub to: Json,
}

impl Edit {
    /// Whether the hash can change.
    pub fn may_rehash(&self) -> bool {
        let [from, to] =
            [&self.from, &self.to].map(|plan| &plan["metadata"]["annotations"][DIGEST_ANNOTATION]);
        let hashes_more = !to.is_null() && self.from["spec"] != self.to["spec"];
        self.changes_any(&HASHED) || from != to || hashes_more
    }

    pub fn reselects(&self) -> bool {
        self.changes_any(&["nodeSelector"])
    }

    pub fn changes_any(&self, fields: &[&str]) -> bool {
        fields.iter().any(|field| self.from["spec"][field] != self.to["spec"][field])
    }

    /// Whether the controller would stop any Job that runs when the edit is written.
    pub fn disturbs_every_job(&self) -> bool {
        self.may_rehash()
            || self.changes_any(&IN_POD)
            || !marks_in_pod(&self.from).eq(marks_in_pod(&self.to))
    }

    /// The unfinished ones among `jobs` that the controller would stop.
    pub async fn disturbed<'a>(&self, site: Site<'_>, jobs: &'a [Json]) -> Result<Vec<Job<'a>>> {
        let mut disturbed: Vec<_> = jobs.iter().map(Job).filter(|job| !job.is_finished()).collect();
        if disturbed.is_empty() || self.disturbs_every_job() {
            return Ok(disturbed);
        }
        if !self.reselects() {
            return Ok(Vec::new());
        }
        let selected = site.selected_nodes(&self.to).await?;
        disturbed.retain(|job| selected.iter().all(|node| name_of(node) != job.node()));
        Ok(disturbed)
    }
}

/// The labels and annotations that the controller copies into each pod.
fn marks_in_pod(plan: &Json) -> impl Iterator<Item = (&'static str, &String, &Json)> {
    let of = move |kind| entries(&plan["metadata"][kind]).map(move |(key, it)| (kind, key, it));
    let annotations =
        of("annotations").filter(|(_, key, _)| !key.contains("kubectl.kubernetes.io/"));
    of("labels").chain(annotations).filter(|(_, key, _)| !key.contains("cattle.io/"))
}
