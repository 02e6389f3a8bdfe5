//! Clusters that are gone, unreachable or unreliable.

use serde_json::{Value as Json, json};

use super::cluster::*;

#[test]
fn a_cluster_that_is_gone_takes_its_manifests_but_an_unreachable_one_does_not() {
    let cluster = Cluster::new();
    let mut resource = cluster.resource().created(cluster.inputs(config_map("orphan", json!({}))));
    cluster.sandbox.fault(json!({ "platform": "kubernetes", "effect": "dropBefore", "times": 0 }));
    resource.refresh().unwrap_err().mentions(&["did not answer", "adminWhitelists"]);
    cluster.sandbox.clear_faults();

    let path = format!("/api/v2/clusters/{}", cluster.id);
    let oks = |method| cluster.sandbox.vendor("outscale", method, &path, Json::Null);
    cluster.sandbox.behave("outscale", json!({ "keepsDeleted": false }));
    oks("DELETE").ok();
    harness::eventually("the cluster to go", || (oks("GET").status == 404).then_some(()));
    assert_eq!(resource.clone().refresh().unwrap(), None, "in a run that has a kubeconfig");
    cluster.plugin.configure(&json!({}));
    assert_eq!(resource.clone().refresh().unwrap(), None, "in a new run");
    resource.destroy().unwrap();
}

#[test]
fn a_create_whose_answer_is_lost_is_found_and_not_refused() {
    let cluster = Cluster::new();
    cluster
        .sandbox
        .fault(json!({ "platform": "kubernetes", "role": "write", "effect": "dropAfter" }));
    let mark = cluster.sandbox.mark();
    let resource =
        cluster.resource().created(cluster.inputs(object("v1", "ConfigMap", "lost", json!({}))));
    assert_eq!(cluster.sandbox.writes_since(mark).len(), 1);
    let live = cluster.get(&config_map_path("lost"));
    assert_eq!(resource.outputs()["objects"][0]["uid"], live["metadata"]["uid"]);
}

#[test]
fn an_expired_certificate_is_replaced() {
    let cluster = Cluster::new();
    let mut resource = cluster.resource().created(cluster.inputs(config_map("renewed", json!({}))));
    cluster.sandbox.fault(json!({ "platform": "kubernetes", "effect": "expireToken" }));
    let mark = cluster.sandbox.mark();
    assert!(resource.refresh().unwrap().is_some());
    let requests = cluster.sandbox.requests_since(mark);
    assert_eq!(requests.iter().filter(|each| each.path.ends_with("/kubeconfig")).count(), 1);
}
