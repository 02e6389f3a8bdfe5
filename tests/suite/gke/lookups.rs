//! The functions, List and import.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use harness::values::is_secret;
use harness::{Finished, reveal};

use super::*;

#[test]
fn versions_come_newest_first_with_their_support() {
    let found = Gke::start().plugin.invoke("gke:getAzureVersions", json!({})).unwrap();
    let enabled = ["1.35.3-gke.300", NEW, "1.34.1-gke.4700", OLD, "1.33.4-gke.900"];
    assert_eq!(found["enabledVersions"], json!(enabled));
    assert_eq!(
        found["validVersions"],
        json!([&enabled[..], &["1.32.4-gke.200", "1.31.4-gke.500"]].concat())
    );
    let retired = json!({
        "version": "1.31.4-gke.500", "enabled": false, "endOfLife": true, "endOfLifeDate": "2025-11-05",
    });
    assert_eq!(found["versions"][6], retired);
    assert_eq!(found["versions"][0]["endOfLifeDate"], "2027-03");
    assert_eq!(found["supportedRegions"][0], "westus2");
}

#[test]
fn a_cluster_and_its_kubeconfig_are_found_by_name_or_id() {
    let gke = Gke::start();
    let shop = gke.cluster().created(cluster(json!({})));
    let live = gke.live("AzureCluster");
    let found = gke.plugin.invoke("gke:getAzureCluster", json!({ "name": "shop" })).unwrap();
    assert_eq!((&found["id"], &found["uid"]), (&json!(shop.id()), &live["uid"]));
    assert_eq!(found["workloadIdentityConfigs"], json!([live["workloadIdentityConfig"]]));

    let access = gke.plugin.invoke("gke:getAzureKubeconfig", json!({ "name": shop.id() })).unwrap();
    assert!(is_secret(&access["kubeconfig"]) && is_secret(&access["accessToken"]));
    let kubeconfig: Json =
        serde_norway::from_str(reveal(&access)["kubeconfig"].as_str().unwrap()).unwrap();
    let issued = gke.sandbox.requests().pop().unwrap().answer;
    assert_eq!(kubeconfig["users"][0]["user"]["token"], issued["accessToken"]);
    let authority = BASE64_STANDARD.encode(live["clusterCaCertificate"].as_str().unwrap());
    let server = format!("https://{}", live["endpoint"].as_str().unwrap());
    let expected = json!({ "server": server, "certificate-authority-data": authority });
    assert_eq!(kubeconfig["clusters"][0]["cluster"], expected);

    let missing = gke.plugin.invoke("gke:getAzureKubeconfig", json!({ "name": "other" }));
    missing.unwrap_err().mentions(&["no cluster", "azureClusters/other"]);
}

#[test]
fn every_form_of_id_imports_under_the_full_name() {
    let gke = Gke::start();
    gke.cluster().created(cluster(json!({})));
    let id = gke.pool().created(pool(json!({}))).id();
    assert_eq!(id, format!("{PLACE}/azureClusters/shop/azureNodePools/workers"));
    for form in [&id, "sandbox-project/us-west1/shop/workers", "us-west1/shop/workers"] {
        let mut imported = gke.pool();
        imported.import(form).unwrap();
        assert_eq!(imported.id(), id);
        assert!(!imported.changes(&pool(json!({}))).unwrap().changes(), "{form}");
    }
    gke.pool().import("workers").unwrap_err().mentions(&["LOCATION/CLUSTER/NAME"]);
}

#[test]
fn a_location_is_discovered_across_pages_and_imports_with_no_change() {
    let gke = Gke::start();
    gke.sandbox.instant();
    gke.client().created(client(json!({})));
    gke.cluster().created(cluster_using("login"));
    for index in 0..6 {
        gke.pool().created(pool(json!({ "name": format!("workers-{index}") })));
    }
    gke.client().created(client(json!({ "location": "us-east4" })));
    let found = Finished::of(
        gke.sandbox
            .plugin_command()
            .args(["discover", "gke", "location=us-west1"])
            .env_remove("GOOGLE_REGION"),
    )
    .json();
    let found = found["resources"].as_array().unwrap().iter();
    let found = found.map(|each| ["type", "name", "id"].map(|key| each[key].as_str().unwrap()));
    let found: Vec<_> = found.map(Into::into).collect();
    assert_eq!(found.len(), 8, "{found:?}");

    let stack = harness::Stack::new(&gke.sandbox, "");
    stack.set_program(stack.import(&found));
    stack.expect_no_changes();
}
