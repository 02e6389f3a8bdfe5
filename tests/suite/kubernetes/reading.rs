//! What Check makes of manifests.

use harness::values::unknown;
use serde_json::json;

use super::cluster::*;

#[test]
fn check_says_what_is_wrong_and_where() {
    let cluster = Cluster::new();
    let (one, two) = (config_map("one", json!({})), config_map("two", json!({})));
    let waiting =
        |wait_for| cluster.inputs_with(joined(&[&one, &two]), json!({ "waitFor": wait_for }));
    let cases = [
        (cluster.inputs("# Only a comment.\n"), "holds no object"),
        (cluster.inputs("./pool.yaml"), "not a path"),
        (
            cluster.inputs("apiVersion: v1\nkind: Pod\nmetadata: {generateName: a}"),
            "no `metadata.name`",
        ),
        (
            cluster.inputs("\napiVersion: v1\nkind: Pod\nmetadata: {name: no}"),
            "line 2: `metadata.name` must be text",
        ),
        (cluster.inputs(joined(&[&one, &one])), "line 8: line 2 has the same object"),
        (
            cluster.inputs_with(&one, json!({ "recreate": true, "skipDelete": true })),
            "`skipDelete` forbids",
        ),
        (waiting(json!({ "fields": { "a": "b" } })), "is required with several objects"),
        (waiting(json!({ "fields": {}, "target": "ConfigMap/three" })), "must name an object"),
        (
            waiting(json!({ "fields": { "a[": "b" }, "target": "ConfigMap/one" })),
            "bad JSONPath `a[`",
        ),
        (
            waiting(json!({ "fields": { "a": "b)|(c" }, "target": "ConfigMap/one" })),
            "bad regular expression",
        ),
    ];
    for (inputs, reason) in cases {
        cluster.resource().check(&inputs).unwrap().accepted().unwrap_err().mentions(&[reason]);
    }
    let pending = json!({ "manifest": unknown(), "waitFor": { "fields": {}, "target": "A/b" } });
    cluster.resource().check(&cluster.inputs_with("", pending)).unwrap().accepted().unwrap();
}

#[test]
fn an_exported_list_applies_again() {
    let cluster = Cluster::new();
    let manifest =
        joined(&[&config_map("exported", json!({ "a": "1" })), &deployment("exported", "web")]);
    let mut original = cluster.resource().created(cluster.inputs(&manifest));
    let exported =
        cluster.kubectl_with(&["get", "--output=yaml", "--show-managed-fields"], &manifest);
    original.destroy().unwrap();

    let mut copy = cluster.resource().created(cluster.inputs(exported));
    assert!(!copy.refresh().unwrap().unwrap().changes());
    assert_eq!(cluster.get(&config_map_path("exported"))["data"]["a"], "1");
}
