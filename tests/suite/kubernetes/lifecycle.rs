//! Creating, changing, pruning and deleting.

use harness::Step;
use harness::values::merged;
use serde_json::json;

use super::cluster::*;

#[test]
fn only_a_new_cluster_or_a_new_single_object_replaces() {
    let cluster = Cluster::new();
    let manifest = config_map("stays", json!({ "a": "1" }));
    let resource = cluster.resource().created(cluster.inputs(&manifest));
    let replaces =
        |patch| resource.changes(&cluster.inputs(merged(&manifest, &patch))).unwrap().replaces();
    assert!(!replaces(json!({ "data": { "a": "2" } })));
    assert!(!replaces(json!({ "apiVersion": "v2" })));
    assert!(replaces(json!({ "apiVersion": "other.test/v1" })));
    assert!(replaces(json!({ "kind": "Secret" })));
    assert!(replaces(json!({ "metadata": { "name": "moves" } })));
    assert!(replaces(json!({ "metadata": { "namespace": "kube-system" } })));
    let moved = resource.changes(&cluster.inputs_with(&manifest, json!({ "clusterId": "other" })));
    assert!(moved.is_ok_and(|diff| diff.replaces() && !diff.deletes_first()));

    let role =
        |more| cluster.inputs(object("rbac.authorization.k8s.io/v1", "ClusterRole", "a:b", more));
    let mut role_resource = cluster.resource().created(role(json!({})));
    let misplaced = role(json!({ "metadata": { "namespace": "ignored" } }));
    assert_eq!(role_resource.up(&misplaced).unwrap(), Step::Update);
    assert!(!role_resource.refresh().unwrap().unwrap().changes());
}

#[test]
fn a_document_that_leaves_is_pruned_unless_skip_delete_keeps_it() {
    let cluster = Cluster::new();
    let [first, second, third] = ["pruned", "kept", "last"].map(|name| config_map(name, json!({})));
    let mut resource =
        cluster.resource().created(cluster.inputs(joined(&[&first, &second, &third])));

    let fewer = cluster.inputs(joined(&[&second, &third]));
    resource.preview(&fewer).unwrap();
    assert!(cluster.plugin.warnings().concat().contains("default/pruned has left the manifest"));
    assert_eq!(resource.up(&fewer).unwrap(), Step::Update);
    assert!(!cluster.has(&config_map_path("pruned")));

    let mark = cluster.sandbox.mark();
    resource.up(&cluster.inputs_with(&third, json!({ "skipDelete": true }))).unwrap();
    assert_eq!(cluster.sandbox.writes_since(mark), [""; 0]);
    let mark = cluster.sandbox.mark();
    resource.destroy().unwrap();
    assert_eq!(cluster.sandbox.mark(), mark, "it needs no cluster at all");
    assert!(cluster.has(&config_map_path("kept")) && cluster.has(&config_map_path("last")));
}

#[test]
fn a_failure_halfway_keeps_what_was_made_and_owns_nothing_else() {
    let cluster = Cluster::new();
    let (good, bad) =
        (config_map("half", json!({})), config_map("other-half", json!({ "a b": "" })));
    let mut resource = cluster.resource();
    resource
        .up(&cluster.inputs(joined(&[&good, &bad])))
        .unwrap_err()
        .mentions(&["default/other-half"]);
    assert_eq!(resource.outputs()["objects"].as_array().unwrap().len(), 1);

    let fixed = config_map("other-half", json!({}));
    cluster.kubectl_with(&["create"], &fixed);
    resource.up(&cluster.inputs(joined(&[&good, &fixed]))).unwrap_err().mentions(&[
        "already exists",
        "pulumi state delete",
        "default/half,v1/ConfigMap/default/other-half",
    ]);
    resource.destroy().unwrap();
    assert!(!cluster.has(&config_map_path("half")) && cluster.has(&config_map_path("other-half")));
}

#[test]
fn wait_outlasts_a_finalizer_and_an_interrupted_recreate_resumes() {
    let cluster = Cluster::new();
    let path = config_map_path("held");
    let inputs = |value: &str| {
        let more =
            json!({ "immutable": true, "metadata": { "finalizers": ["example.test/hold"] } });
        let manifest = merged(&config_map("held", json!({ "a": value })), &more);
        cluster.inputs_with(manifest, json!({ "recreate": true, "wait": true }))
    };
    let release = || cluster.edit("operator", &path, json!({ "metadata": { "finalizers": null } }));
    let mut resource = cluster.resource().created(inputs("1"));

    let held = "held by the finalizer example.test/hold";
    cluster.plugin.cancelled_at(held, || resource.up(&inputs("2")));
    release();
    resource.up(&inputs("2")).unwrap();
    assert_eq!(cluster.get(&path)["data"]["a"], "2");

    resource.timeout = 3.0;
    resource.destroy().unwrap_err().mentions(&["example.test/hold", "timed out"]);
    release();
    resource.destroy().unwrap();
}

#[test]
fn a_custom_resources_map_can_be_emptied() {
    let cluster = Cluster::new();
    let pool = |labels| {
        let mut pool = node_pool("emptied", "t", 0);
        pool["spec"]["nodeLabels"] = labels;
        cluster.inputs(pool)
    };
    let mut resource = cluster.resource().created(pool(json!({ "a": "b" })));
    resource.preview(&pool(json!({}))).unwrap();
    resource.up(&pool(json!({}))).unwrap();
    assert_eq!(
        cluster.get("/apis/oks.dev/v1beta2/nodepools/emptied")["spec"]["nodeLabels"],
        json!({})
    );
    assert!(!resource.refresh().unwrap().unwrap().changes());
    resource.destroy().unwrap_err().mentions(&["last node pool", "skipDelete: true"]);
}

#[test]
fn an_object_outlives_the_api_version_that_it_was_made_in() {
    let cluster = Cluster::new();
    let old = definition("versions.test", "v1beta1");
    let mut crd = cluster.resource().created(cluster.inputs(&old));
    let widget = |version| {
        cluster.inputs(object(&format!("versions.test/{version}"), "Widget", "a", json!({})))
    };
    let mut resource = cluster.resource().created(widget("v1beta1"));

    let mut new = definition("versions.test", "v1");
    let retired =
        merged(&old["spec"]["versions"][0], &json!({ "served": false, "storage": false }));
    new["spec"]["versions"].as_array_mut().unwrap().push(retired);
    crd.up(&cluster.inputs(new)).unwrap();
    harness::eventually("the old version to go", || {
        (!cluster.has("/apis/versions.test/v1beta1")).then_some(())
    });
    cluster.plugin.configure(&json!({}));

    assert!(resource.clone().refresh().unwrap().is_some());
    assert_eq!(resource.up(&widget("v1")).unwrap(), Step::Update);
    resource.destroy().unwrap();
    assert!(!cluster.has("/apis/versions.test/v1/namespaces/default/widgets/a"));
}
