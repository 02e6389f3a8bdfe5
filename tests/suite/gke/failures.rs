//! Operations that fail, and deletions.

use harness::Step;

use super::*;

#[test]
fn a_failed_creation_that_leaves_nothing_is_not_saved() {
    let gke = Gke::behaving(json!({ "failedCreatesVanish": true }));
    fail_next(&gke.sandbox, "create", "No quota is left.");
    let mut shop = gke.cluster();
    shop.up(&cluster(json!({}))).unwrap_err().mentions(&["No quota is left"]);
    assert_eq!(shop.state, None);
    assert_eq!(shop.up(&cluster(json!({}))), Ok(Step::Create));
}

#[test]
fn a_creation_that_fails_after_ctrl_c_is_reported_and_then_replaced() {
    let gke = Gke::start();
    gke.cluster().created(cluster(json!({})));
    fail_next(&gke.sandbox, "create", "The subnet is full.");
    gke.sandbox.hold();
    let mut workers = gke.pool();
    let creating = "node pool's creation: Creating Azure resources";
    gke.plugin.cancelled_at(creating, || workers.up(&pool(json!({}))));
    assert_eq!(workers.outputs()["state"], "PROVISIONING");
    gke.sandbox.resume();
    workers.up(&pool(json!({}))).unwrap_err().mentions(&["ERROR", "The subnet is full."]);
    assert_eq!(workers.up(&pool(json!({}))), Ok(Step::Replace));
    assert_eq!(gke.live("AzureNodePool")["state"], "RUNNING");
}

#[test]
fn a_cluster_that_once_ran_is_never_replaced_unasked() {
    let gke = Gke::start();
    let mut shop = gke.cluster().created(cluster(json!({})));
    fail_next(&gke.sandbox, "delete", "A disk is locked.");
    shop.destroy().unwrap_err().mentions(&["A disk is locked"]);
    shop.refresh().unwrap();
    assert_eq!(shop.outputs()["errors"], json!([{ "message": "A disk is locked." }]));
    assert_eq!(shop.outputs()["state"], "ERROR");
    shop.up(&cluster(json!({}))).unwrap_err().mentions(&["ERROR", "A disk is locked", "--replace"]);

    fail_next(&gke.sandbox, "delete", "A disk is locked.");
    shop.up(&cluster(json!({ "ignoreErrors": true }))).unwrap_err().mentions(&["ERROR"]);
    shop.destroy().unwrap();
    assert_eq!(gke.sandbox.objects(), []);
}

#[test]
fn a_creation_that_a_refresh_saw_succeed_counts_as_having_run() {
    let gke = Gke::start();
    gke.sandbox.hold();
    let mut shop = gke.cluster();
    gke.plugin.cancelled_at("cluster's creation", || shop.up(&cluster(json!({}))));
    gke.sandbox.resume();
    gke.settle();
    shop.refresh().unwrap();

    fail_next(&gke.sandbox, "delete", "A disk is locked.");
    shop.destroy().unwrap_err();
    shop.refresh().unwrap();
    assert_eq!(shop.outputs()["state"], "ERROR");
    assert!(!shop.changes(&cluster(json!({}))).unwrap().replaces());
}

#[test]
fn a_failed_creation_is_replaced_whatever_its_deletion_policy() {
    for policy in ["PREVENT", "ABANDON"] {
        let gke = Gke::start();
        let (mut shop, inputs) = (gke.cluster(), cluster(json!({ "deletionPolicy": policy })));
        fail_next(&gke.sandbox, "create", "No quota is left.");
        shop.up(&inputs).unwrap_err().mentions(&["No quota is left"]);
        assert_eq!(shop.up(&inputs), Ok(Step::Replace), "{policy}");
        assert_eq!(gke.live("AzureCluster")["state"], "RUNNING");
    }
}

#[test]
fn a_failed_creation_that_resists_deletion_can_be_forced_out() {
    let gke = Gke::start();
    let (mut shop, forced) = (gke.cluster(), cluster(json!({ "ignoreErrors": true })));
    fail_next(&gke.sandbox, "create", "The application has no role.");
    shop.up(&cluster(json!({}))).unwrap_err();
    fail_next(&gke.sandbox, "delete", "The application has no role.");
    shop.up(&forced).unwrap_err().mentions(&["the next `pulumi up` replaces it"]);
    shop.refresh().unwrap();
    assert_eq!(shop.up(&forced), Ok(Step::Replace));
}

#[test]
fn a_cluster_whose_updates_keep_failing_can_be_unprotected_and_forced_out() {
    let gke = Gke::start();
    let mut shop = gke.cluster().created(cluster(json!({ "deletionPolicy": "PREVENT" })));
    let given_up = json!({ "deletionPolicy": "DELETE", "ignoreErrors": true });
    for options in [json!({ "deletionPolicy": "PREVENT" }), given_up] {
        fail_next(&gke.sandbox, "update", "A health check failed.");
        shop.up(&merged(&cluster_at(NEW), &options)).unwrap_err().mentions(&["DEGRADED"]);
    }
    fail_next(&gke.sandbox, "delete", "A disk is locked.");
    shop.destroy().unwrap();
    assert_eq!(gke.sandbox.objects(), []);
}

#[test]
fn a_failed_upgrade_is_run_again_whichever_version_is_on_record() {
    for shows_updates_early in [false, true] {
        let gke = Gke::behaving(json!({ "showsUpdatesEarly": shows_updates_early }));
        let mut shop = gke.cluster().created(cluster(json!({})));
        fail_next(&gke.sandbox, "update", "A health check failed.");
        shop.up(&cluster_at(NEW)).unwrap_err().mentions(&["DEGRADED", "A health check failed"]);
        let mark = gke.sandbox.mark();
        assert_eq!(shop.up(&cluster_at(NEW)), Ok(Step::Update));
        assert_eq!(masks_since(&gke.sandbox, mark), ["control_plane.version"]);
        assert_eq!(shop.outputs()["state"], "RUNNING");
        assert_eq!(gke.live("AzureCluster")["controlPlane"]["version"], NEW);
    }
}

#[test]
fn a_write_whose_answer_is_lost_takes_effect_once() {
    let gke = Gke::start();
    let mut shop = gke.cluster();
    for method in ["POST", "PATCH", "DELETE"] {
        gke.sandbox.fault(json!({ "method": method, "effect": "dropAfter" }));
    }
    shop.up(&cluster(json!({}))).unwrap();
    shop.up(&cluster_at(NEW)).unwrap();
    shop.destroy().unwrap();
    let operations =
        gke.sandbox.vendor("gke", "GET", &format!("/v1/{PLACE}/operations"), Json::Null);
    let operations = operations.ok()["operations"].take();
    let verbs = operations.as_array().unwrap().iter().map(|each| each["metadata"]["verb"].as_str());
    let mut verbs: Vec<_> = verbs.flatten().collect();
    verbs.sort();
    assert_eq!(verbs, ["create", "delete", "update"]);
}

#[test]
fn what_is_in_use_is_not_deleted_and_the_error_says_what_to_do() {
    let gke = Gke::start();
    let mut login = gke.client().created(client(json!({})));
    let mut shop = gke.cluster().created(cluster_using("login"));
    let mut workers = gke.pool().created(pool(json!({})));
    login.destroy().unwrap_err().mentions(&["azureClusters/shop", "another name"]);
    shop.destroy().unwrap_err().mentions(&["azureNodePools/workers", "no node pools"]);
    let too_new = pool(json!({ "version": NEW }));
    workers.up(&too_new).unwrap_err().mentions(&["newer than the control plane"]);
    for resource in [&mut workers, &mut shop, &mut login] {
        resource.destroy().unwrap();
    }
    assert_eq!(gke.sandbox.objects(), []);
}

#[test]
fn the_deletion_policy_can_prevent_or_skip_a_deletion() {
    let gke = Gke::start();
    let mut login = gke.client().created(client(json!({ "deletionPolicy": "PREVENT" })));
    let mark = gke.sandbox.mark();
    login.destroy().unwrap_err().mentions(&["deletionPolicy: PREVENT"]);
    login.up(&client(json!({ "deletionPolicy": "ABANDON" }))).unwrap();
    login.destroy().unwrap();
    assert_eq!(gke.sandbox.writes_since(mark), [""; 0]);
    gke.client().up(&client(json!({}))).unwrap_err().mentions(&["already exists", "import"]);
}

#[test]
fn an_operation_that_someone_cancels_fails_the_update() {
    let gke = Gke::start();
    let mut shop = gke.cluster().created(cluster(json!({})));
    let mark = gke.sandbox.mark();
    gke.sandbox.hold();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            shop.up(&cluster_at(NEW)).unwrap_err().mentions(&["update failed with code 1"])
        });
        let poll = gke.sandbox.wait_for_request(mark, |each| each.path.contains("/operations/"));
        gke.sandbox.vendor("gke", "POST", &format!("{}:cancel", poll.path), json!({})).ok();
        gke.sandbox.resume();
    });
}

#[test]
fn a_pool_that_a_refresh_finds_degraded_is_rolled_again_and_one_in_error_fails_up() {
    let gke = Gke::start();
    gke.cluster().created(cluster(json!({})));
    let inputs = pool(json!({}));
    let mut workers = gke.pool().created(inputs.clone());
    fail_next(&gke.sandbox, "update", "A node is unhealthy.");
    gke.patch(&workers, "annotations", json!({}));
    gke.settle();
    workers.refresh().unwrap();
    assert_eq!(workers.up(&inputs), Ok(Step::Update));
    assert_eq!(gke.live("AzureNodePool")["state"], "RUNNING");

    fail_next(&gke.sandbox, "delete", "A disk is locked.");
    workers.destroy().unwrap_err();
    let mut imported = gke.pool();
    let inputs = imported.import(&workers.id()).unwrap();
    imported.up(&inputs).unwrap_err().mentions(&["ERROR", "A disk is locked", "--replace"]);
}
