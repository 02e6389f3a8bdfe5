//! The framework's rules for `ignoreChanges`, reverts and `.get`, on a project's variables.

use harness::{Plugin, Resource, Sandbox, Stack};
use serde_json::{Value as Json, json};

fn program(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Json {
    let variables = variables.iter().map(|(key, value)| json!({ "key": key, "value": value }));
    json!({
        "organizationId": sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG"),
        "name": "shop",
        "environmentVariables": variables.collect::<Json>(),
    })
}

fn live_variables(sandbox: &Sandbox, project: &Resource) -> Vec<String> {
    let path = format!("/variable?scope=PROJECT&parent_id={}", project.id());
    let answer = sandbox.vendor("qovery", "GET", &path, Json::Null).ok();
    let own = answer["results"].as_array().unwrap().iter().filter(|v| v["scope"] == "PROJECT");
    let text = |json: &Json| json.as_str().unwrap().to_owned();
    let mut pairs: Vec<_> =
        own.map(|v| format!("{}={}", text(&v["key"]), text(&v["value"]))).collect();
    pairs.sort();
    pairs
}

fn refuse(sandbox: &Sandbox, path: &str) {
    let refusal =
        json!({ "role": "write", "path": path, "times": 0, "effect": "failBefore", "status": 400 });
    sandbox.fault(refusal);
}

#[test]
fn an_ignored_value_stays_with_its_own_item() {
    let sandbox = Sandbox::start(&["qovery"]);
    let mut project = Plugin::start(&sandbox).resource("qovery:Project", "shop");
    project.up(&program(&sandbox, &[("A", "a"), ("B", "b"), ("C", "c")])).unwrap();
    project.ignore_changes = vec!["environmentVariables[*].value".into()];
    project.up(&program(&sandbox, &[("D", "d"), ("B", "ignored"), ("C", "c")])).unwrap();
    assert_eq!(live_variables(&sandbox, &project), ["B=b", "C=c", "D=d"]);
}

#[test]
fn a_resumed_create_writes_what_updates_will_ignore() {
    let sandbox = Sandbox::start(&["qovery"]);
    let mut project = Plugin::start(&sandbox).resource("qovery:Project", "shop");
    project.ignore_changes = vec!["environmentVariables".into()];
    let program = program(&sandbox, &[("SEED", "once")]);
    refuse(&sandbox, "variable");
    project.up(&program).unwrap_err();
    sandbox.clear_faults();
    project.up(&program).unwrap();
    assert_eq!(live_variables(&sandbox, &project), ["SEED=once"]);
}

#[test]
fn an_ignored_write_only_input_is_still_there_for_a_resumed_update() {
    let sandbox = Sandbox::start(&["qovery"]);
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    let named = |name| json!({ "organizationId": organization, "name": name, "type": "GITHUB", "token": "hush-git" });
    let mut token =
        Plugin::start(&sandbox).resource("qovery:GitToken", "git").created(named("old"));
    token.ignore_changes = vec!["token".into()];
    refuse(&sandbox, "gitToken");
    token.up(&named("new")).unwrap_err();
    sandbox.clear_faults();
    token.up(&named("new")).unwrap();
    assert_eq!(token.outputs()["name"], "new");
}

#[test]
fn reverting_a_failed_update_deletes_nothing_that_was_there_before() {
    let sandbox = Sandbox::start(&["qovery"]);
    let original = program(&sandbox, &[("OURS", "1")]);
    let mut project =
        Plugin::start(&sandbox).resource("qovery:Project", "shop").created(original.clone());
    let theirs = json!({
        "key": "THEIRS", "value": "console", "is_secret": false,
        "variable_scope": "PROJECT", "variable_parent_id": project.id(),
    });
    sandbox.vendor("qovery", "POST", "/variable", theirs).ok();
    refuse(&sandbox, "variable");
    project.up(&program(&sandbox, &[("OURS", "1"), ("THEIRS", "2")])).unwrap_err();
    sandbox.clear_faults();
    project.up(&original).unwrap();
    assert_eq!(live_variables(&sandbox, &project), ["OURS=1", "THEIRS=console"]);
}

#[test]
fn a_resource_from_get_survives_a_refresh() {
    let sandbox = Sandbox::start(&["qovery"]);
    let plugin = Plugin::start(&sandbox);
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    let cluster = crate::qovery::deployed_cluster(&plugin, organization);
    let project = plugin.resource("qovery:Project", "shop").created(program(&sandbox, &[]));
    let inputs = json!({ "projectId": project.id(), "clusterId": cluster });
    let environment = plugin.resource("qovery:Environment", "dev").created(inputs);
    let got = json!({ "type": "flotilla:qovery:Deployment", "get": { "id": environment.id() } });
    let stack = Stack::new(&sandbox, json!({ "resources": { "deployment": got } }));
    stack.up().succeeds();
    stack.expect_no_drift();
}
