//! A CI time-out kills the CLI and the plugin during a long operation. These follow `docs/recovery.md`.

use harness::values::merged;
use harness::{Sandbox, Stack};
use regex::Regex;
use serde_json::Value as Json;

use crate::cases::{Case, Program, Site};

/// Kills an `up` of `program` during its wait, and takes steps 1 and 2. Gives the killed run's log.
fn kill_and_unlock(sandbox: &Sandbox, stack: &Stack, program: &Json) -> String {
    stack.set_program(program);
    sandbox.hold();
    let mut up = stack.spawn_up();
    up.wait_for("waiting for");
    up.kill();
    let log = up.wait().fails_with(&[]);
    sandbox.instant();
    stack.pulumi(&["cancel", "--yes"]).succeeds();
    stack.pulumi(&["refresh", "--yes", "--clear-pending-creates"]).succeeds();
    log
}

fn recovers(path: &str) {
    let (case, mut changed) = (Case::load(path), Case::load(path));
    changed.inputs = merged(&case.inputs, case.change.as_ref().unwrap());
    let (name, token, sandbox) = (case.name.clone(), case.token(), Site::sandbox_for(&case));
    let [program, changed] = [case, changed].map(|case| {
        let mut program = Program::default();
        program.add(&sandbox, case);
        program.to_json()
    });
    let mut prerequisites = program.clone();
    prerequisites["resources"].as_object_mut().unwrap().remove(&name);
    let stack = Stack::new(&sandbox, &prerequisites);
    stack.up().succeeds();
    let without_it = sandbox.objects().len();

    let log = kill_and_unlock(&sandbox, &stack, &program);
    assert!(!stack.resources().contains_key(&name), "the kill came too late");
    let with_it = sandbox.objects().len();
    let id = &Regex::new(r"created with ID (\S+)").unwrap().captures(&log).expect(&log)[1];
    let flags = ["--yes", "--protect=false", "--generate-code=false"];
    stack.pulumi(&[&["import", &token, &name, id][..], &flags].concat()).succeeds();
    let carries_on = || {
        stack.up().succeeds();
        assert_eq!(stack.resources()[&name]["id"], id);
        assert_eq!(sandbox.objects().len(), with_it);
        stack.pulumi(&["preview", "--diff", "--refresh", "--expect-no-changes"]).succeeds();
    };
    carries_on();

    kill_and_unlock(&sandbox, &stack, &changed);
    carries_on();

    kill_and_unlock(&sandbox, &stack, &prerequisites);
    stack.up().succeeds();
    assert!(!stack.resources().contains_key(&name));
    assert_eq!(sandbox.objects().len(), without_it);
    stack.destroy().succeeds();
    assert_eq!(sandbox.objects(), []);
}

#[test]
fn a_qovery_cluster() {
    recovers("qovery/Cluster");
}

#[test]
fn an_outscale_cluster() {
    recovers("outscale/OksCluster");
}

#[test]
fn an_azure_fleet() {
    recovers("azure/Fleet");
}

#[test]
fn a_gke_cluster() {
    recovers("gke/AzureCluster");
}
