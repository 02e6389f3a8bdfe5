//! The sandbox is as strict as the service. The other tests prove nothing if it is not.

use super::*;

#[test]
fn it_refuses_what_the_service_refuses() {
    let gke = Gke::start();
    let shop = gke.cluster().created(cluster(json!({}))).id();
    let refusal = |method: &str, path: String, body: Json| {
        gke.sandbox.vendor("gke", method, &format!("/v1/{path}"), body).body["error"]["status"]
            .take()
    };
    let version = |version: &str| json!({ "controlPlane": { "version": version } });
    for (mask, body, status) in [
        ("", json!({}), "INVALID_ARGUMENT"),
        ("control_plane.tags", json!({}), "INVALID_ARGUMENT"),
        ("description", json!({ "descripton": "x" }), "INVALID_ARGUMENT"),
        ("description", json!({ "etag": "stale" }), "ABORTED"),
        ("azure_services_authentication", json!({}), "INVALID_ARGUMENT"),
        ("control_plane.version", version("1.35.3-gke.300"), "INVALID_ARGUMENT"),
        ("control_plane.version", version("1.33.4-gke.900"), "INVALID_ARGUMENT"),
    ] {
        assert_eq!(refusal("PATCH", format!("{shop}?updateMask={mask}"), body), status, "{mask}");
    }

    let create = |id: &str| format!("{PLACE}/azureClusters?azureClusterId={id}&validateOnly=true");
    let by_project_id = json!({ "fleet": { "project": "projects/sandbox-project" } });
    let copy = merged(&gke.live("AzureCluster"), &by_project_id);
    assert_eq!(refusal("POST", create("shop"), copy.clone()), "ALREADY_EXISTS");
    assert_eq!(refusal("POST", create("copy"), copy.clone()), "INVALID_ARGUMENT");
    gke.behave(json!({ "acceptsProjectIds": true }));
    assert_eq!(refusal("POST", create("copy"), copy), Json::Null);
    assert_eq!(gke.sandbox.objects().len(), 1);
}

#[test]
fn it_answers_in_proto3_json_with_project_numbers() {
    let gke = Gke::start();
    let pools = format!("/v1/{}/azureNodePools", gke.cluster().created(cluster(json!({}))).id());
    let get = |path: &str| gke.sandbox.vendor("gke", "GET", path, Json::Null).ok();
    assert_eq!(get(&pools), json!({}));
    gke.pool().created(pool(json!({ "management": { "autoRepair": false } })));
    let workers = get(&format!("{pools}/workers"));
    assert_eq!(workers["maxPodsConstraint"]["maxPodsPerNode"], "110");
    assert_eq!((workers.get("management"), workers.get("reconciling")), (None, None));
    assert!(workers["name"].as_str().unwrap().starts_with(&format!("projects/{PROJECT_NUMBER}/")));
}

#[test]
fn by_default_it_keeps_what_googles_terraform_provider_compares() {
    let gke = Gke::behaving(json!({ "respellsAnswers": false }));
    gke.cluster().created(cluster(json!({})));
    let inputs = pool(json!({ "management": { "autoRepair": false } }));
    gke.pool().created(inputs.clone()).assert_settled(&inputs);
    assert_eq!(gke.live("AzureCluster")["resourceGroupId"], GROUP);
    assert_eq!(gke.live("AzureNodePool")["management"], inputs["management"]);
    let untouched =
        Sandbox::start(&["gke"]).control("PATCH", "/platforms/gke/behaviour", json!({}));
    assert_eq!(untouched["respellsAnswers"], false);
}
