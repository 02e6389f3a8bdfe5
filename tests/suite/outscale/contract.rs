//! Holds the provider's requests, and the simulator's answers, against Outscale's OpenAPI file.

use harness::contract::{Contract, assert_conforms, load};
use harness::specs;
use harness::values::merged;
use serde_json::{Value as Json, json};

use super::{Account, project};

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn every_exchange_fits_the_description_and_every_field_is_sent() {
    let specs = specs();
    let description = load(specs.join("outscale/oks-openapi.yaml"));
    let mut account = Account::new();
    let conformance = |name| load(format!("tests/conformance/outscale/{name}.yaml"));

    let full = merged(&conformance("OksProject")["inputs"], &json!({ "name": "full" }));
    let mut second = account.plugin.resource("outscale:OksProject", "full").created(full);
    second.up(&project(json!({ "name": "full", "disableApiTermination": true }))).unwrap();
    second.destroy().unwrap_err();

    let identity = json!({ "name": "web", "projectId": account.project.id() });
    let mut cluster =
        account.new_cluster().created(merged(&conformance("OksCluster")["inputs"], &identity));
    let automatic =
        json!({ "autoMaintenances": { "patchUpgradeMaintenance": { "enabled": true } } });
    let mut older = account.cluster(merged(&automatic, &json!({ "name": "older" })));
    let spread = json!({
        "version": "1.33", "controlPlanes": "cp.3.masters.large", "adminLbu": true, "cpMultiAz": true,
    });
    cluster.up(&account.inputs(merged(&spread, &automatic))).unwrap();
    let arguments = json!({ "clusterId": cluster.id(), "user": "a", "group": "b", "ttl": "5h" });
    let sealed = merged(&arguments, &json!({ "xEncryptNacl": format!("{}=", "A".repeat(43)) }));
    for (function, arguments) in [
        ("outscale:getOksKubeconfig", arguments),
        ("outscale:getOksKubeconfig", sealed),
        ("outscale:getOksQuotas", json!({})),
        ("outscale:getOksCrdTemplates", json!({})),
    ] {
        account.plugin.invoke(function, arguments).unwrap();
    }
    for paging in ["cursor", "fromOne"] {
        account.behave(json!({ "paging": paging, "largestPage": 1 }));
        account.plugin.list("outscale:OksCluster", json!({})).unwrap();
    }
    for resource in [&mut cluster, &mut older, &mut account.project] {
        resource.destroy().unwrap();
    }

    // The description covers OKS alone, and not the call that tells the account.
    let mut log = account.sandbox.requests();
    log.retain(|each| each.path != "/api/v1/ReadAccounts");
    for (route, schema) in [("projects", "ProjectInput"), ("clusters", "ClusterInput")] {
        let posts = log.iter().filter(|each| each.line() == format!("POST /api/v2/{route}"));
        let sent = posts.fold(Json::Null, |all, each| merged(&all, &each.body));
        let declared =
            description["components"]["schemas"][schema]["properties"].as_object().unwrap();
        let unsent: Vec<_> = declared.keys().filter(|field| sent.get(field).is_none()).collect();
        assert!(unsent.is_empty(), "no input gives {unsent:?} of {schema}");
    }
    assert_conforms(&Contract::new(description).openapi_violations("/api/v2", &log), &[]);
}
