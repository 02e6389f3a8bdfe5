//! The inputs, outputs and behaviour that the three resources have in common.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::address::{
    Address, CLUSTER, Id, Kind, Place, bare_project, is_name, is_number, is_project, is_reference,
    may_be_project, project_in,
};
use super::blocks::normalized;
use super::google::Google;
use super::mask::Revision;
use super::object::Object;
use super::removal::DeletionPolicy;
use crate::json::put;
use crate::operation::Result;
use crate::resource::Flag::*;
use crate::resource::{
    Case, Change, Context, Differences, Findings, Listed, Live, NameStyle, Resource, Saved,
    Timeouts, flags,
};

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
        Replaces, InId, NotSent, ServerFilled, CheckedBy(is_project), ComparedBy(bare_project),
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

/// A fault that Google has found.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct AzureError {
    /// Google's description of it.
    message: String,
}

const CREATION_UNFINISHED: &str = "creationUnfinished";

/// Creates a cluster or node pool, leaving a mark in state until that has succeeded.
pub async fn provision(cx: &Context, address: Address, body: Json) -> Result<()> {
    cx.record(CREATION_UNFINISHED, true);
    Object::at(cx, address)?.create(cx, body).await?;
    cx.record(CREATION_UNFINISHED, false);
    Ok(())
}

/// Updates a cluster or node pool at the `paths` where `wanted` differs from it.
pub async fn revise<R: Resource>(
    cx: &Context,
    object: &Object,
    change: &Change<R>,
    wanted: &R,
    paths: &'static [&'static str],
) -> Result<()> {
    if change.resumed && object.idle(cx).await?["state"] != "ERROR" {
        cx.record(CREATION_UNFINISHED, false);
    }
    let [planned_from, wanted] = [&change.live, wanted].map(|r| normalized(Case::Camel.body(r)));
    let resumed_from = change.resumed.then(|| normalized(change.raw.clone()));
    object.update(cx, &Revision { paths, planned_from, wanted, resumed_from }).await
}

/// Reads an object. `adapt` moves whatever the API keeps in another shape than the resource.
pub async fn read<R: Resource>(
    cx: &Context,
    kind: Kind,
    saved: &Saved<R>,
    adapt: impl FnOnce(&mut Json),
) -> Result<Option<Live<R>>> {
    let object = Object::with_id(cx, kind, &saved.id)?;
    let Some(mut answer) = object.get(cx).await? else { return Ok(None) };
    // A creation that nobody waited for may have succeeded since.
    if matches!(answer["state"].as_str(), Some("RUNNING" | "RECONCILING")) {
        cx.record(CREATION_UNFINISHED, false);
    }
    let named = answer["name"].as_str().and_then(project_in);
    let number = named.filter(|project| is_number(project)).map(str::to_owned);
    put(&mut answer, "projectNumber", number.into());
    // The answer names the project by its number, so these come from the ID.
    let Address { place, cluster, name, .. } = object.address.clone();
    put(&mut answer, "project", place.project().into());
    put(&mut answer, "location", place.location().into());
    put(&mut answer, "cluster", cluster.into());
    put(&mut answer, "name", name.into());
    if let Some(asked) = serde_json::to_value(&saved.inputs).unwrap_or_default()["project"].as_str()
        && may_be_project(asked, [Some(place.project()), answer["projectNumber"].as_str()])
    {
        put(&mut answer, "project", asked.into());
    }
    adapt(&mut answer);
    let live = Live::new(Case::Camel.read(&answer)?, Case::Camel.read(&answer)?);
    Ok(Some(live.with_id(object.address.to_string()).with_raw(answer)))
}

/// A project and region to look in.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PlaceQuery {
    /// The ID or number of the Google Cloud project, if not the provider's.
    #[schemars(transform = CheckedBy(is_project))]
    pub project: Option<String>,
    /// The Google Cloud region, such as `us-west1`, if not the provider's.
    #[schemars(transform = CheckedBy(is_name))]
    pub location: Option<String>,
}

impl PlaceQuery {
    pub fn place(&self, cx: &Context) -> Result<Place> {
        cx.platform::<Google>()?.place(self.project.as_deref(), self.location.as_deref())
    }

    pub async fn list(&self, cx: &Context, kind: Kind) -> Result<Vec<Listed>> {
        Object::at(cx, Address::new(self.place(cx)?, kind, ""))?.list(cx).await
    }

    /// The cluster with this name, or with this ID, which says itself where it is.
    pub fn cluster(&self, cx: &Context, reference: &str) -> Result<Address> {
        let Some(id) = Id::parse(reference, CLUSTER) else {
            return Ok(Address::new(self.place(cx)?, CLUSTER, reference));
        };
        let project = id.project.or(self.project.as_deref());
        let place = cx.platform::<Google>()?.place(project, Some(id.location))?;
        Ok(Address::new(place, CLUSTER, id.name))
    }
}

pub fn is_cluster(text: &str) -> Result<(), String> {
    is_reference(text, CLUSTER)
}
