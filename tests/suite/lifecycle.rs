//! The framework's rules for `ignoreChanges`, reverts, `.get`, names and masking, tried on Qovery.

use harness::values::{merged, without_record};
use harness::{Plugin, Resource, Sandbox, Stack, unknown};
use serde_json::{Value as Json, json};

use crate::cases::{Case, Site};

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
    let moved = project.up(&program(&sandbox, &[("D", "d"), ("B", "b"), ("C", "c")]));
    moved.unwrap_err().mentions(&["by position"]);
    let grown = [("A", "a"), ("B", "ignored"), ("C", "c"), ("D", "d")];
    project.up(&program(&sandbox, &grown)).unwrap();
    assert_eq!(live_variables(&sandbox, &project), ["A=a", "B=b", "C=c", "D=d"]);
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

fn environment_of(sandbox: &Sandbox, plugin: &Plugin) -> Json {
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    let cluster = crate::qovery::deployed_cluster(plugin, organization);
    let project = plugin.resource("qovery:Project", "shop").created(program(sandbox, &[]));
    json!({ "projectId": project.id(), "clusterId": cluster })
}

#[test]
fn a_name_counts_as_generated_only_if_the_program_gives_none() {
    let sandbox = Sandbox::start(&["qovery"]);
    let plugin = Plugin::start(&sandbox);
    let generated = merged(&environment_of(&sandbox, &plugin), &json!({ "forceDestroy": true }));
    let lookalike = merged(&generated, &json!({ "name": "web-1a2b3c4" }));
    for (program, deletes_first) in [(generated, false), (lookalike, true)] {
        let mut web = plugin.resource("qovery:Environment", "web").created(program.clone());
        // State of format 1 has no record, and a rename hides where the name came from.
        web.state.as_mut().unwrap().inputs = without_record(&web.saved().inputs);
        web.urn += "-renamed";
        let diff = web.changes(&merged(&program, &json!({ "clusterId": unknown() }))).unwrap();
        assert_eq!((diff.replaces(), diff.deletes_first()), (true, deletes_first), "{program}");
    }
}

#[test]
fn a_secret_that_is_a_common_word_garbles_no_advice() {
    let sandbox = Sandbox::start(&["qovery"]);
    let plugin = Plugin::start(&sandbox);
    let words = ["true", "replace", "clusterId", "Environment"];
    let secrets: Json = words.iter().map(|word| json!({ "key": word, "value": word })).collect();
    let program = merged(&environment_of(&sandbox, &plugin), &json!({ "secrets": secrets }));
    let web = plugin.resource("qovery:Environment", "web").created(program.clone());
    let refusal = web.changes(&merged(&program, &json!({ "clusterId": unknown() }))).unwrap_err();
    refusal.mentions(&[
        "changing Environment `web`",
        "`clusterId` would replace",
        "Destroy: true`",
    ]);
    sandbox.fault(json!({ "effect": "failBefore", "status": 400, "message": "it is not true" }));
    web.read(web.saved()).unwrap_err().mentions(&["it is not [secret]"]);
}

#[test]
fn state_of_a_later_format_is_refused() {
    let sandbox = Sandbox::start(&["qovery"]);
    let program = program(&sandbox, &[]);
    let mut project = Plugin::start(&sandbox).resource("qovery:Project", "shop").created(program);
    project.state.as_mut().unwrap().outputs["__flotilla"] = json!({ "version": 3 });
    project.refresh().unwrap_err().mentions(&["a later release"]);
}

#[test]
fn a_create_without_effect_is_sent_again_by_the_next_up() {
    for path in ["azure/Fleet", "qovery/EnvironmentVariable"] {
        let site = Site::new(Case::load(path));
        let mut it = site.planned();
        let program = it.inputs.clone();
        site.sandbox.fault(json!({ "role": "write", "effect": "ignore" }));
        it.up(&program).unwrap_err().mentions(&["the API does not show it"]);
        let id = it.id();
        it.up(&program).unwrap();
        assert_eq!(it.id(), id);
        it.assert_settled(&program);
    }
}
