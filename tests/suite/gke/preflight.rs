//! The check of a new version, and stepwise upgrades.

use harness::values::merged;
use harness::{Plugin, Sandbox, unknown};
use serde_json::json;

use super::{Gke, NEW, OLD, cluster_at, fail_next, pool};
use crate::estate::{TIGHT_BUDGET, add_tight_budget};

const NEWEST: &str = "1.35.3-gke.300";

#[test]
fn a_pool_is_judged_against_the_version_that_its_cluster_gets_in_the_same_run() {
    let gke = Gke::start();
    let (cluster, workers) =
        (gke.cluster().created(cluster_at(OLD)), gke.pool().created(pool(json!({}))));
    let new_run = || gke.plugin.configure(&json!({}));
    let raised = pool(json!({ "version": NEW }));

    new_run();
    workers.preview(&raised).unwrap_err().mentions(&["ahead of its cluster on 1.33.10-gke.200"]);
    cluster.preview(&cluster_at("1.34.9-gke.1")).unwrap_err().mentions(&[
        "not on offer",
        NEW,
        "1.34.1-gke.4700",
    ]);
    cluster.preview(&cluster_at(NEWEST)).unwrap_err().mentions(&["go to 1.34 first", NEW]);
    cluster.preview(&cluster_at("1.33.4-gke.900")).unwrap_err().mentions(&["cannot go down", NEW]);
    gke.cluster()
        .preview(&cluster_at("1.32.4-gke.200"))
        .unwrap_err()
        .mentions(&["for a new cluster", OLD]);

    new_run();
    cluster.preview(&cluster_at(NEW)).unwrap();
    workers.preview(&raised).unwrap();
    workers
        .preview(&pool(json!({ "version": NEWEST })))
        .unwrap_err()
        .mentions(&["its cluster on 1.34.6", NEW]);

    new_run();
    cluster
        .preview(&merged(&cluster_at(OLD), &json!({ "controlPlane": { "version": unknown() } })))
        .unwrap();
    gke.plugin.wait_for_warning("`controlPlane.version` is not known yet");
    workers.preview(&raised).unwrap();
}

#[test]
fn a_stepwise_upgrade_runs_a_failed_step_again() {
    let gke = Gke::start();
    let mut cluster = gke.cluster().created(cluster_at(OLD));
    let inputs = merged(&cluster_at(NEWEST), &json!({ "stepwise": true }));
    cluster.preview(&inputs).unwrap();
    let path = format!("{OLD} → {NEW} → {NEWEST}");
    assert!(gke.plugin.logs().iter().any(|log| log.message.contains(&path)));

    let mark = gke.sandbox.mark();
    fail_next(&gke.sandbox, "update", "a replica is unhealthy");
    cluster.up(&inputs).unwrap_err().mentions(&[NEW, "a replica is unhealthy"]);
    cluster.up(&inputs).unwrap();
    let writes = gke.sandbox.requests_since(mark).into_iter().filter(|each| each.is_write());
    let versions: Vec<_> =
        writes.map(|each| each.body["controlPlane"]["version"].clone()).collect();
    assert_eq!(versions, [NEW, OLD, NEW, NEWEST], "it is made whole before it goes on");
    cluster.assert_settled(&inputs);
}

#[test]
fn the_cluster_itself_is_checked_with_a_token_from_google() {
    let sandbox = Sandbox::start(&["gke", "upgrade"]);
    let gke = Gke { plugin: Plugin::start(&sandbox), sandbox };
    let (cluster, workers) =
        (gke.cluster().created(cluster_at(OLD)), gke.pool().created(pool(json!({}))));
    add_tight_budget(&gke.sandbox);
    cluster.preview(&cluster_at(NEW)).unwrap();
    gke.plugin.wait_for_warning(TIGHT_BUDGET);
    let enforced = pool(json!({ "version": NEW, "preflight": { "mode": "Enforce" } }));
    workers.preview(&enforced).unwrap_err().mentions(&[TIGHT_BUDGET]);
}
