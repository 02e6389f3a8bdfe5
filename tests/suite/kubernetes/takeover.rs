//! Objects that another tool made.

use harness::values::merged;
use harness::{State, Step};
use serde_json::json;

use super::cluster::*;

#[test]
fn the_outscale_packages_state_is_taken_over_without_a_write() {
    let cluster = Cluster::new();
    let (manifest, path) =
        (config_map("bridged", json!({ "a": "1", "b": "2" })), config_map_path("bridged"));
    let as_vendor = ["apply", "--server-side", "--field-manager=terraform-provider-outscale"];
    cluster.kubectl_with(&as_vendor, &manifest);
    let (live, inputs) = (cluster.get(&path), cluster.inputs(&manifest));
    let id = live["metadata"]["uid"].as_str().unwrap().to_owned();
    let outputs =
        json!({ "id": id, "object": joined(&[&live]), "skipDelete": false, "wait": false });
    let outputs = merged(&inputs, &outputs);
    let mut resource = cluster.resource();
    resource.state = Some(State { id, inputs: inputs.clone(), outputs, init_errors: Vec::new() });

    let both = cluster.inputs(joined(&[&manifest, &config_map("dropped", json!({}))]));
    let mut several = resource.clone();
    let state = several.state.as_mut().unwrap();
    (state.inputs, state.outputs) = (both.clone(), merged(&state.outputs, &both));
    several.up(&both).unwrap();
    assert!(cluster.has(&config_map_path("dropped")), "that package applied one document only");
    assert_eq!(several.up(&both).unwrap(), Step::Same);

    let mark = cluster.sandbox.mark();
    assert!(!resource.clone().refresh().unwrap().unwrap().changes());
    assert_ne!(resource.up(&inputs).unwrap(), Step::Replace);
    assert_eq!(cluster.sandbox.writes_since(mark), [""; 0]);

    resource.up(&cluster.inputs(config_map("bridged", json!({ "a": "3" })))).unwrap();
    assert_eq!(cluster.get(&path)["data"], json!({ "a": "3" }));
    resource.destroy().unwrap();
    assert!(!cluster.has(&path));
}

#[test]
fn several_objects_import_as_one_manifest_without_what_controllers_added() {
    let cluster = Cluster::new();
    let settings = config_map("imported", json!({ "a": "1", "b": "2" }));
    let web = deployment("imported", "web");
    cluster.kubectl_with(&["apply"], joined(&[&settings, &web]));
    let annotated = json!({ "metadata": { "annotations": { "theirs": "1" } } });
    cluster.edit("operator", &config_map_path("imported"), annotated);

    let id =
        format!("{}/v1/ConfigMap/default/imported,apps/v1/Deployment/default/imported", cluster.id);
    let mut resource = cluster.resource();
    resource.preview(&cluster.inputs(joined(&[&settings, &web]))).unwrap_err().mentions(&[&id]);
    let inputs = resource.import(&id).unwrap();
    let manifest = inputs["manifest"].as_str().unwrap();
    assert!(manifest.contains("containerPort: 80"), "{manifest}");
    assert!(
        !["theirs", "last-applied", "uid", "status"].iter().any(|it| manifest.contains(it)),
        "{manifest}"
    );
    assert_eq!(resource.up(&inputs).unwrap(), Step::Same);
    assert!(!resource.refresh().unwrap().unwrap().changes());

    resource
        .up(&cluster.inputs(joined(&[&config_map("imported", json!({ "a": "1" })), &web])))
        .unwrap();
    let live = cluster.get(&config_map_path("imported"));
    assert_eq!(live["data"], json!({ "a": "1" }));
    assert_eq!(live["metadata"]["annotations"]["theirs"], "1");
}

#[test]
fn list_gives_ids_that_import() {
    let cluster = Cluster::new();
    let labelled =
        object("v1", "ConfigMap", "listed", json!({ "metadata": { "labels": { "a": "bc" } } }));
    let both = joined(&[&labelled, &config_map("unlisted", json!({}))]);
    let _resource = cluster.resource().created(cluster.inputs(both));

    let query = json!({ "clusterId": cluster.id, "apiVersion": "v1", "kind": "ConfigMap", "labelSelector": "a in (bc)" });
    let ids = cluster.plugin.list(TOKEN, query).unwrap();
    assert_eq!(ids, [format!("{}/v1/ConfigMap/default/listed", cluster.id)]);
    let inputs = cluster.resource().import(&ids[0]).unwrap();
    assert!(inputs["manifest"].as_str().unwrap().contains("a: bc"));
}
