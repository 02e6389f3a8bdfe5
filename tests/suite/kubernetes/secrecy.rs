//! What messages may say about a manifest that is secret.

use harness::secret;
use serde_json::json;

use super::cluster::*;
use super::middleman::Webhook;

#[test]
fn a_password_that_a_comma_has_split_is_not_quoted() {
    let cluster = Cluster::new();
    let head = |kind| format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: split}}\n");
    let cases = [
        (json!(head("Secret") + "stringData: {pw: abc,hunter2!}"), "put it in quotes"),
        (secret(head("ConfigMap") + "data: {pw: abc,hunter2!}"), "valid config key"),
        (secret(head("Service") + "spec: {ports: [{name: abc,hunter2}]}"), "not declared"),
    ];
    for (manifest, reason) in cases {
        let inputs = json!({ "clusterId": cluster.id, "manifest": manifest });
        for failure in [
            cluster.resource().preview(&inputs).unwrap_err(),
            cluster.resource().up(&inputs).unwrap_err(),
        ] {
            failure.mentions(&[reason]);
            assert!(!failure.message.contains("hunter"), "{failure:?}");
        }
    }
}

#[test]
fn wait_for_shows_no_value_of_a_secret_manifest() {
    let cluster = Cluster::new();
    let manifest = secret(config_map("pin", json!({ "pin": "q7z" })).to_string());
    let wait_for = json!({ "fields": { "data.pin": "q7z", "data.done": "yes" } });
    let inputs = json!({ "clusterId": cluster.id, "manifest": manifest, "waitFor": wait_for });
    let failure =
        cluster.plugin.cancelled_at("data.pin is [secret]", || cluster.resource().up(&inputs));
    let shown = cluster.plugin.statuses().concat() + &failure.message;
    assert!(!shown.contains("q7z"), "{shown}");
}

#[test]
fn a_secret_masks_the_values_beside_it_only_where_their_own_object_is_refused() {
    let cluster = Cluster::new();
    let _webhook = Webhook::start(&cluster, "talkative", |request| {
        let message = format!("no CustomResourceDefinition allows {}", request["object"]["data"]);
        json!({ "allowed": false, "status": { "message": message } })
    });
    let refused = |data| {
        let labels = json!({ "webhook": "talkative" });
        object(
            "v1",
            "ConfigMap",
            "refused",
            json!({ "metadata": { "labels": labels }, "data": data }),
        )
    };
    let login = object("v1", "Secret", "beside", json!({}));
    let manifest =
        joined(&[&login, &refused(json!({ "type": "Resource", "url": "db://a:hunter2@b" }))]);
    let failure = cluster.resource().preview(&cluster.inputs(manifest)).unwrap_err();
    failure
        .mentions(&[r#"no CustomResourceDefinition allows {"type":"[secret]","url":"[secret]"}"#]);

    let public = cluster.inputs(refused(json!({ "type": "Resource" })));
    cluster.resource().preview(&public).unwrap_err().mentions(&[r#"{"type":"Resource"}"#]);
}
