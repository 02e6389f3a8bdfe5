//! Creates, updates and reads a typed resource through its untyped [`Object`].

use serde_json::Value as Json;

use super::address::{Address, CollectionType, is_number, may_be_project, project_in};
use super::blocks::normalized;
use super::mask::Revision;
use super::object::{Object, readiness};
use crate::json::put;
use crate::operation::Result;
use crate::resource::{Case, Change, Context, Live, Readiness, Resource, Saved};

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
    let body = |inputs: &R| normalized(Case::Camel.body(inputs));
    let [planned_from, wanted] = [&change.live, wanted].map(body);
    let earlier = change.earlier.iter().map(body).collect();
    let is_unfinished = change.resumed || matches!(change.readiness, Readiness::Failed(_));
    let resumed_from = is_unfinished.then(|| normalized(change.raw.clone()));
    object.update(cx, &Revision { paths, planned_from, wanted, resumed_from, earlier }).await
}

/// Reads an object. `adapt` moves whatever the API keeps in another shape than the resource.
pub async fn read<R: Resource>(
    cx: &Context,
    kind: CollectionType,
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
    // The answer names the project by its number, so the project and location come from the ID.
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
    let readiness = readiness(kind.noun, &answer);
    let live = Live::new(Case::Camel.read(&answer)?, Case::Camel.read(&answer)?, readiness);
    let live = live.with_id(object.address.to_string()).with_created_at(&answer["createTime"]);
    Ok(Some(live.with_raw(answer)))
}
