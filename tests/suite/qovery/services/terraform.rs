//! Terraform services.

use harness::values::unprotected;
use serde_json::{Value as Json, json};

use super::{Site, item};

fn password(value: &str) -> Json {
    let region = json!({ "key": "region", "value": "" });
    json!({ "variables": [{ "key": "password", "value": value, "isSecret": true }, region] })
}

/// The value that the last write gave the variable `password`.
fn sent_password(site: &Site) -> Json {
    let write = site.sandbox.requests().into_iter().rfind(|it| it.is_write()).unwrap();
    item(&write.body["terraform_variables_source"]["tf_vars"], "key", "password")["value"].clone()
}

#[test]
fn a_masked_secret_is_no_drift_and_a_new_value_is_written() {
    let site = Site::new();
    let mut service = site.create("TerraformService", password("first-password"));
    service.assert_settled();
    assert!(!unprotected(&service.resource.saved().outputs).to_string().contains("first-password"));
    assert_eq!(service.edit(json!({ "isSkipped": true })).len(), 1);
    assert_eq!(service.edit(password("second-password")), ["PUT /terraform/ID"]);
    assert_eq!(sent_password(&site), "second-password");
}

#[test]
fn an_imported_secret_survives_a_put() {
    let site = Site::new();
    let mut imported = site.create("TerraformService", password("first-password")).imported();
    assert_eq!(item(&imported.inputs["variables"], "key", "password")["value"], Json::Null);
    imported.assert_settled();
    imported.edit(json!({ "timeoutSeconds": 60 }));
    assert_eq!(sent_password(&site), "SECRET_VALUE_UNCHANGED");
}

#[test]
fn a_dockerfile_fragment_survives_a_new_backend() {
    let site = Site::new();
    let mut service = site.create("TerraformService", json!({}));
    let fragment = json!({ "type": "inline", "content": "RUN apk add jq" });
    service.edit_in_console(json!({ "dockerfile_fragment": fragment }));
    service.edit(json!({ "backend": { "kubernetes": null, "userProvided": {} } }));
    let live = service.live();
    assert_eq!(live["backend"], json!({ "user_provided": {} }));
    assert_eq!(live["dockerfile_fragment"], fragment);
    service.assert_settled();
}

#[test]
fn deleting_destroys_unless_skipped_and_waits() {
    let site = Site::new();
    for (skip, action) in [(false, None), (true, Some("SKIP_DESTROY"))] {
        let mut service = site.create("TerraformService", json!({ "skipDestroy": skip }));
        let (path, mark) = (service.path(""), site.sandbox.mark());
        service.resource.destroy().unwrap();
        let delete = site.sandbox.wait_for_request(mark, |it| it.method == "DELETE");
        assert_eq!(delete.query.get("force_terraform_action").map(String::as_str), action);
        assert_eq!(site.sandbox.vendor("qovery", "GET", &path, Json::Null).status, 404);
    }
}

#[test]
fn what_qovery_would_refuse_or_destroy_fails_in_preview() {
    let site = Site::new();
    let service = site.create("TerraformService", json!({}));
    service.refuses(json!({ "environmentId": site.project }), &["forceDestroy: true"]);
    service.refuses(json!({ "jobResources": { "storageGib": 10 } }), &["cannot shrink", "20"]);
    service.refuses(
        json!({
            "name": "123", "gitRepository": { "rootPath": "/infra" },
            "tfvarsFiles": ["/other/a.tfvars", "/infra/../b.tfvars"],
            "backend": { "userProvided": {} }, "variables": [{ "key": "a", "isSecret": true }],
        }),
        &[
            "`name`",
            "tfvarsFiles[0]",
            "tfvarsFiles[1]",
            "backend.userProvided",
            "variables[0].value",
        ],
    );
}

#[test]
fn skip_destroy_must_be_saved_before_a_replacement() {
    let site = Site::new();
    let mut service = site.create("TerraformService", json!({}));
    let elsewhere = site.create("Environment", json!({})).resource.id();
    let moved = json!({ "environmentId": elsewhere, "forceDestroy": true, "skipDestroy": true });
    service.refuses(moved.clone(), &["`skipDestroy` is not saved yet"]);

    service.edit(json!({ "skipDestroy": true }));
    service.edit(moved);
    let delete = site.sandbox.wait_for_request(0, |it| it.method == "DELETE");
    assert_eq!(delete.query["force_terraform_action"], "SKIP_DESTROY");
}
