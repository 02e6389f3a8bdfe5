//! `OksNodePool`, and the pools' part in an upgrade of their cluster.

use harness::values::merged;
use harness::{Finished, Resource};
use serde_json::{Value as Json, json};

use super::Account;

const POOL: &str = "/apis/oks.dev/v1beta2/nodepools/workers";

fn inputs(cluster: &Resource, patch: Json) -> Json {
    let base = json!({
        "clusterId": cluster.id(), "name": "workers", "nodeType": "tinav6.c2r4p3", "desiredNodes": 2,
        "upgradeStrategy": { "autoUpgradeEnabled": true },
    });
    merged(&base, &patch)
}

fn script(account: &Account, script: Json) {
    account.sandbox.control("PUT", "/platforms/kubernetes/node-pools/workers", script);
}

fn live(account: &Account) -> Json {
    account.sandbox.vendor("kubernetes", "GET", POOL, Json::Null).ok()
}

#[test]
fn an_upgrade_is_not_done_while_a_pool_that_follows_it_is_unready() {
    let account = Account::with_kubernetes();
    let mut cluster = account.cluster(json!({}));
    account.plugin.resource("outscale:OksNodePool", "workers").created(inputs(&cluster, json!({})));

    let raised = account.inputs(json!({ "version": "1.32" }));
    script(&account, json!({ "error": "no capacity" }));
    account.plugin.cancelled_at("its last error is: no capacity", || cluster.up(&raised));
    assert!(account.plugin.statuses().iter().any(|it| it.contains("workers: 0/2 nodes ready")));
    assert_eq!(account.stored(&cluster)["version"], "1.32");

    cluster.refresh().unwrap();
    cluster.timeout = 2.0;
    cluster.up(&raised).unwrap_err().mentions(&["NodePool workers", "timed out"]);
    cluster.timeout = 0.0;
    script(&account, json!({}));
    cluster.up(&raised).unwrap();
    assert_eq!(live(&account)["status"]["progress"]["ready"], 2);
    cluster.assert_settled(&raised);
}

#[test]
fn a_pool_is_replaced_scaled_and_emptied() {
    let account = Account::with_kubernetes();
    let cluster = account.cluster(json!({}));
    let labelled = inputs(
        &cluster,
        json!({ "nodeLabels": { "a": "1", "b": "2" }, "fgpu": { "model": "nvidia-l40" } }),
    );
    let mut pool = account.plugin.resource("outscale:OksNodePool", "workers").created(labelled);

    // The old status lasts for a second, and says that all is ready.
    script(&account, json!({ "staleSeconds": 20, "seconds": 20 }));
    let larger =
        inputs(&cluster, json!({ "nodeType": "tinav6.c4r8p3", "nodeLabels": { "a": "1" } }));
    pool.up(&larger).unwrap();
    assert!(account.plugin.statuses().iter().any(|it| it.contains("reconciliation")));
    let spec = live(&account)["spec"].take();
    assert_eq!((&spec["nodeLabels"], &spec["fgpu"]), (&json!({ "a": "1" }), &Json::Null));

    script(&account, json!({}));
    let scaling = |least| {
        merged(
            &larger,
            &json!({ "autoscaling": true, "minNodes": least, "desiredNodes": least, "maxNodes": 9 }),
        )
    };
    pool.up(&scaling(2)).unwrap();
    account
        .sandbox
        .vendor("kubernetes", "PATCH", POOL, json!({ "spec": { "desiredNodes": 5 } }))
        .ok();
    pool.up(&scaling(3)).unwrap();
    assert_eq!(pool.outputs()["readyNodes"], 5, "the autoscaler's choice was undone");
    pool.assert_settled(&scaling(3));

    let discover = |more: &[&str]| {
        Finished::of(account.sandbox.plugin_command().args(["discover", "outscale"]).args(more))
    };
    assert!(!discover(&[]).succeeds().contains("OksNodePool"));
    assert!(discover(&["--type", "OksNodePool"]).succeeds().contains(&pool.id()));

    pool.destroy().unwrap();
    account.plugin.wait_for_warning("stays with no nodes");
    assert_eq!(live(&account)["status"]["progress"]["ready"], 0);
}

#[test]
fn a_pool_that_moves_from_a_manifest_is_not_deleted() {
    let account = Account::with_kubernetes();
    let cluster = account.cluster(json!({}));
    let object = json!({
        "apiVersion": "oks.dev/v1beta2", "kind": "NodePool", "metadata": { "name": "workers" },
        "spec": { "nodeType": "tinav6.c2r4p3" },
    });
    let manifest = json!({ "clusterId": cluster.id(), "manifest": object.to_string() });
    let mut old = account.plugin.resource("outscale:OksManifest", "old").created(manifest);
    account.plugin.configure(&json!({}));

    let mark = account.sandbox.mark();
    account
        .plugin
        .resource("outscale:OksNodePool", "new")
        .import(&format!("{}/workers", cluster.id()))
        .unwrap();
    old.delete().unwrap();
    assert_eq!(account.sandbox.writes_since(mark), [""; 0]);
}
