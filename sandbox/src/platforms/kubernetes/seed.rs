//! What the cluster holds before any program runs.

use serde_json::{Value as Json, json};

use crate::platform::Result;

/// Where the seeded custom resources are served.
pub const CUSTOM_APIS: [&str; 2] = ["/apis/upgrade.cattle.io/v1", "/apis/oks.dev/v1beta2"];
const DEFINITIONS: [&str; 2] = [include_str!("plans.yaml"), include_str!("nodepools.yaml")];

/// Each object, after the collection to post it to.
pub fn objects() -> Result<Vec<(&'static str, Json)>> {
    let mut objects = Vec::new();
    for definition in DEFINITIONS {
        let collection = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
        objects.push((collection, serde_norway::from_str(definition)?));
    }
    objects.push(("/api/v1/namespaces", json!({ "metadata": { "name": "system-upgrade" } })));
    objects.extend((1..=5).map(|number| ("/api/v1/nodes", node(number))));
    Ok(objects)
}

/// `node-1` is the control plane.
fn node(number: u32) -> Json {
    let name = format!("node-{number}");
    let mut labels = json!({ "kubernetes.io/hostname": name, "kubernetes.io/os": "linux" });
    if number == 1 {
        labels["node-role.kubernetes.io/control-plane"] = "true".into();
    }
    json!({
        "metadata": { "name": name, "labels": labels },
        "status": {
            "conditions": [{ "type": "Ready", "status": "True" }],
            "nodeInfo": { "kubeletVersion": "v1.32.0" },
        },
    })
}
