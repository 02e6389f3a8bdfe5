//! Deleting an object must not take another resource's objects along.

use serde_json::{Value as Json, json};

use super::cluster::*;
use super::safeguards::assert_refused;

fn secret_in(namespace: &str) -> Json {
    object("v1", "Secret", "precious", json!({ "metadata": { "namespace": namespace } }))
}

#[test]
fn a_namespace_or_definition_stays_while_it_holds_another_manifests_object() {
    let cluster = Cluster::with_real_controllers();
    let widget = object("shared.test/v1", "Widget", "a", json!({}));
    for (holder, held, name) in [
        (
            object("v1", "Namespace", "shared", json!({})),
            secret_in("shared"),
            "Secret shared/precious",
        ),
        (definition("shared.test", "v1"), widget, "Widget default/a"),
    ] {
        let rest = config_map("beside-shared", json!({}));
        let mut resource = cluster.resource().created(cluster.inputs(joined(&[&holder, &rest])));
        let mut other = cluster.plugin.resource(TOKEN, "other").created(cluster.inputs(&held));
        cluster.plugin.configure(&json!({}));

        let said = [&format!("deleting it would delete {name} too")[..]];
        assert_refused(&cluster, &resource, &cluster.inputs(&rest), &said);
        resource.destroy().unwrap_err().mentions(&said);
        assert!(other.refresh().unwrap().is_some());

        other.destroy().unwrap();
        resource.up(&cluster.inputs(&rest)).unwrap();
        resource.destroy().unwrap();
    }
}

#[test]
fn renaming_a_lone_namespace_keeps_the_old_one_until_its_objects_have_moved() {
    let cluster = Cluster::new();
    let named = |name| cluster.inputs(object("v1", "Namespace", name, json!({})));
    let mut resource = cluster.resource().created(named("old-name"));
    cluster.plugin.resource(TOKEN, "other").created(cluster.inputs(secret_in("old-name")));
    cluster.plugin.configure(&json!({}));
    resource.up(&named("new-name")).unwrap_err().mentions(&["Secret old-name/precious"]);
    assert_eq!(cluster.get("/api/v1/namespaces/old-name")["status"]["phase"], "Active");
}

#[test]
fn an_imported_object_counts_though_it_bears_no_mark() {
    let cluster = Cluster::new();
    let (namespace, rest) =
        (object("v1", "Namespace", "adopted", json!({})), config_map("beside-adopted", json!({})));
    let mut resource = cluster.resource().created(cluster.inputs(joined(&[&namespace, &rest])));
    cluster.kubectl_with(&["create"], secret_in("adopted"));
    let mut other = cluster.plugin.resource(TOKEN, "other");
    let inputs = other.import(&format!("{}/v1/Secret/adopted/precious", cluster.id)).unwrap();

    cluster.plugin.configure(&json!({}));
    assert_refused(&cluster, &resource, &cluster.inputs(&rest), &["Secret adopted/precious"]);
    cluster.plugin.configure(&json!({}));
    other.up(&inputs).unwrap();
    resource.delete().unwrap_err().mentions(&["Secret adopted/precious"]);

    // Once no resource has it, it is just something that was left in the namespace.
    resource.destroy().unwrap();
}

#[test]
fn an_owner_is_neither_deleted_nor_recreated_under_another_manifests_secret() {
    let cluster = Cluster::new();
    let inputs = |app| cluster.inputs_with(deployment("owner", app), json!({ "recreate": true }));
    let mut resource = cluster.resource().created(inputs("one"));
    let uid = &resource.outputs()["objects"][0]["uid"];
    let owner =
        json!({ "apiVersion": "apps/v1", "kind": "Deployment", "name": "owner", "uid": uid });
    let owned =
        object("v1", "Secret", "owned", json!({ "metadata": { "ownerReferences": [owner] } }));
    cluster.plugin.resource(TOKEN, "other").created(cluster.inputs(owned));

    assert_refused(&cluster, &resource, &inputs("two"), &["Secret default/owned"]);
    resource.destroy().unwrap_err().mentions(&["Secret default/owned"]);
}

#[test]
fn a_delete_spares_an_object_that_the_same_run_has_imported_into_another_resource() {
    let cluster = Cluster::new();
    let [first, second] = ["left-behind", "handed-over"].map(|name| config_map(name, json!({})));
    let mut resource = cluster.resource().created(cluster.inputs(joined(&[&first, &second])));
    cluster.plugin.configure(&json!({}));
    let mut heir = cluster.plugin.resource(TOKEN, "heir");
    let inputs = heir.import(&format!("{}/v1/ConfigMap/default/handed-over", cluster.id)).unwrap();
    heir.up(&inputs).unwrap();
    resource.delete().unwrap();
    assert!(
        cluster.has(&config_map_path("handed-over"))
            && !cluster.has(&config_map_path("left-behind"))
    );
}
