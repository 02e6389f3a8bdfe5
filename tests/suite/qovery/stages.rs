//! The stages that services deploy in.

use serde_json::{Value as Json, json};

use super::account::{Account, database_inputs};

fn stage_names(account: &Account, environment: &str) -> Vec<Json> {
    let mut stages = account.list(&format!("/environment/{environment}/deploymentStage"));
    stages.sort_by_key(|stage| stage["deployment_order"].as_i64());
    stages.iter().map(|stage| stage["name"].clone()).skip(4).collect()
}

#[test]
fn a_stage_that_has_left_its_position_is_put_back() {
    let account = Account::new();
    let environment = account.environment("shop");
    let last = json!({ "environmentId": environment, "name": "last" });
    let last = account.create("DeploymentStage", &last).id();
    let inputs = json!({ "environmentId": environment, "name": "first", "isBefore": last });
    let mut first = account.create("DeploymentStage", &inputs);
    assert_eq!(stage_names(&account, &environment), ["first", "last"]);

    account.console(
        "PUT",
        &format!("/deploymentStage/{}/moveAfter/{last}", first.id()),
        Json::Null,
    );
    assert_eq!(first.refresh().unwrap().unwrap().paths(), ["isBefore"]);
    first.up(&inputs).unwrap();
    assert_eq!(stage_names(&account, &environment), ["first", "last"]);

    let mut imported = account.resource("DeploymentStage");
    imported.import(&format!("{environment},LAST")).unwrap();
    assert_eq!(imported.id(), last);
}

#[test]
fn a_stage_is_deleted_once_its_services_have_left() {
    let account = Account::new();
    let environment = account.environment("shop");
    let mut stage = account.create("DeploymentStage", &json!({ "environmentId": environment }));
    let inputs = database_inputs(&environment, json!({ "deploymentStageId": stage.id() }));
    let mut database = account.create("Database", &inputs);
    std::thread::scope(|threads| {
        threads.spawn(|| stage.destroy().unwrap());
        account.sandbox.wait_for_request(0, |request| request.status == Some(400));
        database.destroy().unwrap();
    });
    assert!(stage_names(&account, &environment).is_empty());
}
