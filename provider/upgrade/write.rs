//! Writes a Plan by server-side apply, claiming only the fields that the program sets.

use serde_json::{Value as Json, json};

use super::model::Plan;
use crate::json::{self, items_mut, merge};
use crate::kubernetes::{Address, Client, Mode, Ownership, fields, uid};
use crate::operation::{Operation, Result};
use crate::resource::{Case, Change, Saved};

/// A Plan takes fields from any manager, because the preview has already shown the drift.
const OWNERSHIP: Ownership = Ownership {
    is_predecessor: |manager| manager.starts_with("pulumi-kubernetes"),
    ..Ownership::FORCED
};

/// The Kubernetes object for `plan`.
pub fn object(plan: &Plan) -> Json {
    let mut object = Case::Camel.body(plan);
    fields::remove_server_metadata(&mut object);
    // The CRD requires a path. An empty one means the default.
    for secret in
        items_mut(&mut object, "spec.secrets").iter_mut().filter(|it| it["path"].is_null())
    {
        secret["path"] = "".into();
    }
    object
}

/// The Plan as it was last read, as far as the `saved` or the `new` program manages it. Unlike the
/// saved inputs, this holds what an interrupted update has written.
pub fn last_seen(saved: &Saved<Plan>, new: &Plan) -> Json {
    let mut managed = object(&saved.inputs);
    merge(&mut managed, &object(new));
    restricted(&object(&saved.last_seen), &managed)
}

/// Whether one of our applies has set the annotation `key` on `plan`.
pub fn has_applied(plan: &Json, key: &str) -> bool {
    let is_ours =
        |entry: &Json| entry["manager"] == "pulumi-flotilla" && entry["operation"] == "Apply";
    !fields::owned(plan, is_ours)["metadata"]["annotations"][key].is_null()
}

/// Turns the live Plan into `target`, and returns the result. Writes nothing if it is so already.
pub async fn update(
    op: &Operation,
    client: &Client,
    address: &Address,
    target: &Plan,
    change: &Change<Plan>,
) -> Result<Json> {
    let (mut target, live) = (object(target), object(&change.live));
    if target == live {
        return Ok(change.raw.clone());
    }
    // Inputs that were taken over may have left the namespace to another default.
    target["metadata"]["namespace"] = json!(address.namespace);
    let ours = restricted(&target, &object(&change.program));
    let applied = client.update(op, address, &change.raw, &ours, &OWNERSHIP, Mode::Real).await?;

    // An apply cannot remove a field that somebody else has set too.
    let Some(mut removal) = leftovers(&live, &target, &applied) else { return Ok(applied) };
    removal["metadata"]["uid"] = uid(&applied).into();
    client.merge_patch(op, address, &removal).await
}

/// `target` without the keys, finalizers and owners that `program` does not have.
fn restricted(target: &Json, program: &Json) -> Json {
    let Json::Object(wanted) = program else { return target.clone() };
    let kept = wanted.iter().filter_map(|(key, wanted)| match key.as_str() {
        "finalizers" | "ownerReferences" => Some((key.clone(), wanted.clone())),
        _ => Some((key.clone(), restricted(target.get(key)?, wanted))),
    });
    json::object(kept)
}

/// A merge patch that removes what `live` had, `target` has not, and `applied` still has.
fn leftovers(live: &Json, target: &Json, applied: &Json) -> Option<Json> {
    let found = live.as_object()?.iter().filter_map(|(key, live)| {
        let applied = applied.get(key)?;
        let patch = target.get(key).map_or(Some(Json::Null), |it| leftovers(live, it, applied));
        Some((key.clone(), patch?))
    });
    Some(json::map(found)).filter(|found| !found.is_empty()).map(Json::Object)
}
