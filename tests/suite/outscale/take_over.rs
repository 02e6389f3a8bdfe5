//! A stack that was made with the bridged `outscale` package moves over.

use harness::values::merged;
use harness::{Stack, State};
use serde_json::json;

use super::{Account, project};

#[test]
fn the_bridged_types_are_taken_over_without_a_write() {
    let account = Account::new();
    let shared = json!({ "tags": { "team": "shop" }, "autoMaintenances": {
        "minorUpgradeMaintenance": {}, "patchUpgradeMaintenance": { "enabled": true },
    }});
    let (cluster, mut inputs) = (account.cluster(shared.clone()), account.inputs(shared));
    let bookkeeping =
        json!({ "requestId": "1", "apiRegion": null, "__meta": "{\"schema_version\":0}" });
    let mut outputs = merged(&cluster.outputs(), &bookkeeping);
    outputs["admissionFlags"] = json!({
        "enableAdmissionPluginsActual": [], "disableAdmissionPluginsActual": [],
        "appliedAdmissionPlugins": outputs["appliedAdmissionPlugins"].take(),
    });
    let saved = |id, inputs, outputs| {
        let inputs = merged(inputs, &json!({ "__defaults": [] }));
        State { id, inputs, outputs, ..State::default() }
    };
    let project = project(json!({}));
    let old_project =
        saved(account.project.id(), &project, merged(&account.project.outputs(), &bookkeeping));
    let old_cluster = saved(cluster.id(), &inputs, outputs);

    inputs["projectId"] = "${shop.id}".into();
    let stack = Stack::new(
        &account.sandbox,
        json!({ "resources": {
            "shop": { "type": "flotilla:outscale:OksProject", "properties": project },
            "web": { "type": "flotilla:outscale:OksCluster", "properties": inputs },
        }}),
    );
    stack.load_foreign_state(&[
        ("outscale:index/oksProject:OksProject", "shop", old_project),
        ("outscale:index/oksCluster:OksCluster", "web", old_cluster),
    ]);
    let mark = account.sandbox.mark();
    stack.up().succeeds();
    stack.expect_no_changes();
    assert_eq!(account.sandbox.writes_since(mark), [""; 0]);
    let web = &stack.resources()["web"];
    assert_eq!([&web["type"], &web["id"]], ["flotilla:outscale:OksCluster", &cluster.id()]);
    assert!(web["outputs"]["kubeconfig"]["ciphertext"].is_string(), "it was saved in plain text");
}
