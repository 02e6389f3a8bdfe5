//! The routes that write projects.

use serde_json::{Value as Json, json};

use super::account::{Account, Kind, Record, Work};
use super::refusal::{Answer, Refusal, refuse_if};
use super::validation::Type::{Flag, Name, Text, TextMap, Texts};
use super::validation::{Schema, bad_cidr, parse, range};
use crate::platforms::json::Fields;

const INPUT: Schema = &[
    ("name!", Name),
    ("cidr!", Text),
    ("region!", Text),
    ("description", Text),
    ("tags?", TextMap),
    ("quirks?", Texts),
    ("disable_api_termination", Flag),
];
const UPDATE: Schema = &[
    ("description?", Text),
    ("tags?", TextMap),
    ("quirks?", Texts),
    ("disable_api_termination?", Flag),
];

pub fn create(account: &mut Account, body: &Json) -> Answer {
    let given = parse(INPUT, body)?;
    let cidr = given.text("cidr");
    if !(16..=23).contains(&range(cidr)?.prefix_len()) {
        return Err(bad_cidr(cidr, "must have a prefix length between /16 and /23."));
    }
    let taken = account.live(Kind::Project).any(|other| other.fields["name"] == given["name"]);
    refuse_if(taken, 409, "Project with this name already exists.")?;
    let (count, quota) = (account.live(Kind::Project).count(), account.behaviour.projects);
    refuse_if(count >= quota, 403, format!("You cannot have more than {quota} projects."))?;
    let defaults = json!({ "description": "", "tags": {}, "disable_api_termination": false });
    account.add(Kind::Project, defaults.with(given))
}

/// The project, if it is in a state to be changed or to have its clusters changed.
pub fn ready<'a>(account: &'a mut Account, id: &str) -> Result<&'a mut Record, Refusal> {
    let project = account.find(Kind::Project, id)?;
    refuse_if(project.status != "ready", 503, format!("Project not ready: {}", project.status))?;
    Ok(project)
}

pub fn update(account: &mut Account, id: &str, body: &Json) -> Answer {
    let changes = parse(UPDATE, body)?;
    let project = ready(account, id)?;
    project.fields = project.fields.take().with(changes);
    account.begin(Kind::Project, id, Work::Updating)
}

pub fn clusters_of<'a>(account: &'a Account, id: &'a str) -> impl Iterator<Item = &'a str> {
    let clusters = account.live(Kind::Cluster).map(|cluster| &cluster.fields);
    clusters.filter(move |it| it["project_id"] == id).map(|it| it.text("name"))
}

pub fn delete(account: &mut Account, id: &str) -> Answer {
    let project = account.find(Kind::Project, id)?;
    let protected = project.fields["disable_api_termination"] == true;
    if project.status != "failed" {
        ready(account, id)?;
    }
    let details =
        format!("Project {id} can't be deleted because disable_api_termination is enabled");
    refuse_if(protected, 403, details)?;
    let names: Vec<_> = clusters_of(account, id).collect();
    let details = format!(
        "The requested action cannot be performed because the project has {} active cluster(s): {}",
        names.len(),
        names.join(", ")
    );
    refuse_if(!names.is_empty(), 403, details)?;
    account.begin(Kind::Project, id, Work::Deleting)
}
