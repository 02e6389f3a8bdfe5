//! Label selectors.

use serde_json::Value as Json;

use crate::json::{entries, items, text};

/// The requirements of a `LabelSelector`, each as the API server takes it in a query.
pub fn terms(selector: &Json) -> Vec<String> {
    let labels = entries(&selector["matchLabels"]).map(|(key, it)| format!("{key}={}", text(it)));
    let expressions = items(&selector["matchExpressions"]).iter().map(|requirement| {
        let key = text(&requirement["key"]);
        let values: Vec<_> = items(&requirement["values"]).iter().map(text).collect();
        match text(&requirement["operator"]) {
            "Exists" => key.to_owned(),
            "DoesNotExist" => format!("!{key}"),
            operator => format!("{key} {} ({})", operator.to_lowercase(), values.join(",")),
        }
    });
    labels.chain(expressions).collect()
}

/// Whether a `LabelSelector` takes `object`. A null one takes nothing, and an empty one everything.
pub fn matches(selector: &Json, object: &Json) -> bool {
    let labels = &object["metadata"]["labels"];
    let is_met = |requirement: &Json| {
        let value = &labels[text(&requirement["key"])];
        match text(&requirement["operator"]) {
            "Exists" => !value.is_null(),
            "DoesNotExist" => value.is_null(),
            operator => items(&requirement["values"]).contains(value) == (operator == "In"),
        }
    };
    selector.is_object()
        && entries(&selector["matchLabels"]).all(|(key, value)| labels[key] == *value)
        && items(&selector["matchExpressions"]).iter().all(is_met)
}
