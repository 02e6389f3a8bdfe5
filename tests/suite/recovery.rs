//! The steps of `docs/recovery.md`: after a kill during a long operation, and a failed replacement.

use harness::values::merged;
use harness::{Finished, Sandbox, Stack};
use regex::Regex;
use serde_json::{Value as Json, json};

use crate::cases::{Case, Program, Site};

/// Kills an `up` of `program` during its wait, and takes step 1. Gives the killed run's log.
fn kill_and_unlock(sandbox: &Sandbox, stack: &Stack, program: &Json) -> String {
    stack.set_program(program);
    sandbox.hold();
    let mut up = stack.spawn_up();
    up.wait_for("waiting for");
    up.kill();
    let log = up.wait().fails_with(&[]);
    sandbox.instant();
    stack.pulumi(&["cancel", "--yes"]).succeeds();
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
    stack.pulumi(&["refresh", "--yes", "--clear-pending-creates"]).succeeds();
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

/// A fleet of this name, and a strategy that depends on it.
fn fleet(name: &str) -> Json {
    let fleet = json!({ "name": name, "resourceGroupName": "platform", "location": "westus" });
    let stages = json!([{ "name": "all", "groups": [{ "name": "all" }] }]);
    let strategy = json!({ "kubernetesFleetManagerId": "${fleet.id}", "stages": stages });
    json!({ "resources": {
        "fleet": { "type": "flotilla:azure:Fleet", "properties": fleet },
        "strategy": { "type": "flotilla:azure:FleetUpdateStrategy", "properties": strategy },
    }})
}

#[test]
fn failed_replacements_are_reverted_and_the_old_object_is_kept() {
    let sandbox = Sandbox::start(&["azure"]);
    let stack = Stack::new(&sandbox, fleet("blue"));
    stack.up().succeeds();
    let (original, urn) = (sandbox.objects(), stack.resources()["fleet"]["urn"].clone());
    for name in ["green", "red"] {
        stack.set_program(fleet(name));
        sandbox.hold();
        let mut up = stack.spawn_up();
        up.wait_for("waiting for");
        up.ctrl_c();
        up.wait().fails_with(&[]);
        sandbox.resume();
    }
    stack.set_program(fleet("blue"));
    stack.up().fails_with(&["blue already exists", "do not import", "docs/recovery.md"]);

    let manual = harness::read("docs/recovery.md");
    let script =
        manual.split("```").find_map(|block| block.strip_prefix("sh\npulumi stack export"));
    let script = format!("pulumi stack export{}", script.unwrap());
    let mut shell = stack.command("sh");
    Finished::of(shell.args(["-ec", &script]).env("URN", urn.as_str().unwrap())).succeeds();
    let mark = sandbox.mark();
    stack.up().succeeds();
    assert!(sandbox.writes_since(mark).iter().all(|write| !write.contains("/blue")));
    assert_eq!(sandbox.objects(), original);
    stack.expect_no_drift();
}

#[test]
fn a_replacement_on_demand_keeps_its_name_if_it_deletes_first() {
    let sandbox = Sandbox::start(&["azure"]);
    let mut program = fleet("blue");
    let stack = Stack::new(&sandbox, &program);
    stack.up().succeeds();
    let urn = stack.resources()["fleet"]["urn"].clone();
    let replace = || stack.pulumi(&["up", "--yes", "--replace", urn.as_str().unwrap()]);
    replace().fails_with(&["blue already exists", "do not import"]);

    program["resources"]["fleet"]["options"] = json!({ "deleteBeforeReplace": true });
    stack.set_program(program);
    replace().succeeds();
    stack.expect_no_drift();
}
