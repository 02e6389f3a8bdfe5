//! Reads `metadata.managedFields`: which manager set which part of an object.

use std::collections::HashMap;

use serde_json::{Value as Json, json};

use super::apply::FIELD_MANAGER;
use crate::json::{self, items, merge, text};

/// The metadata that the server sets, and that an exported object carries along.
const SERVER_METADATA: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub fn is_kubectl(manager: &str) -> bool {
    manager == "kubectl" || manager.starts_with("kubectl-") || manager.starts_with("kubectl.")
}

pub(super) fn entries(object: &Json) -> &[Json] {
    items(&object["metadata"]["managedFields"])
}

/// Whether Flotilla has applied this object, from any stack.
pub fn has_ours(object: &Json) -> bool {
    entries(object).iter().any(is_ours)
}

/// Whether it may be Flotilla's: the server records no manager for an object that is only a name.
pub fn may_be_ours(object: &Json) -> bool {
    has_ours(object) || managers(object).next().is_none()
}

/// When Flotilla last changed this object. Null if it never has.
pub fn time_of_ours(object: &Json) -> &Json {
    entries(object).iter().find(|entry| is_ours(entry)).map_or(&Json::Null, |entry| &entry["time"])
}

/// The field set of what Flotilla has applied.
pub(super) fn our_set(object: &Json) -> Option<&Json> {
    entries(object).iter().find(|entry| is_ours(entry)).map(|entry| &entry["fieldsV1"])
}

/// Everyone who owns a part of this object, other than of its status.
pub fn managers(object: &Json) -> impl Iterator<Item = &str> {
    entries(object).iter().filter(|entry| is_main(entry)).map(|entry| text(&entry["manager"]))
}

pub(super) fn is_ours(entry: &Json) -> bool {
    entry["manager"] == FIELD_MANAGER && is_apply(entry)
}

pub(super) fn is_apply(entry: &Json) -> bool {
    entry["operation"] == "Apply"
}

pub fn is_server_metadata(field: &str) -> bool {
    SERVER_METADATA.contains(&field)
}

pub fn remove_server_metadata(object: &mut Json) {
    if let Some(Json::Object(metadata)) = object.get_mut("metadata") {
        metadata.retain(|field, _| !is_server_metadata(field));
    }
}

/// The manifest that `live` was made from, as far as can be told: without what controllers added.
pub fn authored(live: &Json) -> Json {
    let by_author = |entry: &Json| is_apply(entry) || is_kubectl(text(&entry["manager"]));
    let mut manifest = match entries(live) {
        [] => live.clone(),
        entries if entries.iter().any(|entry| is_main(entry) && by_author(entry)) => {
            owned(live, by_author)
        }
        _ => owned(live, |entry| entry["manager"] != "kube-controller-manager"),
    };
    let (kind, metadata) = (&live["kind"], &live["metadata"]);
    let identity = json!({ "name": metadata["name"], "namespace": metadata["namespace"] });
    let identity = json!({ "apiVersion": live["apiVersion"], "kind": kind, "metadata": identity });
    merge(&mut manifest, &identity);
    remove_server_metadata(&mut manifest);
    if let Json::Object(manifest) = &mut manifest {
        manifest.remove("status");
    }
    if let Some(Json::Object(metadata)) = manifest.get_mut("metadata") {
        if let Some(Json::Object(annotations)) = metadata.get_mut("annotations") {
            annotations.remove(LAST_APPLIED);
        }
        metadata.retain(|_, value| !value.is_null() && *value != json!({}));
    }
    manifest
}

pub(super) fn is_main(entry: &Json) -> bool {
    entry["subresource"].is_null()
}

/// The part of `live` that the `chosen` entries own.
pub fn owned(live: &Json, chosen: impl Fn(&Json) -> bool) -> Json {
    project(live, &union(entries(live).iter().filter(|entry| is_main(entry) && chosen(entry))))
        .unwrap_or_else(|| json!({}))
}

pub(super) fn union<'a>(entries: impl Iterator<Item = &'a Json>) -> Json {
    entries.fold(json!({ ".": {} }), |mut all, entry| {
        merge(&mut all, &entry["fieldsV1"]);
        all
    })
}

/// In a field set, `f:` selects a field, `k:` a list item by its keys and `v:` one by its value.
/// An empty set is the whole value.
fn project(value: &Json, set: &Json) -> Option<Json> {
    let Some(members) = set.as_object().filter(|members| !members.is_empty()) else {
        return Some(value.clone());
    };
    match value {
        Json::Object(fields) => {
            let owned = fields.iter().filter_map(|(name, field)| {
                Some((name.clone(), project(field, members.get(&format!("f:{name}"))?)?))
            });
            Some(json::object(owned))
        }
        Json::Array(list) => {
            let selectors = Selectors::new(set);
            Some(list.iter().filter_map(|item| project(item, selectors.set_of(item)?)).collect())
        }
        _ => Some(value.clone()),
    }
}

/// The members of a list's field set.
pub(super) struct Selectors<'a> {
    sets: HashMap<Json, &'a Json>,
    /// The fields that identify an item. `None` if items are identified by their values.
    keys: Option<Vec<String>>,
}

impl<'a> Selectors<'a> {
    pub fn new(set: &'a Json) -> Self {
        // Selectors are compared as parsed JSON, because Go escapes JSON in its own way.
        let sets = json::entries(set).filter_map(|(selector, set)| {
            Some((serde_json::from_str::<Json>(selector.get(2..)?).ok()?, set))
        });
        let sets: HashMap<_, _> = sets.collect();
        let fullest = sets.keys().filter_map(Json::as_object).max_by_key(|keys| keys.len());
        Self { keys: fullest.map(|keys| keys.keys().cloned().collect()), sets }
    }

    pub fn identity(&self, item: &Json) -> Json {
        let Some(keys) = &self.keys else { return item.clone() };
        json::object(keys.iter().filter_map(|key| Some((key.clone(), item.get(key)?.clone()))))
    }

    /// What is owned of `item`, if it is selected at all.
    pub fn set_of(&self, item: &Json) -> Option<&'a Json> {
        self.sets.get(&self.identity(item)).copied()
    }
}

/// Every map that is empty in `wanted` but not in `ours`, with `fill` of each of its values.
pub(super) fn emptied(wanted: &Json, ours: &Json, fill: &dyn Fn(&Json) -> Json) -> Option<Json> {
    let wanted = wanted.as_object()?;
    let found = ours.as_object()?.iter().filter_map(|(key, value)| match wanted.is_empty() {
        true => Some((key.clone(), fill(value))),
        false => Some((key.clone(), emptied(wanted.get(key)?, value, fill)?)),
    });
    Some(json::map(found)).filter(|found| !found.is_empty()).map(Json::Object)
}
