//! The real Pulumi CLI, from a first `up` to `destroy`.

use std::collections::BTreeSet;

use harness::{Sandbox, Stack};
use serde_json::{Value as Json, json};

use super::account::{Account, database_inputs};

const EXAMPLE: &str = include_str!("../../../examples/qovery-yaml/Pulumi.yaml");
const EVERYTHING: &str = include_str!("everything.yaml");

/// `program` with the sandbox's organization as the default of its `organizationId`.
fn stack<'a>(sandbox: &'a Sandbox, program: &str) -> Stack<'a> {
    let stack = Stack::new(sandbox, program);
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    stack.edit(
        "config:\n  organizationId:\n",
        &format!("config:\n  organizationId:\n    default: {organization}\n"),
    );
    stack
}

fn id(stack: &Stack, name: &str) -> String {
    stack.resources()[name]["id"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_destroys_everything(sandbox: &Sandbox, stack: &Stack) {
    stack.destroy().succeeds();
    assert_eq!(sandbox.objects(), []);
}

#[test]
fn the_example_deploys_rolls_out_a_new_tag_and_is_destroyed() {
    let account = Account::new();
    let (sandbox, stack) = (&account.sandbox, stack(&account.sandbox, EXAMPLE));
    stack.preview().succeeds();
    assert_eq!(sandbox.mark(), 0, "a preview makes no request");
    stack.up().succeeds();
    let environment = id(&stack, "environment");
    assert_eq!(account.environment_state(&environment), "DEPLOYED");
    let url = stack.outputs()["url"].take();
    assert!(url.as_str().unwrap().contains("-gtw."), "{url}");

    let mark = sandbox.mark();
    stack.expect_no_changes();
    assert_eq!(sandbox.mark(), mark, "a preview with no change makes no request");
    stack.expect_no_drift();

    stack.edit("tag: v12.2.3", "tag: v12.2.8");
    let steps = stack.planned_steps();
    let paths = |step: &Json| step["detailedDiff"].as_object().unwrap().keys().cloned().collect();
    assert_eq!(steps.iter().map(paths).collect::<Vec<Vec<_>>>(), [["tag"], ["triggers[1]"]]);
    stack.up().succeeds();
    let container = format!("PUT /container/{}", id(&stack, "app"));
    assert_eq!(
        sandbox.writes_since(mark),
        [container, format!("POST /environment/{environment}/deploy")]
    );
    assert_destroys_everything(sandbox, &stack);
}

#[test]
fn drift_is_repaired_and_a_deleted_object_leaves_state() {
    let account = Account::new();
    let stack = stack(&account.sandbox, EXAMPLE);
    stack.up().succeeds();
    let (path, app) = (format!("/database/{}", id(&stack, "database")), id(&stack, "app"));
    let name = account.get(&path)["name"].take();
    account.console("PUT", &path, json!({ "name": name, "version": "16", "memory": 1024 }));
    account.console("DELETE", &format!("/container/{app}"), Json::Null);
    let is_gone = || account.sandbox.objects().iter().all(|object| object.id != app);
    harness::eventually("the container to go", || is_gone().then_some(()));

    let shown = stack.refresh().succeeds();
    assert!(shown.contains("memory: 256 => 1024"), "{shown}");
    assert!(!stack.resources().contains_key("app"));
    stack.up().succeeds();
    assert_eq!(account.get(&path)["memory"], 256);
    assert_eq!(
        account.get(&format!("/container/{}/status", id(&stack, "app")))["state"],
        "DEPLOYED"
    );
}

#[test]
fn the_next_up_finishes_a_deployment_that_failed_or_was_interrupted() {
    let account = Account::new();
    let (sandbox, stack) = (&account.sandbox, stack(&account.sandbox, EXAMPLE));
    stack.edit("      imageName:", "      name: api\n      imageName:");
    let assert_next_up_only_deploys = || {
        let resources = stack.resources();
        assert_eq!(resources.len(), 8);
        assert!(resources["deployment"]["initErrors"].is_array());
        let (mark, environment) = (sandbox.mark(), id(&stack, "environment"));
        account.set(json!({ "outcomes": {} }));
        stack.up().succeeds();
        assert_eq!(sandbox.writes_since(mark), [format!("POST /environment/{environment}/deploy")]);
        assert_eq!(account.environment_state(&environment), "DEPLOYED");
    };

    account.set(json!({ "outcomes": { "api": "DEPLOYMENT_ERROR" } }));
    stack.up().fails_with(&["the container `api` is DEPLOYMENT_ERROR"]);
    assert_next_up_only_deploys();

    account.set(json!({ "outcomes": { "api": "DEPLOYING" } }));
    stack.edit("tag: v12.2.3", "tag: v12.2.8");
    let mut up = stack.spawn_up();
    up.wait_for("waiting for the environment to deploy: DEPLOYING");
    up.ctrl_c();
    up.wait().fails_with(&["cancel"]);
    assert_next_up_only_deploys();
    stack.expect_no_changes();
}

#[test]
fn a_broken_service_that_left_the_program_is_deleted_as_the_error_says() {
    let account = Account::new();
    let environment = account.environment("shop");
    let program = |names: &[&str]| {
        let triggers: Vec<_> = names.iter().map(|name| format!("${{{name}.revision}}")).collect();
        let properties = json!({
            "environmentId": environment, "desiredState": "RUNNING", "triggers": triggers,
        });
        let mut resources = json!({ "rollout": { "type": "flotilla:qovery:Deployment", "properties": properties } });
        for name in names {
            let properties = database_inputs(&environment, json!({ "name": name }));
            resources[name] =
                json!({ "type": "flotilla:qovery:Database", "properties": properties });
        }
        json!({ "resources": resources })
    };
    account.set(json!({ "outcomes": { "broken": "DEPLOYMENT_ERROR" } }));
    let stack = Stack::new(&account.sandbox, program(&["orders", "broken"]));
    stack.up().fails_with(&["`broken`"]);
    stack.set_program(program(&["orders"]));
    stack.up().fails_with(&["`broken`", "pulumi destroy --target URN"]);

    let urn = stack.resources()["broken"]["urn"].as_str().unwrap().to_owned();
    stack.pulumi(&["destroy", "--yes", "--target", &urn]).succeeds();
    stack.up().succeeds();
    assert_eq!(account.environment_state(&environment), "DEPLOYED");
}

#[test]
fn moving_a_database_fails_in_preview_until_it_is_done_on_purpose() {
    let account = Account::new();
    let (sandbox, stack) = (&account.sandbox, stack(&account.sandbox, EXAMPLE));
    stack.up().succeeds();
    let (before, other) = (id(&stack, "database"), account.environment("other"));
    let engine = "\n      type: POSTGRESQL";
    stack.edit(&format!("${{environment.id}}{engine}"), &format!("{other}{engine}"));
    stack.preview().fails_with(&["`environmentId`", "destroy its data", "`forceDestroy: true`"]);

    stack.edit(engine, &format!("\n      forceDestroy: true{engine}"));
    stack.up().succeeds();
    assert_eq!(
        account.list(&format!("/environment/{other}/database"))[0]["id"],
        *id(&stack, "database")
    );
    assert!(sandbox.objects().iter().all(|object| object.id != before));
}

#[test]
fn bad_inputs_fail_in_preview_all_at_once() {
    let sandbox = Sandbox::start(&["qovery"]);
    let bad = stack(&sandbox, EXAMPLE);
    bad.edit("mode: CONTAINER", "mode: MANAGED\n      cpu: 1\n      storage: 5");
    bad.preview().fails_with(&[
        "`cpu` must be at least 10",
        "`storage` must be at least 10",
        "`instanceType` is required",
    ]);
    // The YAML host holds a program against the schema before the provider sees it.
    bad.edit("storage: 5", "storag: 10");
    bad.preview().fails_with(&["storag ", "storage"]);
}

#[test]
fn a_missing_or_wrong_token_says_which_setting_to_fix() {
    let sandbox = Sandbox::start(&["qovery"]);
    let mut stack = stack(&sandbox, EXAMPLE);
    let settings = ["flotilla:qovery.token", "QOVERY_API_TOKEN"];
    stack.set_env("QOVERY_API_TOKEN", None);
    stack.up().fails_with(&[&settings[..], &["no Qovery API token"]].concat());
    stack.set_env("QOVERY_API_TOKEN", Some("qov_revoked_token"));
    let shown = stack.up().fails_with(&[&settings[..], &["401"]].concat());
    assert!(!shown.contains("qov_revoked_token"), "{shown}");

    let token = sandbox.var("QOVERY_API_TOKEN");
    stack.pulumi(&["config", "set", "--secret", "--path", settings[0], token]).succeeds();
    stack.up().succeeds();
    assert!(!stack.export().to_string().contains(token));
}

#[test]
fn a_stack_of_every_resource_is_created_imported_and_destroyed() {
    let account = Account::new();
    let (sandbox, whole) = (&account.sandbox, stack(&account.sandbox, EVERYTHING));
    whole.edit("ORGANIZATION_ID", &account.organization);
    let mut shown = whole.pulumi(&["up", "--yes", "--diff"]).succeeds();
    whole.expect_no_changes();
    account.set(json!({ "empty": "absent", "rotateLists": true, "missing": "forbidden" }));
    whole.expect_no_drift();

    let resources = whole.resources();
    let text = |value: &'_ Json| value.as_str().unwrap().to_owned();
    let used: BTreeSet<_> = resources.values().map(|resource| text(&resource["type"])).collect();
    let tokens = harness::schema()["resources"].as_object().unwrap().keys();
    assert_eq!(used, tokens.filter(|token| token.contains(":qovery:")).cloned().collect());

    let entries: Vec<_> =
        resources.iter().map(|(name, it)| (text(&it["type"]), name, text(&it["id"]))).collect();
    let entries: Vec<_> =
        entries.iter().map(|(token, name, id)| (&**token, name.as_str(), &**id)).collect();
    let (copy, mark) = (Stack::new(sandbox, "resources: {}"), sandbox.mark());
    copy.set_program(copy.import(&entries));
    copy.expect_no_changes();
    assert_eq!(sandbox.writes_since(mark), [""; 0]);

    shown += &format!("{}{}", whole.export(), copy.export());
    let database = account.get(&format!("/database/{}/masterCredentials", id(&whole, "database")));
    let issued = account.calls(0, "POST /apiToken").remove(0).answer;
    for secret in ["-hidden", &text(&database["password"]), &text(&issued["token"])] {
        assert!(!shown.contains(secret), "{secret} is in the CLI's output or in state");
    }
    assert_destroys_everything(sandbox, &whole);
}
