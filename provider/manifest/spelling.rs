//! Rewrites of a document: those that make it apply well, and those that make two comparable.

use serde_json::Value as Json;

use crate::json::{items_mut, take};
use crate::kubernetes::packed::{Fields, Packed};
use crate::kubernetes::{group_of, quantity};

/// In the built-in workload and core kinds, the maps whose values are quantities.
const QUANTITY_MAPS: [&str; 9] = [
    "limits",
    "requests",
    "overhead",
    "hard",
    "capacity",
    "min",
    "max",
    "default",
    "defaultRequest",
];

/// Leaves out the fields that a controller fills in, and that manifests hold only as placeholders.
/// Applying them would fight that controller.
pub fn without_placeholders(api_version: &str, kind: &str, mut object: Fields) -> Packed {
    let is_aggregated = object.get("aggregationRule").is_some_and(|rule| !rule.is_null());
    if group_of(api_version) == "rbac.authorization.k8s.io"
        && kind == "ClusterRole"
        && is_aggregated
    {
        object.remove("rules");
    }
    let object = Packed::from(object);
    if !group_of(api_version).ends_with(".k8s.io") || !object.as_str().contains(r#""caBundle":"""#)
    {
        return object;
    }
    let remove_if_empty = |part: &mut Json, path: &str| {
        if crate::json::at(part, path) == "" {
            take(part, path);
        }
    };
    let mut object = object.unpack();
    remove_if_empty(&mut object, "spec.caBundle");
    remove_if_empty(&mut object, "spec.conversion.webhook.clientConfig.caBundle");
    for webhook in items_mut(&mut object, "webhooks") {
        remove_if_empty(webhook, "clientConfig.caBundle");
    }
    Packed::from(&object)
}

/// `value` with one spelling for each amount, so that `1000m` and `1` are equal.
pub fn with_quantities_spelt_out(value: Packed) -> Packed {
    if !QUANTITY_MAPS.iter().any(|key| value.as_str().contains(&format!("\"{key}\":{{"))) {
        return value;
    }
    let Some(fields) = value.fields() else {
        return value.items().into_iter().flatten().map(with_quantities_spelt_out).collect();
    };
    let spelt = fields.into_iter().map(|(key, field)| {
        let amounts = QUANTITY_MAPS.contains(&key.as_str()).then(|| field.fields()).flatten();
        (key, amounts.map_or_else(|| with_quantities_spelt_out(field), in_nanos))
    });
    spelt.collect::<Fields>().into()
}

fn in_nanos(mut amounts: Fields) -> Packed {
    for amount in amounts.values_mut() {
        if let Some(nanos) = quantity::nanos(amount.as_str().trim_matches('"')) {
            *amount = format!("{nanos}n").as_str().into();
        }
    }
    amounts.into()
}
