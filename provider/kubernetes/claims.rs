//! Rewrites `managedFields`, because an apply removes only the fields that we alone own.

use serde_json::{Map, Value as Json, json};

use super::apply::{FIELD_MANAGER, Ownership};
use super::fields::{entries, has_ours, is_apply, is_kubectl, is_main, is_ours, union};
use crate::json::{self, items, merge, text};

/// The names under which kubectl writes a whole object, as opposed to an edit.
const KUBECTL_AUTHORS: [&str; 2] = ["kubectl-client-side-apply", "kubectl-create"];

/// The `managedFields` that `live` needs before `wanted` is applied. `None` if it has them.
pub fn before_applying(wanted: &Json, live: &Json, ownership: &Ownership) -> Option<Vec<Json>> {
    if has_ours(live) && !has_edits(live) {
        return None;
    }
    let mut claimed =
        inherited(live, ownership.is_predecessor).unwrap_or_else(|| entries(live).to_vec());
    if let Some(saved) = ownership.saved {
        reclaim_dropped(&mut claimed, saved, wanted);
    }
    (claimed != entries(live)).then_some(claimed)
}

/// The `managedFields` of `live`, changed so that we alone own the fields at these dotted `paths`.
/// `None` if one of them has a manager that we may not overrule.
pub fn taking(paths: &[&str], live: &Json, ownership: &Ownership) -> Option<Vec<Json>> {
    let (mut claimed, mut taken) = (entries(live).to_vec(), json!({}));
    for path in paths {
        let in_set = format!("f:{}", path.replace('.', ".f:"));
        for entry in claimed.iter_mut().filter(|entry| !is_ours(entry)) {
            let had_it = !json::take(entry, &format!("fieldsV1.{in_set}")).is_null();
            if had_it && !ownership.may_take_from(text(&entry["manager"])) {
                return None;
            }
        }
        json::put(&mut taken, &in_set, set_of_all(json::at(live, path)));
    }
    add_to_ours(&mut claimed, &live["apiVersion"], taken);
    Some(claimed)
}

/// The field set that selects all of `value`.
fn set_of_all(value: &Json) -> Json {
    let fields = json::entries(value).map(|(name, field)| (format!("f:{name}"), set_of_all(field)));
    json::object(fields.chain(value.is_object().then(|| (".".to_owned(), json!({})))))
}

/// Whether kubectl owns any part of `live`.
pub fn has_edits(live: &Json) -> bool {
    entries(live).iter().any(is_an_edit)
}

/// Whether kubectl owns a part of `live` that `old` has and `new` has not.
pub fn keeps_dropped(live: &Json, old: &Json, new: &Json) -> bool {
    entries(live).iter().any(|entry| is_an_edit(entry) && has_dropped(&entry["fieldsV1"], old, new))
}

/// Whether the field `set` selects something in `old` but not in `new`.
pub fn has_dropped(set: &Json, old: &Json, new: &Json) -> bool {
    json::entries(set).any(|(selector, inner)| {
        let kept = select(new, selector);
        select(old, selector).is_some_and(|old| kept.is_none_or(|new| has_dropped(inner, old, new)))
    })
}

fn is_an_edit(entry: &Json) -> bool {
    is_kubectl(text(&entry["manager"])) && entry["subresource"] != "status"
}

fn our_entry(version: &Json, fields: Json) -> Json {
    json!({
        "manager": FIELD_MANAGER, "operation": "Apply", "apiVersion": version,
        "fieldsType": "FieldsV1", "fieldsV1": fields,
    })
}

/// The `managedFields` of `live`, changed so that we own what its earlier authors set. `None` if it
/// has no such authors, or if we have applied before: what they set after that is not ours.
fn inherited(live: &Json, is_predecessor: fn(&str) -> bool) -> Option<Vec<Json>> {
    let is_author = |entry: &&Json| {
        let manager = text(&entry["manager"]);
        let is_kubectl =
            KUBECTL_AUTHORS.contains(&manager) || (is_kubectl(manager) && is_apply(entry));
        is_main(entry) && (is_kubectl || is_predecessor(manager))
    };
    let (authors, others): (Vec<_>, Vec<_>) = entries(live).iter().partition(is_author);
    let version = &authors.first().filter(|_| !has_ours(live))?["apiVersion"];
    let mut fields = union(authors.iter().copied().filter(|entry| entry["apiVersion"] == *version));
    fields.as_object_mut()?.remove(".");
    Some(others.into_iter().cloned().chain([our_entry(version, fields)]).collect())
}

/// Moves from kubectl's entries to ours the fields that `old` has and `new` has not.
fn reclaim_dropped(entries: &mut Vec<Json>, old: &Json, new: &Json) {
    let mut reclaimed = json!({});
    entries.retain_mut(|entry| {
        let set = if is_an_edit(entry) { entry.get_mut("fieldsV1") } else { None };
        let Some(taken) = set.and_then(|set| take_dropped(set, old, Some(new))) else {
            return true;
        };
        merge(&mut reclaimed, &taken);
        !is_whole(&entry["fieldsV1"])
    });
    if !is_whole(&reclaimed) {
        add_to_ours(entries, &old["apiVersion"], reclaimed);
    }
}

fn add_to_ours(entries: &mut Vec<Json>, version: &Json, fields: Json) {
    match entries.iter_mut().find(|entry| is_ours(entry)) {
        Some(ours) => merge(ours, &json!({ "fieldsV1": fields })),
        None => entries.push(our_entry(version, fields)),
    }
}

/// An empty field set stands for the whole value.
fn is_whole(set: &Json) -> bool {
    set.as_object().is_some_and(Map::is_empty)
}

/// Removes from the field `set`, and returns, the fields that `old` has and `new` lacks. Fields
/// within a list are left alone, because state may hold a list whole, with others' items.
fn take_dropped(set: &mut Json, old: &Json, new: Option<&Json>) -> Option<Json> {
    let mut taken = Map::new();
    set.as_object_mut()?.retain(|selector, inner| {
        let new = new.and_then(|new| select(new, selector));
        let Some(old) = select(old, selector).filter(|_| !old.is_array()) else { return true };
        let part = match is_whole(inner) {
            true => new.is_none().then(|| json!({})),
            false => take_dropped(inner, old, new),
        };
        let Some(part) = part else { return true };
        taken.insert(selector.clone(), part);
        !is_whole(inner)
    });
    (!taken.is_empty()).then(|| taken.into())
}

/// The part of a manifest that a member of a field set stands for.
fn select<'a>(value: &'a Json, selector: &str) -> Option<&'a Json> {
    match selector.split_once(':') {
        None => Some(value),
        Some(("f", name)) => value.get(name),
        Some(("k", keys)) => {
            let keys: Map<_, _> = serde_json::from_str(keys).ok()?;
            // A manifest may leave a key to its default, as with a port's protocol.
            let has = |item: &Json, (key, it): (&String, _)| item.get(key).is_none_or(|v| v == it);
            items(value).iter().find(|item| keys.iter().all(|key| has(item, key)))
        }
        Some((_, item)) => {
            let item: Json = serde_json::from_str(item).ok()?;
            items(value).iter().find(|each| **each == item)
        }
    }
}
