//! The five functions, and List.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use harness::values::is_secret;
use harness::{Sandbox, reveal};
use serde_json::{Value as Json, json};

use super::{Account, project};

#[test]
fn a_kubeconfig_comes_whole_and_in_parts_or_sealed() {
    let account = Account::new();
    let id = account.cluster(json!({})).id();
    let issue = |arguments| account.plugin.invoke("outscale:getOksKubeconfig", arguments);

    let issued =
        issue(json!({ "clusterId": id, "user": "a&b", "group": "ops", "ttl": "1d" })).unwrap();
    assert!(is_secret(&issued["kubeconfig"]) && is_secret(&issued["kubeconfigAttributes"]));
    let issued = reveal(&issued);
    let parsed: Json = serde_norway::from_str(issued["kubeconfig"].as_str().unwrap()).unwrap();
    let (parts, user) = (&issued["kubeconfigAttributes"], &parsed["users"][0]);
    assert_eq!(user["name"], "a&b");
    assert_eq!(parts["host"], parsed["clusters"][0]["cluster"]["server"]);
    let key = BASE64_STANDARD.encode(parts["clientKey"].as_str().unwrap());
    assert_eq!(user["user"]["client-key-data"], key);

    let sealed = issue(json!({ "clusterId": id, "xEncryptNacl": BASE64_STANDARD.encode([9; 32]) }));
    let sealed = reveal(&sealed.unwrap());
    assert!(BASE64_STANDARD.decode(sealed["kubeconfig"].as_str().unwrap()).is_ok());
    assert_eq!(sealed["kubeconfigAttributes"], Json::Null);

    issue(json!({ "clusterId": id, "group": "system:masters" }))
        .unwrap_err()
        .mentions(&["reserves"]);
    issue(json!({ "clusterId": id, "ttl": "soon" })).unwrap_err().mentions(&["query.ttl: not a"]);
    issue(json!({ "clusterId": "none" })).unwrap_err().mentions(&["OKS has no cluster none"]);
}

#[test]
fn quotas_and_templates_are_passed_on() {
    let account = Account::behaving(json!({ "clustersPerProject": 2 }));
    let quotas = account.plugin.invoke("outscale:getOksQuotas", json!({})).unwrap();
    assert_eq!(
        (&quotas["clustersPerProject"], &quotas["cpSubregions"][0]),
        (&json!(2), &json!("2a"))
    );

    let templates = account.plugin.invoke("outscale:getOksCrdTemplates", json!({})).unwrap();
    let parse = |text: &Json| serde_norway::from_str::<Json>(text.as_str().unwrap()).unwrap();
    let parsed: Vec<_> = templates["manifests"].as_array().unwrap().iter().map(parse).collect();
    let kinds: Vec<_> = parsed.iter().map(|each| &each["kind"]).collect();
    assert_eq!(kinds, ["Nodepool", "NetPeeringRequest", "NetPeeringAcceptance"]);
    assert_eq!(parsed[0]["spec"]["desiredNodes"], "2");
}

#[test]
fn the_simulator_serves_the_limits_that_no_function_asks_for() {
    let sandbox = Sandbox::without_kubernetes(&["outscale"]);
    for (route, field, offered) in [
        ("kubernetes_versions", "Versions", "1.31"),
        ("cp_subregions", "CPSubregions", "2a"),
        ("control_plane_plans", "ControlPlanes", "cp.mono.master"),
    ] {
        let path = format!("/api/v2/clusters/limits/{route}");
        let limits = sandbox.vendor("outscale", "GET", &path, Json::Null).ok();
        assert!(limits[field].as_array().unwrap().contains(&json!(offered)), "{limits}");
    }
}

#[test]
fn every_live_cluster_is_found_however_oks_pages() {
    let account = Account::new();
    account.sandbox.instant();
    let other = account.plugin.resource("outscale:OksProject", "other");
    let other = other.created(project(json!({ "name": "other" })));
    let elsewhere = account.cluster(json!({ "projectId": other.id() })).id();
    account.cluster(json!({ "name": "deleted" })).destroy().unwrap();
    let mut ids =
        ["web", "api", "db", "jobs"].map(|name| account.cluster(json!({ "name": name })).id());
    ids.sort();

    for paging in ["cursor", "fromZero", "fromOne"] {
        account.behave(json!({ "paging": paging }));
        let list = |query| account.plugin.list("outscale:OksCluster", query).unwrap();
        assert_eq!(list(json!({ "projectId": account.project.id() })), ids, "{paging}");
        assert_eq!(list(json!({})).len(), 5, "{paging}");
    }

    let find = |function, arguments| account.plugin.invoke(function, arguments);
    assert_eq!(
        find("outscale:getOksProject", json!({ "name": "other" })).unwrap()["id"],
        other.id()
    );
    let in_other = json!({ "name": "web", "projectId": other.id() });
    assert_eq!(find("outscale:getOksCluster", in_other).unwrap()["id"], elsewhere);
    find("outscale:getOksCluster", json!({ "name": "web" })).unwrap_err().mentions(&["2 objects"]);
}
