//! What a user does, with the real CLI.

use harness::{Sandbox, Stack, State};
use serde_json::{Value as Json, json};

use super::*;

/// Adds a line to the example's run.
fn add_input(stack: &Stack, line: &str) {
    stack.edit("      desiredState:", &format!("      {line}\n      desiredState:"));
}

/// The entry that a message says to add to `list`.
fn suggested_entry(text: &str, list: &str) -> String {
    let advice = text.split_once(&format!("add this to `{list}`")).unwrap().1;
    advice[advice.find('{').unwrap()..=advice.find('}').unwrap()].to_owned()
}

fn run_of(stack: &Stack) -> Json {
    stack.resources().remove("upgrade").unwrap()
}

#[test]
fn the_example_upgrades_six_members_in_three_stages_in_one_up() {
    let sandbox = Sandbox::start(&["azure"]);
    behave(&sandbox, json!({ "clusters": { "staging-2": "slow" } }));
    let stack = Stack::example(&sandbox, "azure-yaml");
    let mut up = stack.spawn(&["up", "--yes"]);
    up.wait_for("stage 2/3 (staging), 2/6 members done, upgrading staging-2");
    behave(&sandbox, json!({ "clusters": {} }));
    up.wait().succeeds();

    assert_eq!(stack.outputs(), json!({ "state": "Completed", "runKey": "upgrade@1.35.3" }));
    assert_eq!(member_states(&run_of(&stack)["outputs"]), ["Completed"; 6]);
    stack.expect_no_drift();
    stack.expect_no_changes();
    stack.destroy().succeeds();
    assert_eq!(sandbox.objects(), []);
}

#[test]
fn a_failure_is_skipped_a_gate_is_approved_and_the_next_run_inherits_neither() {
    let sandbox = Sandbox::start(&["azure"]);
    behave(
        &sandbox,
        json!({ "clusters": { "staging-1": { "fails": "a pod cannot be evicted" } } }),
    );
    let stack = Stack::example(&sandbox, "azure-yaml");
    stack.edit(
        "- name: production\n",
        "- name: production\n          beforeGates: [{ displayName: Ship it }]\n",
    );
    let failure = stack.up().fails_with(&["member staging-1 failed", "a pod cannot be evicted"]);

    // With the member skipped the run gets as far as the gate, where Ctrl-C leaves it going.
    add_input(&stack, &format!("skips: [{}]", suggested_entry(&failure, "skips")));
    let mut up = stack.spawn_up();
    up.wait_for("The run is held by the gate \"Ship it\" before stage production");
    up.ctrl_c();
    let held = up.wait().fails_with(&["The run goes on in Azure"]);
    let id = run_of(&stack)["id"].as_str().unwrap().to_owned();
    assert_eq!(live(&sandbox, &id)["properties"]["status"]["status"]["state"], "Pending");

    let mark = sandbox.mark();
    add_input(&stack, &format!("approvedGates: [{}]", suggested_entry(&held, "approvedGates")));
    stack.up().succeeds();
    let sent = writes(&sandbox, mark);
    assert!(sent.len() == 1 && sent[0].starts_with("PATCH"), "only the approval: {sent:?}");
    let outputs = &run_of(&stack)["outputs"];
    assert_eq!(outputs["state"], "Completed");
    assert_eq!(
        member_states(outputs),
        ["Completed", "Skipped", "Completed", "Completed", "Completed", "Completed"]
    );

    // The entries stay in the program, and the run keeps its name.
    behave(&sandbox, json!({ "clusters": {} }));
    let mark = sandbox.mark();
    stack.edit("kubernetesVersion: 1.35.3", "kubernetesVersion: 1.36.1");
    let mut up = stack.spawn_up();
    up.wait_for("held by the gate");
    up.ctrl_c();
    up.wait().fails_with(&["is not this run, `upgrade@1.36.1`, so the entry is ignored"]);
    assert_eq!(writes(&sandbox, mark), ["DELETE upgrade", "PUT upgrade", "POST start"]);
    let states = [["Completed"; 3], ["NotStarted"; 3]].concat();
    assert_eq!(member_states(&run_of(&stack)["outputs"]), states);
}

#[test]
fn a_time_out_leaves_the_run_going_and_the_next_up_rejoins_it() {
    let world = World::new();
    behave(&world.sandbox, json!({ "clusters": { "a": "slow" } }));
    let properties =
        world.run(json!({ "desiredState": "Completed", "timeouts": { "create": "5s" } }));
    let resource = json!({ "type": "flotilla:azure:FleetUpdateRun", "properties": properties });
    let stack = Stack::new(&world.sandbox, json!({ "resources": { "upgrade": resource } }));
    stack.up().fails_with(&["timed out after 5s", "stage 1/2 (one)", "upgrading a", "rejoins it"]);
    assert_eq!(run_of(&stack)["outputs"]["state"], "Running");

    let mark = world.sandbox.mark();
    let mut up = stack.spawn_up();
    up.wait_for("upgrading a");
    behave(&world.sandbox, json!({ "clusters": {} }));
    up.wait().succeeds();
    assert_eq!(member_states(&run_of(&stack)["outputs"]), ["Completed"; 3]);
    assert_eq!(writes(&world.sandbox, mark), [""; 0]);
}

#[test]
fn a_run_with_a_strategy_and_a_labelled_member_import_and_refresh_with_no_diff() {
    let World { sandbox, fleet, .. } = World::new();
    let (strategy, run) = (format!("{fleet}/updateStrategies/s"), format!("{fleet}/updateRuns/r"));
    let stages = json!({ "stages": [{ "name": "one", "groups": [{ "name": "a" }] }] });
    outside(&sandbox, "PUT", &strategy, json!({ "properties": { "strategy": stages } }));
    // As azurerm writes it.
    let update = json!({ "upgrade": { "type": "NodeImageOnly", "kubernetesVersion": "" } });
    let properties = json!({ "updateStrategyId": strategy, "managedClusterUpdate": update });
    outside(&sandbox, "PUT", &run, json!({ "properties": properties }));

    let stack = Stack::new(&sandbox, "");
    let program = stack.import(&[
        ("flotilla:azure:Fleet", "fleet", &fleet),
        ("flotilla:azure:FleetMember", "member", &format!("{fleet}/members/a").to_lowercase()),
        ("flotilla:azure:FleetUpdateStrategy", "strategy", &strategy),
        ("flotilla:azure:FleetUpdateRun", "run", &run),
    ]);
    assert!(
        !program.contains("fleet.azure.com") && !program.contains("maxConcurrency"),
        "{program}"
    );
    assert_eq!(program.matches("stages:").count(), 1, "only the strategy has stages: {program}");
    stack.set_program(program);
    stack.expect_no_changes();
    stack.expect_no_drift();
    assert_eq!(writes(&sandbox, 0), [""; 0]);
}

#[test]
fn a_member_is_never_overwritten_and_leaves_one_fleet_before_it_joins_another() {
    let world = World::new();
    let sandbox = &world.sandbox;
    let other = existing_fleet(sandbox, &id_of("fleets/other"), &[]);
    let before = sandbox.objects();
    let member = json!({ "type": "flotilla:azure:FleetMember", "properties": world.member(json!({ "name": "a" })) });
    let stack = Stack::new(sandbox, json!({ "resources": { "member": member } }));
    stack.up().fails_with(&["members/a already exists", "pulumi import"]);
    assert_eq!((sandbox.objects(), stack.resources().len()), (before, 0));

    stack.edit("\"name\": \"a\"", "\"name\": \"d\"");
    stack.up().succeeds();
    let mark = sandbox.mark();
    stack.edit(&world.fleet, &other);
    stack.up().succeeds();
    let expected = [format!("DELETE {}/members/d", world.fleet), format!("PUT {other}/members/d")];
    assert_eq!(sandbox.writes_since(mark), expected);
}

/// A resource as pulumi-azure saves it: with its bookkeeping, and `""` or `[]` for what is unset.
fn as_pulumi_azure(id: String, inputs: &Json, unset: Json) -> State {
    let bookkeeping = json!({ "id": id, "__meta": "{\"schema_version\":\"0\"}" });
    let outputs = merged(&merged(inputs, &unset), &bookkeeping);
    State { id, inputs: merged(inputs, &json!({ "__defaults": [] })), outputs, ..State::default() }
}

#[test]
fn a_stack_of_pulumi_azure_is_taken_over_with_no_write() {
    let world = World::new();
    let resource = |name: &str, properties: Json| json!({ "type": format!("flotilla:azure:{name}"), "properties": properties });
    let images = json!({ "managedClusterUpdate": { "nodeImageSelection": { "type": "Latest" } } });
    let program = json!({ "resources": {
        "fleet": resource("Fleet", new_fleet(json!({ "location": "West Europe" }))),
        "member": resource("FleetMember", world.member(json!({}))),
        "strategy": resource("FleetUpdateStrategy", world.run(json!({ "managedClusterUpdate": null }))),
        "upgrade": resource("FleetUpdateRun", world.run(images)),
    } });
    let saved = |name: &str, more_inputs: Json, unset: Json| {
        let declared = &program["resources"][name];
        let kind = declared["type"].as_str().unwrap().trim_start_matches("flotilla:azure:");
        let id = world.resource(kind).created(declared["properties"].clone()).id();
        as_pulumi_azure(id, &merged(&declared["properties"], &more_inputs), unset)
    };
    // pulumi-azure ignores this input, so the program drops it.
    let hub = json!({ "hubProfile": { "dnsPrefix": "unused" } });
    let stack = Stack::new(&world.sandbox, &program);
    stack.load_foreign_state(&[
        (
            "azure:containerservice/kubernetesFleetManager:KubernetesFleetManager",
            "fleet",
            saved("fleet", hub, json!({ "tags": {} })),
        ),
        (
            "azure:containerservice/fleetMember:FleetMember",
            "member",
            saved("member", json!({}), json!({ "group": "" })),
        ),
        (
            "azure:containerservice/fleetUpdateStrategy:FleetUpdateStrategy",
            "strategy",
            saved("strategy", json!({}), json!({})),
        ),
        (
            "azure:containerservice/fleetUpdateRun:FleetUpdateRun",
            "upgrade",
            saved("upgrade", json!({}), json!({ "fleetUpdateStrategyId": "" })),
        ),
    ]);

    let mark = world.sandbox.mark();
    stack.up().succeeds();
    assert_eq!(writes(&world.sandbox, mark), [""; 0]);
    assert_eq!(run_of(&stack)["type"], "flotilla:azure:FleetUpdateRun");

    // The run that could only be defined can now be started.
    stack.edit(
        "\"managedClusterUpdate\":",
        "\"desiredState\": \"Completed\", \"managedClusterUpdate\":",
    );
    stack.up().succeeds();
    assert_eq!(writes(&world.sandbox, mark), ["POST start"]);
    assert_eq!(run_of(&stack)["outputs"]["state"], "Completed");
}
