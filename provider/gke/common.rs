//! The inputs and outputs that the three resources have in common.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::address::{Id, Place, bare_project, is_name, is_project, may_be_project, project_in};
use super::google::Google;
use super::removal::DeletionPolicy;
use super::version::Version;
use crate::operation::Result;
use crate::resource::Flag::*;
use crate::resource::{Context, Differences, Findings, NameStyle, Timeouts, flags};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Common {
    /// Its name.
    #[schemars(length(max = 63), transform = flags([
        Replaces, InId, NotSent, AutoNamed(NameStyle::Label), CheckedBy(is_name),
    ]))]
    pub name: String,
    /// The Google Cloud region that manages it, such as `us-west1`.
    #[schemars(transform = flags([Replaces, InId, NotSent, CheckedBy(is_name)]))]
    pub location: String,
    /// The ID or number of its Google Cloud project, if not the provider's.
    #[schemars(transform = flags([
        Replaces, InId, NotSent, ServerFilled, SelectsTarget, CheckedBy(is_project),
        ComparedBy(bare_project),
    ]))]
    pub project: Option<String>,
    /// What deleting the resource does, if not `DELETE`.
    #[schemars(transform = Local)]
    pub deletion_policy: Option<DeletionPolicy>,
    /// How long each operation may take.
    #[schemars(transform = Local)]
    pub timeouts: Option<Timeouts>,
}

impl Common {
    pub fn place(&self, cx: &Context) -> Result<Place> {
        cx.platform::<Google>()?.place(self.project.as_deref(), Some(&self.location))
    }

    /// Refuses a reference, at `path`, to an object in another project or location.
    pub fn check_beside(&self, other: &Id, path: &str, findings: &mut Findings) {
        if other.location != self.location {
            findings.fail(path, "must be in the same `location`").given(&["location"]);
        }
        if other.project.is_some_and(|other| !may_be_project(other, [self.project.as_deref()])) {
            findings.fail(path, "must be in the same `project`").given(&["project"]);
        }
    }

    /// Drops a change of `project` that only swaps its ID for its number, or back.
    pub fn diff(&self, id: &str, record: &Record, differences: &mut Differences) {
        if !differences.is_unknown("project")
            && self.project.as_ref().is_some_and(|wanted| record.may_be_in(wanted, id))
        {
            differences.ignore("project");
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// An identifier that no later object of the same name will have.
    #[schemars(transform = Stable)]
    uid: String,
    /// The number of its Google Cloud project.
    #[schemars(transform = Stable)]
    pub project_number: Option<String>,
    /// All of its annotations, with those that other tools have added.
    #[serde(default)]
    #[schemars(transform = flags([ReadFrom("annotations"), DerivedFrom("annotations")]))]
    effective_annotations: BTreeMap<String, String>,
    /// Whether a change is under way.
    reconciling: bool,
    /// When it was created, in RFC 3339 form.
    #[schemars(transform = Stable)]
    create_time: String,
    /// When it was last changed, in RFC 3339 form.
    update_time: String,
}

impl Record {
    /// Whether the object with this `id` may be in `project`.
    pub fn may_be_in(&self, project: &str, id: &str) -> bool {
        may_be_project(project, [project_in(id), self.project_number.as_deref()])
    }
}

/// What clusters and node pools have, and clients lack.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    /// `PROVISIONING`, `RUNNING`, `RECONCILING`, `STOPPING` (being deleted), `DEGRADED` (needs
    /// attention) or `ERROR` (cannot recover).
    state: String,
    /// What is wrong with it.
    #[serde(default)]
    errors: Vec<AzureError>,
    /// A checksum that changes with every write.
    etag: String,
    /// Whether its creation has yet to succeed. If so, and `state` is `ERROR`, it is replaced.
    #[schemars(transform = Recorded)]
    creation_unfinished: bool,
}

impl Health {
    /// Refuses a version at `path` below the `running` one, unless its rollout has failed.
    pub fn refuse_downgrade(
        &self,
        path: &str,
        [wanted, running]: [&str; 2],
        differences: &mut Differences,
    ) {
        let is_lower = Version::parse(wanted).is_some_and(|it| Some(it) < Version::parse(running));
        if is_lower && self.state != "DEGRADED" && !differences.replaces() {
            let reason =
                format!("cannot go down: it runs {running}. Set it to that or a later one.");
            differences.refuse(path, reason);
        }
    }
}

/// A fault that Google has found.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct AzureError {
    /// Google's description of it.
    message: String,
}
