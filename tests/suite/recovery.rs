//! A CI time-out kills the CLI and the plugin during a long create. These follow `docs/recovery.md`.

use harness::{Sandbox, Stack};
use regex::Regex;

use crate::cases::{Case, Program, Site};

/// Creates what the resource needs, then is killed while creating it. Gives the killed run's log.
fn kill_while_creating<'a>(sandbox: &'a Sandbox, case: Case) -> (Stack<'a>, String) {
    let (mut program, name) = (Program::default(), case.name.clone());
    program.add(sandbox, case);
    let mut prerequisites = program.to_json();
    prerequisites["resources"].as_object_mut().unwrap().remove(&name);
    let stack = Stack::new(sandbox, prerequisites);
    stack.up().succeeds();

    stack.set_program(program.to_json());
    sandbox.hold();
    let mut up = stack.spawn_up();
    up.wait_for("waiting for");
    up.kill();
    let log = up.wait().fails_with(&[]);
    sandbox.instant();
    assert!(!stack.resources().contains_key(&name), "the kill came too late");
    (stack, log)
}

fn recovers(path: &str) {
    let case = Case::load(path);
    let (name, token) = (case.name.clone(), case.token());
    let sandbox = Site::sandbox_for(&case);
    let (stack, log) = kill_while_creating(&sandbox, case);
    let objects = sandbox.objects().len();
    let id =
        Regex::new(r"created with ID (\S+)").unwrap().captures(&log).expect(&log)[1].to_owned();

    stack.pulumi(&["cancel", "--yes"]).succeeds();
    stack.pulumi(&["refresh", "--yes", "--clear-pending-creates"]).succeeds();
    let flags = ["--yes", "--protect=false", "--generate-code=false"];
    stack.pulumi(&[&["import", &token, &name, &id][..], &flags].concat()).succeeds();
    stack.up().succeeds();

    assert_eq!(stack.resources()[&name]["id"], id);
    assert_eq!(sandbox.objects().len(), objects);
    stack.expect_no_changes();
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
