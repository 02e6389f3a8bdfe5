//! What `recover` makes of each kind of pending operation.

use harness::values::merged;
use harness::{Plugin, Sandbox, Stack};
use serde_json::{Value as Json, json};

use super::{
    assert_holds_project, changing_nothing, kill, kill_at_first_write, killed_project, pending,
    project, recover, up_until,
};
use crate::cases::{Case, Site};

#[test]
fn without_yes_it_only_says_what_it_would_do() {
    let sandbox = Sandbox::start(&["qovery"]);
    let stack = killed_project(&sandbox);
    let (mark, files) = (sandbox.mark(), stack.dir().read_dir().unwrap().count());
    let said = changing_nothing(&stack, || recover(&stack, &[])).succeeds();
    for phrase in ["creating Project `shop`: put", "release its lock", "add --yes"] {
        assert!(said.contains(phrase), "{said}");
    }
    assert_eq!(sandbox.writes_since(mark), [""; 0]);
    assert_eq!(stack.dir().read_dir().unwrap().count(), files);

    recover(&stack, &["--yes", "--stack", "test"]).succeeds();
    assert_holds_project(&sandbox, &stack);
    let again = changing_nothing(&stack, || recover(&stack, &["--yes"])).succeeds();
    assert!(again.contains("no lock and no pending operation"), "{again}");
    stack.destroy().succeeds();
    assert_eq!(sandbox.objects(), []);
}

/// A stack that was killed before it could find out that its project's name is taken.
fn killed_beside_a_stranger(sandbox: &Sandbox) -> (Stack<'_>, String) {
    let program = project(sandbox, json!({ "name": "shop" }));
    let inputs = program["resources"]["shop"]["properties"].clone();
    let stranger = Plugin::start(sandbox).resource("qovery:Project", "other").created(inputs).id();
    let stack = Stack::new(sandbox, program);
    // Some timestamps have whole seconds only.
    std::thread::sleep(std::time::Duration::from_secs(1));
    kill(up_until(sandbox, &stack, json!({ "effect": "hangAfter" })));
    sandbox.clear_faults();
    (stack, stranger)
}

#[test]
fn an_older_object_of_the_same_name_is_left_to_the_user() {
    let sandbox = Sandbox::start(&["qovery"]);
    let (stack, stranger) = killed_beside_a_stranger(&sandbox);
    let refused = |flags: &[&str]| changing_nothing(&stack, || recover(&stack, flags));
    refused(&["--yes", "--force"]).fails_with(&[&stranger, "--take NAME=ID", "--drop NAME"]);
    refused(&["--yes", "--drop", "shoq"]).fails_with(&["`shoq` has no pending operation"]);
    let nothing = "shop=00000000-0000-4000-8000-000000000000";
    refused(&["--yes", "--take", nothing]).fails_with(&["nothing was changed"]);

    recover(&stack, &["--yes", "--drop", "shop"]).succeeds();
    assert_eq!((stack.resources().len(), pending(&stack).len()), (0, 0));
    stack.destroy().succeeds();
    assert!(sandbox.objects().iter().any(|each| each.id == stranger));
}

#[test]
fn the_user_can_vouch_for_an_object() {
    let sandbox = Sandbox::start(&["qovery"]);
    let (stack, stranger) = killed_beside_a_stranger(&sandbox);
    recover(&stack, &["--yes", "--take", &format!("shop={stranger}")]).succeeds();
    stack.up().succeeds();
    assert_holds_project(&sandbox, &stack);
}

#[test]
fn a_create_that_never_reached_the_vendor_is_dropped() {
    let sandbox = Sandbox::start(&["azure"]);
    let stack = Stack::new(&sandbox, super::replacements::fleet("blue"));
    kill(up_until(&sandbox, &stack, json!({ "role": "read", "effect": "hangAfter" })));
    sandbox.clear_faults();
    assert!(recover(&stack, &["--yes"]).succeeds().contains("it made nothing"));
    assert_eq!((stack.resources().len(), pending(&stack).len()), (0, 0));
    stack.up().succeeds();
}

#[test]
fn a_generated_name_is_proof_even_after_a_later_run_has_made_another() {
    let sandbox = Sandbox::start(&["qovery"]);
    let stack = Stack::new(&sandbox, project(&sandbox, json!({})));
    kill_at_first_write(&sandbox, &stack);
    stack.pulumi(&["cancel", "--yes"]).succeeds();
    std::thread::sleep(std::time::Duration::from_secs(1));
    stack.up().succeeds();
    let later = stack.resources()["shop"]["id"].clone();

    assert!(recover(&stack, &["--yes"]).succeeds().contains("generated name"));
    stack.up().succeeds();
    assert_holds_project(&sandbox, &stack);
    assert_eq!(stack.resources()["shop"]["id"], later);
}

#[test]
fn a_lock_that_was_released_by_hand_is_not_needed() {
    let sandbox = Sandbox::start(&["qovery"]);
    let stack = killed_project(&sandbox);
    stack.pulumi(&["cancel", "--yes"]).succeeds();
    recover(&stack, &["--yes"]).succeeds();
    assert_holds_project(&sandbox, &stack);
}

#[test]
fn a_killed_update_is_undone_if_the_program_goes_back() {
    let sandbox = Sandbox::start(&["qovery"]);
    let original = project(&sandbox, json!({ "name": "shop" }));
    let stack = Stack::new(&sandbox, &original);
    stack.up().succeeds();
    let variables = json!([{ "key": "COLOUR", "value": "green" }]);
    stack.set_program(project(
        &sandbox,
        json!({ "name": "shop", "environmentVariables": variables }),
    ));
    kill_at_first_write(&sandbox, &stack);
    let has_variable = || format!("{:?}", sandbox.objects()).contains("COLOUR");
    assert!(has_variable());

    assert!(recover(&stack, &["--yes"]).succeeds().contains("updating Project `shop`: mark"));
    stack.refresh().succeeds();
    stack.set_program(original);
    stack.up().succeeds();
    assert!(!has_variable());
}

#[test]
fn a_named_fleet_run_goes_on_where_it_was() {
    let site = Site::new(Case::load("azure/FleetUpdateRun"));
    let stages = json!([{ "name": "first", "groups": [{ "name": "canary" }] }]);
    let inputs =
        merged(&site.planned().inputs, &json!({ "desiredState": "Completed", "stages": stages }));
    let run = json!({ "type": site.case.token(), "properties": inputs });
    let stack = Stack::new(&site.sandbox, json!({ "resources": { "run": run } }));
    site.sandbox.hold();
    kill(up_until(&site.sandbox, &stack, json!({ "path": "/start$", "effect": "hangAfter" })));
    site.sandbox.clear_faults();

    let mark = site.sandbox.mark();
    recover(&stack, &["--yes"]).succeeds();
    let mut up = stack.spawn_up();
    up.wait_for("waiting for");
    site.sandbox.instant();
    up.wait().succeeds();
    assert_eq!(stack.resources()["run"]["outputs"]["state"], "Completed");
    assert_eq!(site.sandbox.writes_since(mark), [""; 0]);
}

/// Kills a destroy while the vendor deletes. `recover` gets these flags, and one `up` follows.
fn a_killed_delete_is_taken_back(path: &str, flags: &[&str]) {
    let site = Site::new(Case::load(path));
    let resource: Json = json!({ "type": site.case.token(), "properties": site.planned().inputs });
    let stack = Stack::new(&site.sandbox, json!({ "resources": { "subject": resource } }));
    stack.up().succeeds();
    let with_it = site.census();
    site.sandbox.hold();
    let mut destroy = stack.spawn(&["destroy", "--yes", "--skip-preview"]);
    destroy.wait_for("waiting for");
    kill(destroy);

    let mut command = stack.command(harness::plugin_binary());
    let mut waiting = harness::Running::spawn(command.args(["recover", "--yes"]).args(flags));
    if !flags.is_empty() {
        assert!(waiting.wait().succeeds().contains("mark it as unfinished"));
        waiting = stack.spawn_up();
    }
    waiting.wait_for("waiting for");
    site.sandbox.instant();
    let said = waiting.wait().succeeds();
    if flags.is_empty() {
        assert!(said.contains("as it is gone"), "{said}");
        stack.up().succeeds();
    }
    assert_eq!(site.census(), with_it);
    stack.expect_no_drift();
}

#[test]
fn the_deletion_of_a_qovery_cluster_is_waited_for() {
    a_killed_delete_is_taken_back("qovery/Cluster", &[]);
}

#[test]
fn the_deletion_of_a_database_is_waited_for() {
    a_killed_delete_is_taken_back("qovery/Database", &[]);
}

#[test]
fn the_deletion_of_an_environment_is_waited_for() {
    a_killed_delete_is_taken_back("qovery/Environment", &[]);
}

#[test]
fn the_deletion_of_an_oks_cluster_is_waited_for() {
    a_killed_delete_is_taken_back("outscale/OksCluster", &[]);
}

#[test]
fn the_deletion_of_a_fleet_is_waited_for() {
    a_killed_delete_is_taken_back("azure/Fleet", &[]);
}

#[test]
fn the_deletion_of_a_gke_cluster_is_waited_for() {
    a_killed_delete_is_taken_back("gke/AzureCluster", &[]);
}

#[test]
fn a_deletion_that_is_not_waited_for_is_left_to_the_next_run() {
    a_killed_delete_is_taken_back("azure/Fleet", &["--wait", "0s"]);
}
