//! Edits that would destroy more than they say, or that a broken cluster must not block.

use harness::values::merged;
use harness::{Resource, eventually};
use serde_json::{Value as Json, json};

use super::cluster::*;

/// Both the preview and the update fail with `phrases`, and neither deletes.
#[track_caller]
pub fn assert_refused(cluster: &Cluster, resource: &Resource, inputs: &Json, phrases: &[&str]) {
    let mark = cluster.sandbox.mark();
    resource.preview(inputs).unwrap_err().mentions(phrases);
    resource.clone().up(inputs).unwrap_err().mentions(phrases);
    let requests = cluster.sandbox.requests_since(mark);
    assert!(!requests.iter().any(|each| each.line().starts_with("DELETE")));
}

#[test]
fn a_namespace_or_definition_never_takes_the_manifests_other_objects_with_it() {
    let cluster = Cluster::new();
    let (namespace, crd) =
        (object("v1", "Namespace", "holder", json!({})), definition("holder.test", "v1"));
    let widget =
        object("holder.test/v1", "Widget", "a", json!({ "metadata": { "namespace": "holder" } }));
    let mut resource =
        cluster.resource().created(cluster.inputs(joined(&[&namespace, &crd, &widget])));

    for (rest, left) in
        [(&crd, "Namespace holder has left"), (&namespace, "widgets.holder.test has left")]
    {
        let inputs = cluster.inputs(joined(&[rest, &widget]));
        assert_refused(&cluster, &resource, &inputs, &[left, "would delete Widget holder/a"]);
    }

    let rescoped = merged(&crd, &json!({ "spec": { "scope": "Cluster" } }));
    let inputs =
        cluster.inputs_with(joined(&[&namespace, &rescoped, &widget]), json!({ "recreate": true }));
    assert_refused(&cluster, &resource, &inputs, &["`spec.scope`", "every object of its kind"]);

    resource.up(&cluster.inputs_with(&widget, json!({ "skipDelete": true }))).unwrap();
    assert!(cluster.has("/apis/holder.test/v1/namespaces/holder/widgets/a"));
}

#[test]
fn a_lone_namespace_or_definition_does_not_give_way_to_an_object_inside_it() {
    let cluster = Cluster::new();
    let within = json!({ "metadata": { "namespace": "lone" } });
    for (holder, held) in [
        (object("v1", "Namespace", "lone", json!({})), object("v1", "ConfigMap", "a", within)),
        (definition("lone.test", "v1"), object("lone.test/v1", "Widget", "a", json!({}))),
    ] {
        let resource = cluster.resource().created(cluster.inputs(&holder));
        assert_refused(&cluster, &resource, &cluster.inputs(&held), &["deleting it would delete"]);
    }
}

#[test]
fn recreate_keeps_an_object_whose_successor_a_policy_forbids() {
    let cluster = Cluster::new();
    let labels = json!({ "pod-security.kubernetes.io/enforce": "baseline" });
    let namespace =
        object("v1", "Namespace", "policed", json!({ "metadata": { "labels": labels } }));
    let inputs = |host_pid: bool| {
        let spec = json!({ "hostPID": host_pid, "containers": [{ "name": "a", "image": "a" }] });
        let pod = object(
            "v1",
            "Pod",
            "a",
            json!({ "metadata": { "namespace": "policed" }, "spec": spec }),
        );
        cluster.inputs_with(joined(&[&namespace, &pod]), json!({ "recreate": true }))
    };
    let resource = cluster.resource().created(inputs(false));
    assert_refused(&cluster, &resource, &inputs(true), &["is kept", "violates PodSecurity"]);
}

#[test]
fn a_dead_webhook_does_not_block_the_update_that_mends_it() {
    let cluster = Cluster::new();
    let labels = json!({ "guarded-by": "dead-webhook" });
    let guarded = object("v1", "ConfigMap", "guarded", json!({ "metadata": { "labels": labels } }));
    let inputs = |image| {
        cluster.inputs(joined(&[&config_map("operator", json!({ "image": image })), &guarded]))
    };
    let mut resource = cluster.resource().created(inputs("bad"));

    // Its Service does not exist, so the API server has nothing to call.
    let webhook = json!({
        "name": "dead.example.test", "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "clientConfig": { "service": { "namespace": "default", "name": "no-such-service" } },
        "objectSelector": { "matchLabels": labels },
        "rules": [{
            "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"],
            "operations": ["UPDATE"],
        }],
    });
    let webhooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
    let configuration = json!({ "metadata": { "name": "dead" }, "webhooks": [webhook] });
    cluster.sandbox.vendor("kubernetes", "POST", webhooks, configuration).ok();
    let trial = config_map_path("guarded") + "?dryRun=All";
    eventually("the webhook to take effect", || {
        let answer = cluster.sandbox.vendor("kubernetes", "PATCH", &trial, json!({ "data": {} }));
        (answer.status == 500).then_some(())
    });

    resource.preview(&inputs("good")).unwrap();
    assert!(cluster.plugin.warnings().concat().contains("failed calling webhook"));
    resource.up(&inputs("good")).unwrap();
    assert_eq!(cluster.get(&config_map_path("operator"))["data"]["image"], "good");
    cluster.remove(&format!("{webhooks}/dead"));
}
