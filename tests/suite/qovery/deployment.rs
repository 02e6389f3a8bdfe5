//! Deploying and stopping an environment.

use harness::values::merged;
use harness::{Plugin, Resource, State, Step};
use serde_json::{Value as Json, json};

use super::account::{Account, database_inputs};

/// An environment with one database, named `orders`.
pub struct Shop {
    pub account: Account,
    pub environment: String,
    pub database: Resource,
}

impl Shop {
    pub fn new() -> Self {
        let account = Account::new();
        let environment = account.environment("shop");
        let database = account.create("Database", &database_inputs(&environment, json!({})));
        Self { account, environment, database }
    }

    pub fn inputs(&self, patch: Json) -> Json {
        merged(&json!({ "environmentId": self.environment, "desiredState": "RUNNING" }), &patch)
    }

    pub fn deployed(&self) -> Resource {
        self.account.create("Deployment", &self.inputs(json!({})))
    }

    pub fn state(&self) -> Json {
        self.account.environment_state(&self.environment)
    }

    pub fn reaches(&self, state: &str) {
        harness::eventually(state, || (self.state() == state).then_some(()));
    }

    /// Adds a container through the console, and gives its ID.
    pub fn container(&self, name: &str) -> String {
        let hub = json!({ "name": "hub", "kind": "DOCKER_HUB", "config": {} });
        let hub = self.account.console("POST", "{org}/containerRegistry", hub);
        let body = json!({
            "name": name, "registry_id": hub["id"], "image_name": "shop", "tag": "1", "healthchecks": {},
        });
        let path = format!("/environment/{}/container", self.environment);
        self.account.console("POST", &path, body)["id"].as_str().unwrap().to_owned()
    }

    pub fn act(&self, verb: &str) {
        self.account.console(
            "POST",
            &format!("/environment/{}/{verb}", self.environment),
            Json::Null,
        );
    }
}

#[test]
fn a_stale_status_is_neither_success_nor_failure() {
    let shop = Shop::new();
    let mut deployment = shop.deployed();
    for (same_id, no_request_ids) in [(false, false), (false, true), (true, true)] {
        let lag =
            json!({ "staleReads": 2, "sameDeploymentId": same_id, "noRequestIds": no_request_ids });
        shop.account.set(merged(&lag, &json!({ "outcomes": { "orders": "DEPLOYMENT_ERROR" } })));
        let inputs = shop.inputs(json!({ "version": lag.to_string() }));
        let failure = deployment.up(&inputs).unwrap_err();
        failure.mentions(&["the database `orders` is DEPLOYMENT_ERROR"]);

        shop.account.set(merged(&lag, &json!({ "outcomes": {} })));
        deployment.up(&inputs).unwrap();
        assert_eq!(deployment.outputs()["status"], "DEPLOYED");
    }
}

#[test]
fn only_the_state_that_was_asked_for_is_success() {
    let shop = Shop::new();
    let mut deployment = shop.account.resource("Deployment");
    for outcome in ["CANCELED", "BUILD_ERROR"] {
        shop.account.set(json!({ "outcomes": { "*": outcome } }));
        deployment.up(&shop.inputs(json!({}))).unwrap_err().mentions(&["did not deploy", outcome]);
    }
    shop.account.set(json!({ "outcomes": { "*": "UNAVAILABLE" } }));
    deployment.timeout = 2.0;
    deployment.up(&shop.inputs(json!({}))).unwrap_err().mentions(&["timed out"]);
}

#[test]
fn another_action_is_waited_out_even_before_it_shows() {
    let shop = Shop::new();
    shop.account.set(json!({ "staleReads": 2, "queueWhenBusy": false }));
    shop.act("deploy");
    let mark = shop.account.sandbox.mark();
    assert_eq!(shop.deployed().outputs()["status"], "DEPLOYED");
    let deploys = shop.account.calls(mark, "POST /deploy");
    assert_eq!((deploys[0].status, deploys.last().unwrap().status), (Some(409), Some(202)));
}

#[test]
fn nothing_is_queued_behind_an_action_that_shows() {
    let shop = Shop::new();
    shop.account.set(json!({ "outcomes": { "*": "DEPLOYING" } }));
    shop.act("deploy");
    shop.reaches("DEPLOYING");
    let (mark, mut deployment) = (shop.account.sandbox.mark(), shop.account.resource("Deployment"));
    deployment.timeout = 2.0;
    deployment.up(&shop.inputs(json!({}))).unwrap_err().mentions(&["to finish what it is doing"]);
    assert_eq!(shop.account.calls(mark, "POST /deploy").len(), 0);
}

#[test]
fn an_interrupted_start_that_does_not_show_yet_is_stopped_by_a_revert() {
    let shop = Shop::new();
    let (mut deployment, stopped) =
        (shop.deployed(), shop.inputs(json!({ "desiredState": "STOPPED" })));
    deployment.up(&stopped).unwrap();
    let Account { sandbox, plugin, .. } = &shop.account;
    sandbox.hold();
    deployment.timeout = 2.0;
    deployment.up(&shop.inputs(json!({}))).unwrap_err().mentions(&["not started yet"]);
    deployment.timeout = 0.0;
    plugin.when_showing("the last run", || deployment.up(&stopped), || sandbox.resume()).unwrap();
    assert_eq!(shop.state(), "STOPPED");
}

#[test]
fn each_desired_state_takes_its_own_action() {
    let shop = Shop::new();
    shop.account.set(json!({ "redeployEndsRestarted": true }));
    let mut deployment = shop.account.resource("Deployment");
    let steps = [
        ("STOPPED", None, "READY"),
        ("RESTARTED", Some("deploy"), "DEPLOYED"),
        ("RESTARTED", Some("redeploy"), "RESTARTED"),
        ("STOPPED", Some("stop"), "STOPPED"),
        ("STOPPED", None, "STOPPED"),
        ("RUNNING", Some("deploy"), "DEPLOYED"),
    ];
    for (number, (desired, action, state)) in steps.into_iter().enumerate() {
        let inputs =
            shop.inputs(json!({ "desiredState": desired, "triggers": [{ "run": number }] }));
        let mark = shop.account.sandbox.mark();
        deployment.up(&inputs).unwrap();
        let action = action.map(|verb| format!("POST /environment/{}/{verb}", shop.environment));
        assert_eq!(shop.account.sandbox.writes_since(mark), action.as_slice());
        assert_eq!(shop.state(), state);
        deployment.assert_settled(&inputs);
    }
}

#[test]
fn deleting_it_keeps_the_environment_and_stops_it_only_if_asked() {
    let shop = Shop::new();
    let mut deployment = shop.deployed();
    let mark = shop.account.sandbox.mark();
    deployment.clone().destroy().unwrap();
    deployment.up(&shop.inputs(json!({ "onDelete": "STOP" }))).unwrap();
    assert_eq!(shop.account.sandbox.writes_since(mark), [""; 0]);
    let replaced = deployment.changes(&shop.inputs(json!({ "version": "2" }))).unwrap();
    assert!(replaced.deletes_first(), "a replacement would stop what its successor deployed");
    deployment.plugin = Plugin::start(&shop.account.sandbox);
    deployment.destroy().unwrap();
    assert_eq!(shop.state(), "STOPPED");
}

#[test]
fn one_that_is_deleted_after_its_successor_stops_nothing() {
    let shop = Shop::new();
    let inputs = shop.inputs(json!({ "onDelete": "STOP" }));
    let mut old = shop.account.create("Deployment", &inputs);
    old.plugin = Plugin::start(&shop.account.sandbox);
    old.plugin.resource("qovery:Deployment", "renamed").created(inputs);
    old.delete().unwrap();
    assert_eq!(shop.state(), "DEPLOYED");
}

#[test]
fn a_refresh_notices_a_stop_or_a_failure_and_up_mends_it() {
    let shop = Shop::new();
    let mut deployment = shop.deployed();
    for (verb, state) in [("stop", "STOPPED"), ("deploy", "DEPLOYMENT_ERROR")] {
        shop.account.set(json!({ "outcomes": { "*": "DEPLOYMENT_ERROR" } }));
        shop.act(verb);
        shop.reaches(state);
        shop.account.set(json!({ "outcomes": {} }));
        deployment.refresh().unwrap();
        assert_eq!(deployment.up(&shop.inputs(json!({}))).unwrap(), Step::Update);
        assert_eq!(shop.state(), "DEPLOYED");
    }
}

#[test]
fn nothing_to_deploy_warns_instead_of_waiting() {
    let mut shop = Shop::new();
    shop.database.up(&database_inputs(&shop.environment, json!({ "isSkipped": true }))).unwrap();
    shop.deployed().assert_settled(&shop.inputs(json!({})));
    assert!(shop.account.plugin.warnings()[0].contains("nothing to deploy"));
}

#[test]
fn one_with_a_random_id_follows_its_environment() {
    let shop = Shop::new();
    let (id, inputs) = ("0e0c1f5a-7b7e-4f0e-9a55-3f1d2c4b6a88", shop.inputs(json!({})));
    let outputs = merged(&inputs, &json!({ "id": id, "deploymentId": id }));
    let mut deployment = shop.account.resource("Deployment");
    deployment.state = Some(State { id: id.to_owned(), inputs, outputs, init_errors: Vec::new() });
    deployment.up(&shop.inputs(json!({ "version": "2" }))).unwrap();
    assert_eq!((deployment.id().as_str(), shop.state()), (id, json!("DEPLOYED")));
}

#[test]
fn an_old_error_does_not_fail_a_delete_but_a_new_one_does() {
    let mut shop = Shop::new();
    shop.account.set(json!({ "outcomes": { "*": "DELETE_ERROR" } }));
    for _ in 0..2 {
        shop.database.destroy().unwrap_err().mentions(&["was not deleted", "DELETE_ERROR"]);
    }
    shop.account.set(json!({ "outcomes": {} }));
    shop.account.sandbox.set_speed(1.0);
    shop.database.destroy().unwrap();
    assert!(shop.account.list(&format!("/environment/{}/database", shop.environment)).is_empty());
}
