//! `recover`, after real kills of the real CLI, and the other advice of `docs/recovery.md`.

mod backends;
mod creates;
mod kills;
mod replacements;
mod settings;
mod stories;

use std::path::PathBuf;

use harness::{Finished, Running, Sandbox, Stack, plugin_binary};
use serde_json::{Value as Json, json};

fn recover(stack: &Stack, arguments: &[&str]) -> Finished {
    Finished::of(stack.command(plugin_binary()).arg("recover").args(arguments))
}

fn kill(mut run: Running) {
    run.kill();
    run.wait().fails_with(&[]);
}

/// Starts an `up`, and lets it get as far as the first request that `fault` selects.
fn up_until(sandbox: &Sandbox, stack: &Stack, fault: Json) -> Running {
    let mark = sandbox.mark();
    sandbox.fault(fault);
    let mut up = stack.spawn_up();
    harness::eventually("the request to hang", || {
        assert!(!up.has_ended(), "the run ended too soon:\n{}", up.text());
        sandbox.requests_since(mark).iter().any(|each| each.fault.is_some()).then_some(())
    });
    up
}

/// Kills an `up` once its first write has taken effect, and before it hears of that.
fn kill_at_first_write(sandbox: &Sandbox, stack: &Stack) {
    kill_at_first("write", sandbox, stack);
}

fn kill_at_first(role: &str, sandbox: &Sandbox, stack: &Stack) {
    kill(up_until(sandbox, stack, json!({ "role": role, "effect": "hangAfter" })));
    sandbox.clear_faults();
}

/// Qovery does not say when these were made, so with a fixed name the user has to decide.
fn is_undated(kind: &str) -> bool {
    let is_cloud_account = kind.ends_with("Credentials") && !kind.contains("Argocd");
    is_cloud_account || kind.ends_with("CustomRole") || kind.ends_with("ClusterMapping")
}

fn checkpoint_file(stack: &Stack) -> PathBuf {
    stack.dir().join("../state/.pulumi/stacks/test/test.json")
}

fn lock_files(stack: &Stack) -> Vec<PathBuf> {
    let folder = stack.dir().join("../state/.pulumi/locks/organization/test/test");
    let files = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().unwrap() == "json").collect()
}

fn load(file: &PathBuf) -> Json {
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

fn edit(file: &PathBuf, change: impl FnOnce(&mut Json)) {
    let mut json = load(file);
    change(&mut json);
    std::fs::write(file, json.to_string()).unwrap();
}

fn pending(stack: &Stack) -> Vec<Json> {
    let pending = &load(&checkpoint_file(stack))["checkpoint"]["latest"]["pending_operations"];
    pending.as_array().cloned().unwrap_or_default()
}

/// Runs `work`, and asserts that the stack's state and locks are as they were.
#[track_caller]
fn changing_nothing<T>(stack: &Stack, work: impl FnOnce() -> T) -> T {
    let files = || (std::fs::read(checkpoint_file(stack)).unwrap(), lock_files(stack));
    let before = files();
    let outcome = work();
    assert!(before == files(), "the state or the locks have changed");
    outcome
}

/// A program of one Qovery project, `shop`, with these further inputs.
fn project(sandbox: &Sandbox, inputs: Json) -> Json {
    let organization = json!({ "organizationId": sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG") });
    let properties = harness::values::merged(&organization, &inputs);
    json!({ "resources": { "shop": { "type": "flotilla:qovery:Project", "properties": properties } } })
}

/// A stack whose `up` was killed just after it had made that project.
fn killed_project(sandbox: &Sandbox) -> Stack<'_> {
    let stack = Stack::new(sandbox, project(sandbox, json!({ "name": "shop" })));
    kill_at_first_write(sandbox, &stack);
    stack
}

/// Asserts that the stack holds the one project that exists.
#[track_caller]
fn assert_holds_project(sandbox: &Sandbox, stack: &Stack) {
    let projects = sandbox.objects().into_iter().filter(|each| each.kind == "Project");
    let ids: Vec<_> = projects.map(|each| json!(each.id)).collect();
    assert_eq!(ids, [stack.resources()["shop"]["id"].clone()]);
    assert_eq!(lock_files(stack).len(), 0);
}
