//! What Qovery's console sends or insists on, held against the sandbox's harsher variants.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use harness::Step;
use harness::values::merged;
use serde_json::{Value as Json, json};

use super::account::{Account, database_inputs};
use super::cluster::Managed;

fn strict() -> Account {
    let account = Account::new();
    account.set(json!({
        "enforceMinimums": true, "keyFilesInBase64": true, "requireDockerfilePath": true,
        "requireExternalPort": true, "strictSelfManaged": true,
    }));
    account
}

fn application(account: &Account, patch: Json) -> Json {
    let inputs = json!({
        "environmentId": account.environment("shop"), "healthchecks": {},
        "gitRepository": { "url": "https://github.com/example/shop.git" },
    });
    merged(&inputs, &patch)
}

#[test]
fn an_application_gets_the_dockerfile_and_ports_that_the_console_would_send() {
    let account = strict();
    let inputs = application(
        &account,
        json!({
            "ports": [
                { "internalPort": 80, "publiclyAccessible": true },
                { "internalPort": 5432, "publiclyAccessible": true, "protocol": "TCP" },
            ],
            "environmentVariables": [{ "key": "_JAVA_OPTIONS", "value": "-Xmx1g" }],
        }),
    );
    let mut api = account.create("Application", &inputs);
    api.assert_settled(&inputs);
    let sent = account.calls(0, "POST /application").remove(0).body;
    assert_eq!(sent["dockerfile_path"], "Dockerfile");
    assert_eq!(
        [&sent["ports"][0]["external_port"], &sent["ports"][1]["external_port"]],
        [443, 5432]
    );

    let reserved = json!({ "environmentVariables": [{ "key": "__X", "value": "" }] });
    api.preview(&merged(&inputs, &reserved)).unwrap_err().mentions(&["two underscores"]);
}

#[test]
fn a_new_volume_needs_4_gb_and_none_shrinks() {
    let account = Account::new();
    let volume =
        |size| json!({ "storages": [{ "type": "FAST_SSD", "size": size, "mountPoint": "/data" }] });
    let inputs = application(&account, volume(8));
    let api = account.create("Application", &inputs);
    api.preview(&merged(&inputs, &volume(5))).unwrap_err().mentions(&[
        "cannot shrink",
        "/data",
        "8",
    ]);
    let fresh = account.resource("Application").preview(&merged(&inputs, &volume(2)));
    fresh.unwrap_err().mentions(&["must be at least 4"]);

    let mut storage = account.get(&format!("/application/{}", api.id()))["storage"].take();
    storage[0]["size"] = 2.into();
    let path = format!("/platforms/qovery/objects/{}", api.id());
    account.sandbox.control("POST", &path, json!({ "storage": storage }));
    let mut older = account.resource("Application");
    let program = older.import(&api.id()).unwrap();
    assert_eq!(older.up(&merged(&program, &json!({ "cpu": 100 }))), Ok(Step::Update));
}

#[test]
fn a_new_database_gets_the_sizes_of_its_kind_and_an_older_one_keeps_its_own() {
    let account = strict();
    let environment = account.environment("shop");
    let managed = json!({ "name": "managed", "mode": "MANAGED", "instanceType": "db.t4g.small" });
    let mysql = json!({ "name": "mysql", "type": "MYSQL", "version": "8", "cpu": 10 });
    for (patch, field, new, old) in
        [(managed.clone(), "storage", 20, 10), (mysql, "memory", 512, 256)]
    {
        let inputs = database_inputs(&environment, patch);
        let mut database = account.create("Database", &inputs);
        assert_eq!(database.outputs()[field], new);
        database.assert_settled(&inputs);

        let path = format!("/platforms/qovery/objects/{}", database.id());
        account.sandbox.control("POST", &path, json!({ field: old }));
        let state = database.state.as_mut().unwrap();
        (state.inputs[field], state.outputs[field]) = (old.into(), old.into());
        database.assert_settled(&inputs);
    }
    let small = database_inputs(&environment, merged(&managed, &json!({ "storage": 10 })));
    account.resource("Database").preview(&small).unwrap_err().mentions(&["must be at least 20"]);
}

#[test]
fn key_files_are_sent_in_base64() {
    let (account, file) = (strict(), r#"{"type": "service_account"}"#);
    let encoded = BASE64_STANDARD.encode(file);
    for given in [format!("\u{feff}{file}\r\n"), encoded.clone()] {
        let mark = account.sandbox.mark();
        account.create("GcpCredentials", &account.own(json!({ "gcpCredentials": given })));
        account.create(
            "ContainerRegistry",
            &account.own(json!({
                "kind": "GCP_ARTIFACT_REGISTRY", "url": "https://europe-west9-docker.pkg.dev",
                "config": { "region": "europe-west9", "jsonCredentials": given },
            })),
        );
        let sent = account.calls(mark, "POST ");
        assert_eq!(
            [&sent[0].body["gcp_credentials"], &sent[1].body["config"]["json_credentials"]],
            [&*encoded; 2]
        );
    }
}

#[test]
fn an_admin_project_is_sent_without_permissions() {
    let account = Account::new();
    let rows = json!([{ "projectId": account.project("shop"), "isAdmin": true }]);
    account.create("CustomRole", &account.own(json!({ "projectPermissions": rows })));
    let row = account.calls(0, "PUT ").remove(0).body["project_permissions"][0].take();
    assert_eq!((&row["is_admin"], row.get("permissions")), (&json!(true), None));
}

#[test]
fn a_self_managed_cluster_is_never_deployed_and_is_forgotten_only_when_empty() {
    let account = strict();
    let credentials = account.create("OnPremiseCredentials", &account.own(json!({})));
    let inputs = account.own(json!({
        "credentialsId": credentials.id(), "cloudProvider": "ON_PREMISE", "region": "on-premise",
        "kubernetesMode": "SELF_MANAGED",
    }));
    let mut cluster = account.create("Cluster", &inputs);
    cluster.assert_settled(&inputs);
    let sent = account.calls(0, "POST /cluster").remove(0).body;
    assert_eq!((&sent["features"], sent.get("max_running_nodes")), (&json!([]), None));
    cluster.up(&merged(&inputs, &json!({ "keda": { "enabled": true } }))).unwrap();

    let project = format!("/project/{}", account.project("shop"));
    let body = json!({ "name": "live", "cluster": cluster.id() });
    account.console("POST", &format!("{project}/environment"), body);
    cluster.destroy().unwrap_err().mentions(&["the environment `live`"]);
    account.console("DELETE", &project, Json::Null);
    cluster.destroy().unwrap();
    assert_eq!(account.list("{org}/cluster"), [] as [Json; 0]);
}

#[test]
fn scaleways_static_ip_changes_in_place_with_its_gateway() {
    let mut it = Managed::new(
        json!({ "cloudProvider": "SCW", "region": "fr-par-2", "instanceType": "DEV1-L" }),
    );
    assert_eq!(it.feature("SCW_CONTROL_PLANE_TYPE"), "KAPSULE");
    for (features, size) in [
        (json!({ "staticIp": true }), "VPC-GW-S"),
        (
            json!({ "natGatewayType": "VPC-GW-L", "controlPlaneType": "KAPSULE_DEDICATED4" }),
            "VPC-GW-L",
        ),
    ] {
        assert_eq!(it.edit(json!({ "features": features })), ["PUT", "POST /deploy"]);
        assert_eq!(it.feature("NAT_GATEWAY")["nat_gateway_type"]["type"], size);
    }
    it.edit(json!({ "features": { "staticIp": false, "natGatewayType": null } }));
    assert_eq!(it.feature("STATIC_IP"), false);
    assert_eq!(it.feature("SCW_CONTROL_PLANE_TYPE"), "KAPSULE_DEDICATED4");
}
