//! Following our own request among other people's, and actions that need more than one call.

use harness::values::merged;
use serde_json::{Value as Json, json};

use super::account::database_inputs;
use super::deployment::Shop;

#[test]
fn the_outcome_of_an_action_ahead_in_the_queue_is_not_taken_for_ours() {
    for (theirs, ours) in [("DEPLOYMENT_ERROR", "DEPLOYED"), ("DEPLOYED", "BUILD_ERROR")] {
        let shop = Shop::new();
        let (sandbox, mut deployment) =
            (&shop.account.sandbox, shop.account.resource("Deployment"));
        sandbox.hold();
        shop.account.set(json!({ "outcomes": { "*": theirs } }));
        shop.act("deploy");
        let (mark, inputs) = (sandbox.mark(), shop.inputs(json!({})));
        let up = std::thread::spawn(move || deployment.up(&inputs));
        sandbox.wait_for_request(mark, |it| it.path.ends_with("/deploy") && it.status == Some(202));
        sandbox.advance(1.1);
        shop.reaches(theirs);
        let mark = sandbox.mark();
        sandbox.wait_for_request(mark, |it| it.path.ends_with("/statuses"));
        shop.account.set(json!({ "outcomes": { "*": ours } }));
        sandbox.resume();
        assert_eq!(up.join().unwrap().is_ok(), ours == "DEPLOYED");
        assert_eq!(shop.state(), ours);
    }
}

#[test]
fn a_delete_behind_a_deployment_that_fails_still_succeeds() {
    let shop = Shop::new();
    let (sandbox, mut database) = (&shop.account.sandbox, shop.database.clone());
    sandbox.hold();
    shop.account.set(json!({ "outcomes": { "*": "DEPLOYMENT_ERROR" } }));
    shop.act("deploy");
    let mark = sandbox.mark();
    let delete = std::thread::spawn(move || database.destroy());
    sandbox.wait_for_request(mark, |it| it.method == "DELETE" && it.status.is_some());
    sandbox.advance(1.1);
    shop.account.plugin.wait_for_status("DEPLOYMENT_ERROR");
    sandbox.resume();
    delete.join().unwrap().unwrap();
}

#[test]
fn a_broken_service_that_is_skipped_fails_nothing() {
    let mut shop = Shop::new();
    shop.container("web");
    shop.account.set(json!({ "outcomes": { "orders": "DEPLOYMENT_ERROR" } }));
    let mut deployment = shop.account.resource("Deployment");
    deployment.up(&shop.inputs(json!({}))).unwrap_err().mentions(&["`orders`"]);
    shop.database.up(&database_inputs(&shop.environment, json!({ "isSkipped": true }))).unwrap();
    for no_request_ids in [false, true] {
        shop.account.set(json!({ "noRequestIds": no_request_ids }));
        let inputs = shop.inputs(json!({ "version": no_request_ids.to_string() }));
        deployment.up(&inputs).unwrap();
        assert_eq!(
            [shop.state(), deployment.outputs()["status"].take()],
            ["DEPLOYMENT_ERROR", "DEPLOYED"]
        );
        deployment.assert_settled(&inputs);
    }
}

#[test]
fn restarted_restarts_the_containers_that_the_deploy_left_alone() {
    let shop = Shop::new();
    let (unchanged, changed) = (shop.container("web"), shop.container("worker"));
    let inputs = shop.inputs(json!({ "desiredState": "RESTARTED" }));
    let mut deployment = shop.account.create("Deployment", &inputs);
    assert_eq!(shop.account.calls(0, "POST /restart-service").len(), 0);

    shop.account.console("PUT", &format!("/container/{changed}/advancedSettings"), json!({}));
    deployment.up(&merged(&inputs, &json!({ "version": "2" }))).unwrap();
    let restart = shop.account.calls(0, "POST /restart-service").remove(0).body;
    assert_eq!(restart, json!({ "application_ids": [], "container_ids": [unchanged] }));

    shop.account.set(json!({ "outcomes": { "web": "RESTART_ERROR" } }));
    let failure = deployment.up(&merged(&inputs, &json!({ "version": "3" }))).unwrap_err();
    failure.mentions(&["did not restart", "`web` is RESTART_ERROR"]);
}

#[test]
fn a_service_that_never_becomes_healthy_is_named_and_its_deployment_cancelled() {
    let shop = Shop::new();
    shop.container("web");
    shop.account.set(json!({ "outcomes": { "web": "DEPLOYING" } }));
    let mut deployment = shop.account.resource("Deployment");
    let failure = deployment.up(&shop.inputs(json!({ "rolloutTimeoutSeconds": 1 }))).unwrap_err();
    failure.mentions(&["the container `web` is DEPLOYING", "cancelled"]);
    assert_eq!(shop.state(), "CANCELED");

    // Somebody else's is never cancelled.
    shop.act("deploy");
    shop.reaches("DEPLOYING");
    deployment.timeout = 5.0;
    let failure = deployment.up(&shop.inputs(json!({ "rolloutTimeoutSeconds": 1 }))).unwrap_err();
    failure.mentions(&["timed out", "`web` is DEPLOYING", "whenBusy: CANCEL"]);
    assert_eq!(shop.state(), Json::from("DEPLOYING"));
}
