//! Whether a cluster has configuration that is saved and not yet deployed.
//!
//! Qovery's `OUT_OF_DATE` alone does not say: a new description or DNS provider causes it too, and
//! neither calls for a deploy that can take an hour.

use serde_json::{Value as Json, json};

use super::LABELS;
use super::inputs::{Cluster, ClusterDesiredState};
use crate::json::{items_mut, remove};
use crate::qovery::advanced_settings;
use crate::resource::{Change, Saved};

fn is_out_of_date(object: &Json) -> bool {
    object["deployment_status"] == "OUT_OF_DATE"
}

/// For `read`: whether what the program manages has changed since state last saw it deployed.
pub fn is_found(object: &Json, live: &Cluster, saved: &Saved<Cluster>) -> bool {
    // An import, or state from an earlier release, has no earlier reading to compare with.
    let Some(was_found) = saved.outputs.has_undeployed_changes else { return false };
    let [asked, now, before] = [&saved.inputs, live, &saved.last_seen].map(readable);
    is_out_of_date(object) && (was_found || differ_within(&asked, &now, &before))
}

/// Whether `a` and `b` differ in a field that `asked` has.
fn differ_within(asked: &Json, a: &Json, b: &Json) -> bool {
    match asked {
        Json::Object(fields) => fields.iter().any(|(key, it)| differ_within(it, &a[key], &b[key])),
        _ => a != b,
    }
}

/// Whether undeployed changes may be left by a run that failed, was killed or had `state: READY`.
pub fn is_possible(change: &Change<Cluster>) -> bool {
    let is_edited = |old: &Cluster| configuration(old) != configuration(&change.program);
    change.resumed
        || change.outputs.has_undeployed_changes == Some(true)
        || change.earlier.iter().any(|old| old.state == ClusterDesiredState::Ready)
        || (is_out_of_date(&change.raw) && change.earlier.iter().any(is_edited))
}

fn configuration(cluster: &Cluster) -> Json {
    let mut fields = json!(cluster);
    remove(&mut fields, &LABELS);
    remove(&mut fields, &["kubernetesVersion", "stepwise", "preflight"]);
    fields
}

/// What Qovery can tell of the configuration, in one spelling and order.
fn readable(cluster: &Cluster) -> Json {
    let mut fields = configuration(cluster);
    remove(&mut fields, &["state", "forceDestroy", "kubeconfig"]);
    for access in items_mut(&mut fields, "secretManagerAccesses") {
        remove(access, &["authentication.secretKey", "authentication.jsonCredentials"]);
    }
    fields["advancedSettingsJson"] =
        advanced_settings::meaning(cluster.settings().unwrap_or_default()).into();
    normalized(fields)
}

fn normalized(json: Json) -> Json {
    match json {
        Json::String(text) if !text.is_empty() => text.to_lowercase().into(),
        Json::Array(items) if !items.is_empty() => {
            let mut items: Vec<_> = items.into_iter().map(normalized).collect();
            items.sort_by_cached_key(Json::to_string);
            items.into()
        }
        Json::Object(fields) => {
            let fields = fields.into_iter().map(|(key, field)| (key, normalized(field)));
            let fields: Vec<_> = fields.filter(|(_, field)| !field.is_null()).collect();
            if fields.is_empty() { Json::Null } else { fields.into_iter().collect() }
        }
        Json::String(_) | Json::Array(_) | Json::Bool(false) => Json::Null,
        other => other,
    }
}
