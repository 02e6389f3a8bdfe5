//! The engine's own habits, under the real CLI: what it imports, repeats, copies and displays.
//!
//! Each test runs on the pinned CLI and on the newest, since these habits change between releases.

use harness::{Sandbox, Stack, eventually};
use serde_json::{Value as Json, json};

macro_rules! on_both_clis {
    ($($test:ident),+ $(,)?) => {
        mod pinned { $(#[test] fn $test() { super::$test(super::Cli::Pinned) })+ }
        mod newest { $(#[test] fn $test() { super::$test(super::Cli::Newest) })+ }
    };
}

on_both_clis!(
    a_stack_lives_its_life,
    a_write_without_effect_fails_until_it_is_accepted,
    an_imported_object_survives_the_second_up,
    another_providers_plugin_knows_what_the_run_keeps,
    the_import_option_neither_resets_nor_shows_anything,
    values_that_were_copied_to_other_items_are_refused,
    drift_excuses_no_later_diff,
    an_unready_object_can_be_read_and_imported_and_is_then_waited_for,
    a_partial_failure_fits_into_small_trailers,
);

const OKS_PROJECT: &str = "flotilla:outscale:OksProject";

#[derive(Clone, Copy)]
enum Cli {
    Pinned,
    Newest,
}

impl Cli {
    fn stack(self, sandbox: &Sandbox, program: impl ToString) -> Stack<'_> {
        let mut stack = Stack::new(sandbox, program);
        if let Self::Newest = self {
            stack.use_newest_cli();
        }
        stack
    }
}

fn qovery() -> Sandbox {
    let sandbox = Sandbox::start(&["qovery"]);
    sandbox.instant();
    sandbox
}

fn project(sandbox: &Sandbox, more: Json, options: Json) -> Json {
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    let properties = json!({ "organizationId": organization, "name": "shop" });
    let properties = harness::values::merged(&properties, &more);
    let project =
        json!({ "type": "flotilla:qovery:Project", "properties": properties, "options": options });
    json!({ "resources": { "shop": project } })
}

fn a_stack_lives_its_life(cli: Cli) {
    let sandbox = qovery();
    let stack = cli.stack(&sandbox, harness::read("examples/qovery-yaml/Pulumi.yaml"));
    for (key, value) in [
        ("organizationId", sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG")),
        ("roleArn", "arn:aws:iam::123456789012:role/qovery"),
    ] {
        stack.pulumi(&["config", "set", key, value]).succeeds();
    }
    let refusal = json!({ "method": "POST", "path": "/variable", "times": 0, "effect": "failBefore", "status": 400 });
    sandbox.fault(refusal);
    stack.up().fails_with(&["400"]);
    sandbox.clear_faults();
    stack.refresh().succeeds();
    stack.up().succeeds();
    stack.expect_no_changes();
    stack.destroy().succeeds();
    assert!(sandbox.objects().is_empty());
}

fn a_write_without_effect_fails_until_it_is_accepted(cli: Cli) {
    let sandbox = qovery();
    let stack = cli.stack(&sandbox, project(&sandbox, json!({ "description": "old" }), json!({})));
    stack.up().succeeds();
    sandbox.fault(json!({ "method": "PUT", "times": 0, "effect": "ignore" }));
    stack.edit("\"old\"", "\"new\"");
    stack.up().fails_with(&["differs at `description`", "flotilla:onMismatch warn"]);

    stack.pulumi(&["config", "set", "flotilla:onMismatch", "warn"]).succeeds();
    let mark = sandbox.mark();
    assert!(stack.up().succeeds().contains("differs at `description`"));
    assert_eq!(sandbox.writes_since(mark).len(), 1, "the next `up` writes again");
}

/// The pinned CLI forgets the ID as it was typed, and then replaces the object by itself.
fn an_imported_object_survives_the_second_up(cli: Cli) {
    let sandbox = qovery();
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    let body = json!({ "name": "git", "type": "GITHUB", "token": "hush-git" });
    let path = format!("/organization/{organization}/gitToken");
    let id = sandbox.vendor("qovery", "POST", &path, body).ok()["id"].take();
    let token = json!({
        "type": "flotilla:qovery:GitToken",
        "properties": {
            "organizationId": organization, "name": "git", "type": "GITHUB", "token": "hush-git",
        },
        "options": { "import": format!("{organization},{}", id.as_str().unwrap()) },
    });
    let stack = cli.stack(&sandbox, json!({ "resources": { "git": token } }));
    for _ in 0..3 {
        stack.up().succeeds();
        assert_eq!(
            Vec::from_iter(sandbox.objects().into_iter().map(|it| json!(it.id))),
            std::slice::from_ref(&id)
        );
    }
    stack.destroy().succeeds();
    assert!(sandbox.objects().is_empty());
}

fn the_import_option_neither_resets_nor_shows_anything(cli: Cli) {
    let sandbox = qovery();
    let live = json!({
        "description": "made elsewhere",
        "secrets": [{ "key": "KEPT", "value": "hush-kept" }],
        "environmentVariables": [{ "key": "DSN", "value": "hush-dsn" }],
    });
    let owner = Stack::new(&sandbox, project(&sandbox, live, json!({})));
    owner.up().succeeds();
    let id = owner.resources()["shop"]["id"].clone();

    let marked = json!({ "environmentVariables": [{ "key": "DSN", "value": { "fn::secret": "hush-dsn" } }] });
    let stack = cli.stack(&sandbox, project(&sandbox, marked, json!({ "import": id })));
    let mark = sandbox.mark();
    let shown = stack.pulumi(&["up", "--yes", "--skip-preview", "--diff"]).succeeds();
    assert!(shown.contains("DSN") && !shown.contains("hush-dsn"), "{shown}");
    assert!(!stack.export().to_string().contains("hush-dsn"));
    stack.up().succeeds();
    assert_eq!(sandbox.writes_since(mark), [""; 0]);
}

fn values_that_were_copied_to_other_items_are_refused(cli: Cli) {
    let sandbox = qovery();
    let with_secrets = |keys: &[&str]| {
        let secrets = keys.iter().map(|key| json!({ "key": key, "value": format!("hush-{key}") }));
        let options = json!({ "ignoreChanges": ["secrets[*].value"] });
        project(&sandbox, json!({ "secrets": secrets.collect::<Json>() }), options)
    };
    let stack = cli.stack(&sandbox, with_secrets(&["OLD", "DB"]));
    stack.up().succeeds();
    let mark = sandbox.mark();
    stack.set_program(with_secrets(&["DB", "WEBHOOK"]));
    stack.up().fails_with(&["`secrets[*].value`", "by position"]);
    assert_eq!(sandbox.writes_since(mark), [""; 0]);
}

/// Here the Diff after the refresh is the one that looks for the dependents of a replacement.
fn drift_excuses_no_later_diff(cli: Cli) {
    let sandbox = qovery();
    let mut program = crate::cases::Program::default();
    program.add(&sandbox, crate::cases::Case::load("qovery/Database"));
    let mut program = program.to_json();
    program["resources"]["Database"]["properties"]["forceDestroy"] = false.into();
    let mut stack = cli.stack(&sandbox, &program);
    stack.up().succeeds();
    let path = format!("/database/{}", stack.resources()["Database"]["id"].as_str().unwrap());
    let mut database = sandbox.vendor("qovery", "GET", &path, Json::Null).ok();
    database["memory"] = 2048.into();
    database["instance_type"] = Json::Null;
    sandbox.vendor("qovery", "PUT", &path, database).ok();

    program["resources"]["environment"]["properties"]["projectId"] = "${otherProject.id}".into();
    program["resources"]["environment"]["options"] = json!({ "deleteBeforeReplace": true });
    stack.set_program(&program);
    stack.set_env("PULUMI_ENABLE_LEGACY_REFRESH_DIFF", Some("true"));
    let mark = sandbox.mark();
    stack
        .pulumi(&["up", "--yes", "--skip-preview", "--refresh"])
        .fails_with(&["forceDestroy: true"]);
    assert_eq!(sandbox.writes_since(mark), [""; 0]);
}

/// The Delete goes to the old provider's plugin, which has seen no other call.
fn another_providers_plugin_knows_what_the_run_keeps(cli: Cli) {
    let sandbox = qovery();
    let mut program = project(&sandbox, json!({ "name": "shop" }), json!({}));
    let stack = cli.stack(&sandbox, program.clone());
    stack.up().succeeds();
    let id = stack.resources()["shop"]["id"].clone();

    let mut moved = program["resources"]["shop"].take();
    moved["options"] = json!({ "import": id, "provider": "${other}" });
    let other = json!({ "type": "pulumi:providers:flotilla" });
    stack.set_program(json!({ "resources": { "other": other, "moved": moved } }));
    assert!(stack.up().succeeds().contains("was not deleted"));
    assert!(sandbox.objects().iter().any(|object| object.id == id));
    stack.destroy().succeeds();
    assert!(sandbox.objects().is_empty(), "a later run is bound by nothing");
}

fn oks_project(options: Json) -> Json {
    let properties = json!({ "name": "main", "cidr": "10.50.0.0/16", "region": "eu-west-2" });
    let project = json!({ "type": OKS_PROJECT, "properties": properties, "options": options });
    json!({ "resources": { "main": project } })
}

fn an_unready_object_can_be_read_and_imported_and_is_then_waited_for(cli: Cli) {
    let sandbox = Sandbox::without_kubernetes(&["outscale"]);
    sandbox.hold();
    let hasty = oks_project(json!({ "customTimeouts": { "create": "2s", "update": "2s" } }));
    let owner = Stack::new(&sandbox, &hasty);
    owner.up().fails_with(&["timed out"]);
    let id = owner.resources()["main"]["id"].as_str().unwrap().to_owned();

    let mark = sandbox.mark();
    let got = json!({ "resources": { "got": { "type": OKS_PROJECT, "get": { "id": id } } } });
    let stack = cli.stack(&sandbox, got);
    stack.up().succeeds();
    stack.import(&[(OKS_PROJECT, "main", &id)]);
    stack.set_program(&hasty);
    stack.up().fails_with(&["timed out"]);
    sandbox.instant();
    stack.set_program(oks_project(json!({})));
    stack.up().succeeds();
    stack.expect_no_changes();
    assert_eq!(sandbox.writes_since(mark), [""; 0]);
}

fn a_partial_failure_fits_into_small_trailers(cli: Cli) {
    let sandbox = qovery();
    let variables = json!([{ "key": "A", "value": "1" }]);
    let large = json!({ "description": "x".repeat(20_000), "environmentVariables": variables });
    let mut stack = cli.stack(&sandbox, project(&sandbox, large, json!({})));
    stack.set_env("GRPC_GO_EXPERIMENTAL_ENABLE_8KB_DEFAULT_HEADER_LIST_SIZE", Some("true"));
    sandbox.refusing_after_one_write(|| stack.up().fails_with(&["creating Project `shop`"]));
    assert!(stack.resources()["shop"]["initErrors"].is_array());
    stack.up().succeeds();
    stack.expect_no_drift();
}

#[test]
fn a_signal_to_the_plugin_saves_the_id_before_it_exits() {
    let sandbox = Sandbox::without_kubernetes(&["outscale"]);
    sandbox.hold();
    for signal in ["-TERM", "-INT"] {
        let project = json!({ "type": "flotilla:outscale:OksProject", "properties": { "cidr": "10.50.0.0/16", "region": "eu-west-2" } });
        let stack = Stack::new(&sandbox, json!({ "resources": { "main": project } }));
        let mut up = stack.spawn_up();
        up.wait_for("waiting for");
        let mut plugins = std::process::Command::new("pgrep");
        plugins.args(["-P", &up.id().to_string(), "-f", "pulumi-resource-flotilla"]);
        let plugin =
            eventually("the plugin", || String::from_utf8(plugins.output().ok()?.stdout).ok());
        let sent = std::process::Command::new("sh")
            .args(["-c", "kill $0 $1", signal, plugin.trim()])
            .status();
        assert!(sent.unwrap().success());
        up.wait().fails_with(&["cancelled"]);
        let saved = &stack.resources()["main"];
        assert!(sandbox.objects().iter().any(|object| object.id == saved["id"]), "{saved}");
        assert!(saved["initErrors"].is_array(), "{saved}");
    }
}
