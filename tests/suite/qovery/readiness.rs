//! Done is what a read shows: after a write, a refresh or an import.

use harness::Step;
use harness::values::merged;
use serde_json::{Value as Json, json};

use super::account::{Account, database_inputs};
use super::cluster::Managed;
use super::deployment::Shop;

#[test]
fn a_put_that_applies_nothing_fails_and_is_written_again() {
    let account = Account::new();
    let inputs = database_inputs(&account.environment("shop"), json!({}));
    let mut database = account.create("Database", &inputs);
    let upgraded = merged(&inputs, &json!({ "version": "17" }));
    account.sandbox.fault(json!({ "method": "PUT", "effect": "ignore" }));
    database.up(&upgraded).unwrap_err().mentions(&["`version`", "flotilla:onMismatch"]);
    database.up(&upgraded).unwrap();
    assert_eq!(account.get(&format!("/database/{}", database.id()))["version"], "17");
}

#[test]
fn an_advanced_setting_that_was_not_reset_fails_the_up() {
    let settings = r#"{"loki.log_retention_in_week": 4}"#;
    let mut it = Managed::new(json!({ "state": "READY", "advancedSettingsJson": settings }));
    let dropped = json!({ "advancedSettingsJson": null });
    it.account.sandbox.fault(json!({ "method": "PUT", "effect": "ignore" }));
    let failure = it.cluster.up(&merged(&it.inputs, &dropped)).unwrap_err();
    failure.mentions(&["`loki.log_retention_in_week`"]);
    assert_eq!(it.edit(dropped), ["PUT /advancedSettings"]);
}

#[test]
fn an_imported_cluster_that_has_failed_is_deployed_by_the_next_up() {
    let it = Managed::new(json!({}));
    it.account.set(json!({ "outcomes": { "*": "DEPLOYMENT_ERROR" } }));
    it.account.console("POST", &it.path("/deploy"), Json::Null);
    harness::eventually("the failure", || {
        (it.live()["status"] == "DEPLOYMENT_ERROR").then_some(())
    });
    let (mark, mut imported) = (it.account.sandbox.mark(), it.account.resource("Cluster"));
    let program = imported.import(&it.cluster.id()).unwrap();
    assert_eq!(it.account.sandbox.writes_since(mark), [""; 0]);
    imported.up(&program).unwrap_err().mentions(&["DEPLOYMENT_ERROR"]);
    it.account.set(json!({ "outcomes": {} }));
    imported.up(&program).unwrap();
    assert_eq!(it.live()["status"], "DEPLOYED");
}

#[test]
fn a_cluster_change_that_was_saved_and_not_deployed_outlasts_refreshes() {
    let mut it = Managed::new(json!({ "maxRunningNodes": 5 }));
    assert_eq!(it.edit(json!({ "description": "Main" })), ["PUT"]);
    assert_eq!(it.edit(json!({})), [""; 0]);

    it.edit_in_console(|body| {
        *body = merged(body, &json!({ "max_running_nodes": 6, "description": "Main" }))
    });
    for _ in 0..2 {
        it.cluster.refresh().unwrap();
    }
    assert_eq!(it.edit(json!({ "maxRunningNodes": 6 })), ["POST /deploy"]);
}

#[test]
fn an_action_that_a_refresh_found_under_way_is_only_waited_for() {
    let shop = Shop::new();
    let (mut deployment, Account { plugin, sandbox, .. }) = (shop.deployed(), &shop.account);
    shop.account.set(json!({ "outcomes": { "*": "DEPLOYING" } }));
    shop.act("deploy");
    shop.reaches("DEPLOYING");
    deployment.refresh().unwrap();
    let (mark, inputs) = (sandbox.mark(), shop.inputs(json!({})));
    let finish = || shop.account.set(json!({ "outcomes": {} }));
    let step =
        plugin.when_showing("the environment is DEPLOYING", || deployment.up(&inputs), finish);
    assert_eq!((step, shop.state()), (Ok(Step::Update), json!("DEPLOYED")));
    assert_eq!(sandbox.writes_since(mark), [""; 0]);
}

#[test]
fn an_invitation_that_has_expired_is_sent_again() {
    let account = Account::new();
    let role = account.list("{org}/availableRole")[0]["id"].clone();
    let inputs = account.own(json!({ "email": "dev@example.com", "roleId": role }));
    let mut member = account.create("OrganizationMember", &inputs);
    account.set(json!({ "invitations": "expired" }));
    member.refresh().unwrap();
    account.set(json!({ "invitations": "pending" }));
    member.up(&inputs).unwrap();
    assert_eq!(account.list("{org}/inviteMember")[0]["invitation_status"], "PENDING");
}
