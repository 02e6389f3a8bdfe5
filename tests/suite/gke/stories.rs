//! What users do, with the real CLI.

use harness::{Stack, State};

use super::*;

/// The method and the kind of target of each write since `mark`.
fn writes_since(sandbox: &Sandbox, mark: usize) -> Vec<String> {
    let writes = sandbox.writes_since(mark).into_iter().map(|line| {
        let kind = if line.contains("azureNodePools") { "pool" } else { "cluster" };
        format!("{} {kind}", line.split(' ').next().unwrap())
    });
    writes.collect()
}

#[test]
fn the_example_upgrades_in_order_and_updates_in_place() {
    let sandbox = Sandbox::start(&["gke"]);
    let stack = Stack::example(&sandbox, "gke-yaml");
    stack.up().succeeds();
    let uids = || sandbox.objects().iter().map(|each| each.state["uid"].clone()).collect::<Json>();
    let (created, mark) = (uids(), sandbox.mark());

    stack.edit(OLD, NEW);
    stack.edit("team: checkout", "team: payments");
    stack.edit("sizeGib: 32", "sizeGib: 64");
    stack.up().succeeds();
    // The service refuses a pool while its cluster is changing, so a refusal would show here.
    assert_eq!(writes_since(&sandbox, mark), ["PATCH cluster", "PATCH pool"]);
    let cluster_mask = "control_plane.version,control_plane.root_volume.size_gib,annotations";
    assert_eq!(masks_since(&sandbox, mark), [cluster_mask, "version"]);
    assert_eq!(uids(), created);
    assert_eq!(stack.outputs()["nodeVersion"], NEW);
    stack.expect_no_drift();

    let placed =
        |project| format!("project: '{project}'\n      fleet: {{ project: '{project}' }}\n");
    stack.edit("name: shop\n", &format!("name: shop\n      {}", placed("sandbox-project")));
    stack.pulumi(&["up", "--yes", "--skip-preview", "--expect-no-changes"]).succeeds();
    stack.edit(&placed("sandbox-project"), &placed(PROJECT_NUMBER));
    stack.expect_no_changes();

    let mark = sandbox.mark();
    stack.edit("10.200.0.0/16", "10.201.0.0/16");
    stack.up().succeeds();
    let replaced = ["DELETE pool", "DELETE cluster", "POST cluster", "POST pool"];
    assert_eq!(writes_since(&sandbox, mark), replaced);
    stack.destroy().succeeds();
    assert_eq!(sandbox.objects(), []);
}

#[test]
fn a_failed_creation_stays_in_state_and_the_next_up_carries_on() {
    let sandbox = Sandbox::start(&["gke"]);
    let stack = Stack::example(&sandbox, "gke-yaml");
    fail_next(&sandbox, "create", "The application has no role in the subscription.");
    stack.up().fails_with(&["The application has no role in the subscription", "ERROR"]);
    let saved = &stack.resources()["cluster"];
    assert_eq!(saved["id"], format!("{PLACE}/azureClusters/shop"));
    assert_eq!(saved["outputs"]["state"], "ERROR");

    stack.up().succeeds();
    let states: Vec<_> =
        sandbox.objects().into_iter().map(|mut o| o.state["state"].take()).collect();
    assert_eq!(states, ["RUNNING", "RUNNING"]);
    stack.expect_no_changes();
}

#[test]
fn a_protected_cluster_keeps_its_pools_when_an_edit_would_replace_it() {
    let sandbox = Sandbox::start(&["gke"]);
    let stack = Stack::example(&sandbox, "gke-yaml");
    stack.edit("name: shop\n", "name: shop\n      deletionPolicy: PREVENT\n");
    stack.up().succeeds();
    let mark = sandbox.mark();
    stack.edit("10.200.0.0/16", "10.201.0.0/16");
    stack.up().fails_with(&["would replace it", "deletionPolicy: PREVENT"]);
    assert_eq!(sandbox.writes_since(mark), [""; 0]);
}

#[test]
fn neither_an_html_404_nor_a_403_reads_as_deleted() {
    let gke = Gke::start();
    let stack = Stack::example(&gke.sandbox, "gke-yaml");
    stack.up().succeeds();
    for (service, said) in [("shutDown", ["404", "17 March 2027"]), ("disabled", ["403", "Enable"])]
    {
        gke.behave(json!({ "service": service }));
        stack.refresh().fails_with(&said);
        stack.destroy().fails_with(&said);
        assert_eq!(stack.resources().len(), 2);
    }
}

/// A resource as pulumi-gcp saves it: with the bridge's bookkeeping, and empty values for unset ones.
fn saved_by_gcp(resource: &Resource, more: Json) -> State {
    let mut outputs = merged(&resource.outputs(), &more);
    let ours_alone = [
        "projectNumber",
        "creationUnfinished",
        "errors",
        "clusterCaCertificate",
        "managedResources",
        "monitoringConfig",
    ];
    outputs.as_object_mut().unwrap().retain(|key, _| !ours_alone.contains(&key.as_str()));
    let bridged = json!({ "id": resource.id(), "deletionPolicy": "DELETE", "__meta": "{}" });
    let inputs = merged(&resource.saved().inputs, &json!({ "__defaults": [] }));
    State { id: resource.id(), inputs, outputs: merged(&outputs, &bridged), ..State::default() }
}

#[test]
fn a_pulumi_gcp_stack_is_taken_over_without_a_write() {
    let gke = Gke::start();
    let cluster_inputs = merged(
        &cluster_using(&format!("projects/{PROJECT_NUMBER}/locations/us-west1/azureClients/login")),
        &json!({
            "fleet": { "project": PROJECT_NUMBER },
            "loggingConfig": { "componentConfig": { "enableComponents": ["system_components"] } },
        }),
    );
    let login = gke.client().created(client(json!({})));
    let shop = gke.cluster().created(cluster_inputs.clone());
    let workers = gke.pool().created(pool(json!({})));

    let program = json!({ "resources": {
        "login": { "type": "flotilla:gke:AzureClient", "properties": client(json!({})) },
        "shop": { "type": "flotilla:gke:AzureCluster", "properties": cluster_inputs },
        "workers": { "type": "flotilla:gke:AzureNodePool", "properties": pool(json!({})) },
    } });
    let stack = Stack::new(&gke.sandbox, program);
    let unset_in_cluster = json!({
        "description": "", "annotations": {},
        "networking": { "serviceLoadBalancerSubnetId": null },
        "controlPlane": { "endpointSubnetId": null, "tags": {}, "replicaPlacements": [] },
    });
    let unset_in_client = json!({ "reconciling": null, "updateTime": null });
    let unset_in_pool = json!({ "management": { "autoRepair": false } });
    stack.load_foreign_state(&[
        ("gcp:container/azureClient:AzureClient", "login", saved_by_gcp(&login, unset_in_client)),
        ("gcp:container/azureCluster:AzureCluster", "shop", saved_by_gcp(&shop, unset_in_cluster)),
        (
            "gcp:container/azureNodePool:AzureNodePool",
            "workers",
            saved_by_gcp(&workers, unset_in_pool),
        ),
    ]);

    let mark = gke.sandbox.mark();
    stack.up().succeeds();
    assert_eq!(gke.sandbox.writes_since(mark), [""; 0]);
    let taken_over = stack.resources();
    assert_eq!(taken_over.len(), 3);
    for (name, resource) in [("login", login), ("shop", shop), ("workers", workers)] {
        assert!(taken_over[name]["type"].as_str().unwrap().starts_with("flotilla:gke:"));
        assert_eq!(taken_over[name]["id"], resource.id());
        assert_eq!(taken_over[name]["outputs"]["projectNumber"], PROJECT_NUMBER);
    }
    stack.expect_no_drift();
}
