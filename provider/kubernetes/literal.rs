//! Holds a live object against its manifest without the API server's help.

use serde_json::Value as Json;

use super::claims::has_dropped;
use super::fields::our_set;
use super::quantity;
use crate::json::{entries, merge};

/// Whether `live` has all of `manifest`, and nothing else that we set. It allows for what every
/// server does to an object, but not for what a webhook does.
pub fn matches(live: &Json, manifest: &Json) -> bool {
    let covers_field = |(key, wanted): (&String, &Json)| match key.as_str() {
        "status" => true,
        // The API server drops the namespace of a cluster-scoped object.
        "metadata" => entries(wanted)
            .all(|(key, it)| key == "namespace" || covers(&live["metadata"][key], it)),
        _ => covers(&live[key], wanted),
    };
    entries(manifest).all(covers_field)
        && !our_set(live).is_some_and(|ours| has_dropped(ours, live, manifest))
}

fn covers(live: &Json, wanted: &Json) -> bool {
    let amount = |value: &Json| match value {
        Json::String(text) => quantity::nanos(text),
        Json::Number(number) => quantity::nanos(&number.to_string()),
        _ => None,
    };
    match (live, wanted) {
        (_, Json::Null) => true,
        (_, Json::Object(wanted)) => wanted.iter().all(|(key, it)| covers(&live[key], it)),
        (Json::Array(live), Json::Array(wanted)) => {
            live.len() == wanted.len() && live.iter().zip(wanted).all(|(a, b)| covers(a, b))
        }
        // Built-in kinds drop their zero values.
        (Json::Null, Json::Array(wanted)) => wanted.is_empty(),
        (Json::Null, _) => *wanted == "" || *wanted == false || *wanted == 0,
        _ => live == wanted || amount(live).is_some_and(|live| Some(live) == amount(wanted)),
    }
}

/// What a forced apply of `manifest` would give, if the server kept all that it was sent.
pub fn applied(live: &Json, manifest: &Json) -> Json {
    let mut applied = live.clone();
    if let Some(ours) = our_set(live) {
        remove_dropped(&mut applied, ours, manifest);
    }
    merge(&mut applied, manifest);
    applied
}

fn remove_dropped(object: &mut Json, ours: &Json, manifest: &Json) {
    let Json::Object(fields) = object else { return };
    fields.retain(|name, field| {
        let Some(ours) = ours.get(format!("f:{name}")) else { return true };
        remove_dropped(field, ours, &manifest[name]);
        let is_shared = entries(ours).next().is_some() && entries(field).next().is_some();
        manifest.get(name).is_some() || is_shared
    });
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn defaults_and_spelling_pass_but_a_value_or_a_dropped_field_does_not() {
        let set = json!({ "f:spec": { "f:cpu": {}, "f:old": {} } });
        let ours = json!({ "manager": "pulumi-flotilla", "operation": "Apply", "fieldsV1": set });
        let live = json!({
            "metadata": { "managedFields": [ours] },
            "spec": { "cpu": "1", "old": 1, "default": 1 },
        });
        assert!(matches(&live, &json!({ "spec": { "cpu": "1000m", "old": 1, "args": [] } })));
        assert!(!matches(&live, &json!({ "spec": { "cpu": "2", "old": 1 } })));
        let trimmed = json!({ "spec": { "cpu": "1" } });
        assert!(!matches(&live, &trimmed));
        assert_eq!(applied(&live, &trimmed)["spec"], json!({ "cpu": "1", "default": 1 }));
    }
}
