//! A cluster's replacement takes no manifest's volume along unasked.

use harness::{Plugin, Sandbox};
use serde_json::json;

use super::{Account, project};

#[test]
fn a_cluster_that_holds_a_manifests_claim_is_not_replaced_around_it() {
    let sandbox = Sandbox::start(&["outscale"]);
    let plugin = Plugin::start(&sandbox);
    let project = plugin.resource("outscale:OksProject", "shop").created(project(json!({})));
    let account = Account { project, plugin, sandbox };
    let mut cluster = account.cluster(json!({ "name": null }));
    let moved = account.inputs(json!({ "name": null, "cidrPods": "10.93.0.0/16" }));
    assert!(!cluster.changes(&moved).unwrap().deletes_first());

    let claim = json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": { "name": "orders" },
        "spec": { "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "1Gi" } } },
    });
    let manifest = json!({ "clusterId": cluster.id(), "manifest": claim.to_string() });
    account.plugin.resource("outscale:OksManifest", "orders").created(manifest);
    assert!(cluster.changes(&moved).unwrap().deletes_first());

    // With `--target`, the engine goes on to the deletion without asking the manifest.
    let mark = account.sandbox.mark();
    cluster.delete().unwrap_err().mentions(&["the PersistentVolumeClaim `default/orders`"]);
    assert_eq!(account.sandbox.writes_since(mark), [""; 0]);
}
