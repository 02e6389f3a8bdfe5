//! Locks, damaged checkpoints, and other providers' operations, on each kind of backend.

use harness::{Sandbox, Stack};
use serde_json::{Value as Json, json};

use super::{
    assert_holds_project, changing_nothing, checkpoint_file, edit, killed_project, load,
    lock_files, pending, project, recover, up_until,
};

/// Has `script` run before each later `pulumi` command.
pub fn wrap_cli(sandbox: &Sandbox, stack: &mut Stack, script: &str) {
    let command = stack.command("pulumi");
    let path = command.get_envs().find(|(name, _)| *name == "PATH").and_then(|(_, path)| path);
    let path = path.unwrap().to_str().unwrap();
    sandbox.save_script("wrapper/pulumi", &format!("{script}\nPATH='{path}' exec pulumi \"$@\""));
    stack.set_env("PATH", Some(&format!("{}/wrapper:{path}", sandbox.home().display())));
}

/// Makes the local backend pass for the one at `url`, so that only the CLI reaches it.
fn disguise(sandbox: &Sandbox, stack: &mut Stack, url: &str, more: &str) {
    let whoami = format!(r#"[ "$1" = whoami ] && exec echo '{}'"#, json!({ "url": url }));
    wrap_cli(sandbox, stack, &format!("{whoami}\n{more}"));
}

/// Adds a pending create of another provider, with a secret in it.
fn add_foreign_create(stack: &Stack) -> Json {
    stack.pulumi(&["config", "set", "--secret", "password", r#""hush""#]).succeeds();
    let config = std::fs::read_to_string(stack.dir().join("Pulumi.test.yaml")).unwrap();
    let config: Json = serde_norway::from_str(&config).unwrap();
    let password = json!({
        "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
        "ciphertext": config["config"]["test:password"]["secure"],
    });
    let operation = json!({ "type": "creating", "resource": {
        "urn": "urn:pulumi:test::test::aws:rds/instance:Instance::orders", "custom": true,
        "type": "aws:rds/instance:Instance", "inputs": { "password": password },
    }});
    edit(&checkpoint_file(stack), |state| {
        let all = state["checkpoint"]["latest"]["pending_operations"].as_array_mut().unwrap();
        all.insert(0, operation.clone());
    });
    operation
}

#[test]
fn a_run_that_is_alive_is_never_overruled() {
    let sandbox = Sandbox::start(&["qovery"]);
    let mut stack = Stack::new(&sandbox, project(&sandbox, json!({ "name": "shop" })));
    let mut up = up_until(&sandbox, &stack, json!({ "role": "write", "effect": "hangAfter" }));
    let expected = ["is still running", &format!("process {}", up.id())];
    changing_nothing(&stack, || recover(&stack, &["--yes", "--force"])).fails_with(&expected);
    disguise(&sandbox, &mut stack, "s3://bucket", "");
    changing_nothing(&stack, || recover(&stack, &["--yes", "--force"])).fails_with(&expected);
    sandbox.clear_faults();
    up.wait().succeeds();
}

#[test]
fn a_lock_from_another_host_needs_force() {
    let sandbox = Sandbox::start(&["qovery"]);
    let stack = killed_project(&sandbox);
    edit(&lock_files(&stack)[0], |lock| lock["hostname"] = "runner-7".into());
    changing_nothing(&stack, || recover(&stack, &["--yes"])).fails_with(&["runner-7", "--force"]);
    recover(&stack, &["--yes", "--force"]).succeeds();
    assert_holds_project(&sandbox, &stack);
}

#[test]
fn an_update_in_progress_on_pulumi_cloud_needs_force() {
    let sandbox = Sandbox::start(&["qovery"]);
    let mut stack = killed_project(&sandbox);
    let began = load(&lock_files(&stack)[0])["timestamp"].clone();
    let history = json!([{ "startTime": began, "result": "in-progress" }]);
    let history = format!(r#"[ "$2" = history ] && exec echo '{history}'"#);
    disguise(&sandbox, &mut stack, "https://app.pulumi.example/me", &history);
    changing_nothing(&stack, || recover(&stack, &["--yes"]))
        .fails_with(&["cannot tell", "--force"]);
    recover(&stack, &["--yes", "--force"]).succeeds();
    assert_holds_project(&sandbox, &stack);
}

#[test]
fn another_provider_s_operation_stays_as_it_is() {
    let sandbox = Sandbox::start(&["qovery"]);
    let stack = killed_project(&sandbox);
    let foreign = add_foreign_create(&stack);
    assert!(recover(&stack, &["--yes"]).succeeds().contains("`orders`: leave it"));
    assert_eq!(pending(&stack), [foreign]);
    assert!(stack.up().succeeds().contains("1 pending operations"));
    assert_holds_project(&sandbox, &stack);
}

#[test]
fn a_bucket_cannot_keep_another_provider_s_create_so_the_user_decides() {
    let sandbox = Sandbox::start(&["qovery"]);
    let mut stack = killed_project(&sandbox);
    add_foreign_create(&stack);
    disguise(&sandbox, &mut stack, "s3://bucket", "");
    changing_nothing(&stack, || recover(&stack, &["--yes"])).fails_with(&["`orders`", "--drop"]);
    recover(&stack, &["--yes", "--drop", "orders"]).succeeds();
    assert_holds_project(&sandbox, &stack);
}

#[test]
fn a_checksum_file_that_the_kill_cut_short_is_removed() {
    let sandbox = Sandbox::start(&["qovery"]);
    let mut stack = killed_project(&sandbox);
    stack.pulumi(&["stack", "select", "test"]).succeeds();
    stack.set_env("PULUMI_STACK", None);
    std::fs::write(checkpoint_file(&stack).with_added_extension("attrs"), "").unwrap();
    stack.pulumi(&["stack", "export"]).fails_with(&["failed to load checkpoint"]);

    let told = changing_nothing(&stack, || recover(&stack, &[]));
    told.fails_with(&["last readable copy", "test/test.json\n", "--yes"]);
    recover(&stack, &["--yes"]).succeeds();
    stack.up().succeeds();
    assert_holds_project(&sandbox, &stack);
}

#[test]
fn a_damaged_checkpoint_is_answered_with_its_last_readable_copy() {
    let sandbox = Sandbox::start(&["qovery"]);
    let stack = killed_project(&sandbox);
    let file = checkpoint_file(&stack);
    let (whole, copy) = (std::fs::read(&file).unwrap(), file.with_added_extension("bak"));
    std::fs::write(&copy, &whole).unwrap();
    std::fs::write(&file, &whole[..whole.len() / 2]).unwrap();
    let told = changing_nothing(&stack, || recover(&stack, &["--yes"]));
    told.fails_with(&["cannot be read", "last readable copy", "test.json.bak"]);

    std::fs::copy(copy, file).unwrap();
    recover(&stack, &["--yes"]).succeeds();
    assert_holds_project(&sandbox, &stack);
}

#[test]
fn a_folder_without_a_project_and_a_stack_that_does_not_exist_are_named() {
    let sandbox = Sandbox::start(&["qovery"]);
    let stack = Stack::new(&sandbox, "{}");
    recover(&stack, &["--stack", "staging"]).fails_with(&["no stack named 'staging'"]);
    std::fs::remove_file(stack.dir().join("Pulumi.yaml")).unwrap();
    recover(&stack, &[]).fails_with(&["no Pulumi.yaml"]);
}
