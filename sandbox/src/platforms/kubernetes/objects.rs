//! Where the objects of an upgrade are, and how to read them.

use serde_json::Value as Json;

use crate::platforms::json::Fields;

pub const PLANS: &str = "/apis/upgrade.cattle.io/v1/namespaces/system-upgrade/plans";
pub const JOBS: &str = "/apis/batch/v1/namespaces/system-upgrade/jobs";
pub const CORE: &str = "/api/v1/namespaces/system-upgrade";
pub const NODES: &str = "/api/v1/nodes";
pub const HOSTNAME: &str = "kubernetes.io/hostname";
/// The label that names the Plan of a Job or pod.
pub const PLAN_LABEL: &str = "upgrade.cattle.io/plan";

pub fn name_of(object: &Json) -> &str {
    object["metadata"].text("name")
}

pub fn uid_of(object: &Json) -> &str {
    object["metadata"].text("uid")
}

pub fn label<'a>(object: &'a Json, key: &str) -> &'a str {
    object["metadata"]["labels"].text(key)
}

pub fn is_terminating(object: &Json) -> bool {
    object["metadata"].has("deletionTimestamp")
}

/// The UID of the object that made this one, or empty text.
pub fn owner_of(object: &Json) -> &str {
    object["metadata"]["ownerReferences"][0].text("uid")
}

/// Whether the condition `name` is true in `status`.
pub fn holds(status: &Json, name: &str) -> bool {
    status.items("conditions").iter().any(|each| each["type"] == name && each["status"] == "True")
}

pub fn has_pod_ended(pod: &Json) -> bool {
    matches!(pod["status"].text("phase"), "Succeeded" | "Failed")
}

/// An absent selector matches nothing.
pub fn selects(selector: &Json, labels: &Json) -> bool {
    let mut exact = selector["matchLabels"].as_object().into_iter().flatten();
    let holds = |requirement: &Json| {
        let value = &labels[requirement.text("key")];
        match requirement.text("operator") {
            "In" => requirement.items("values").contains(value),
            "NotIn" => !requirement.items("values").contains(value),
            "Exists" => !value.is_null(),
            "DoesNotExist" => value.is_null(),
            _ => false,
        }
    };
    selector.is_object()
        && exact.all(|(key, value)| labels[key] == *value)
        && selector.items("matchExpressions").iter().all(holds)
}

pub fn timestamp() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}
