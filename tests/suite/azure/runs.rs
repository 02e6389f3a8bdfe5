//! The update run's states, skips and gates.

use harness::{Step, eventually};

use super::*;

const KEY: &str = "up@1.32.6";

fn version(version: &str) -> Json {
    json!({ "managedClusterUpdate": { "upgrade": { "kubernetesVersion": version } } })
}

impl World {
    fn run_to(&self, desired: &str) -> Json {
        self.run(json!({ "desiredState": desired }))
    }

    fn troubled(self, clusters: Json) -> Self {
        behave(&self.sandbox, json!({ "clusters": clusters }));
        self
    }

    fn await_state(&self, run: &Resource, state: &str) {
        let is_there =
            |run: Json| (run["properties"]["status"]["status"]["state"] == state).then_some(());
        eventually(state, || is_there(live(&self.sandbox, &run.id())));
    }

    fn heal(&self) {
        behave(&self.sandbox, json!({ "clusters": {} }));
    }
}

#[test]
fn with_no_desired_state_a_run_is_edited_until_it_starts_and_never_steered() {
    let world = World::new();
    let mut run = world.resource("FleetUpdateRun").created(world.run(json!({})));
    let edited = world.run(version("1.33.2"));
    assert_eq!(run.up(&edited), Ok(Step::Update));
    assert_eq!(writes(&world.sandbox, 0), ["PUT up", "PUT up"]);

    outside(&world.sandbox, "POST", &format!("{}/start", run.id()), Json::Null);
    world.await_state(&run, "Completed");
    assert!(!run.clone().refresh().unwrap().unwrap().changes());
    // State still says that it has not started.
    run.up(&world.run(version("1.34.0"))).unwrap_err().mentions(&["Completed by now", "--refresh"]);
    assert_eq!(run.up(&world.run(version("1.34.0"))), Ok(Step::Replace));
}

#[test]
fn an_edit_that_started_the_run_and_was_interrupted_does_not_replace_it() {
    let world = World::new().troubled(json!({ "a": "slow" }));
    let mut run = world.resource("FleetUpdateRun").created(world.run(json!({})));
    let edited = merged(&world.run_to("Completed"), &version("1.33.2"));
    world.plugin.cancelled_at("upgrading a", || run.up(&edited));
    world.heal();
    assert_eq!(run.up(&edited), Ok(Step::Update));
    assert_eq!(writes(&world.sandbox, 0), ["PUT up", "PUT up", "POST start"]);
}

#[test]
fn running_returns_at_once_and_stopped_waits_for_the_upgrade_in_flight() {
    let world = World::new().troubled(json!({ "a": "slow" }));
    let mut run = world.resource("FleetUpdateRun").created(world.run_to("Running"));
    assert_eq!(member_states(&run.outputs()), ["Running", "NotStarted", "NotStarted"]);
    assert_eq!(run.up(&world.run_to("Running")), Ok(Step::Same));

    let stop = || run.up(&world.run_to("Stopped"));
    world.plugin.when_showing("stopping", stop, || world.heal()).unwrap();
    assert_eq!(run.outputs()["state"], "Stopped");
    assert_eq!(member_states(&run.outputs()), ["Completed", "NotStarted", "NotStarted"]);

    assert_eq!(run.up(&world.run_to("Completed")), Ok(Step::Update));
    assert_eq!(member_states(&run.outputs()), ["Completed"; 3]);
}

#[test]
fn a_failed_run_is_resumed_and_its_old_failure_is_not_taken_for_a_new_one() {
    let world = World::new().troubled(json!({ "b": { "fails": "no quota" } }));
    let (mut run, inputs) = (world.resource("FleetUpdateRun"), world.run_to("Completed"));
    run.up(&inputs).unwrap_err().mentions(&["member b failed", "no quota"]);
    assert_eq!(member_states(&run.outputs()), ["Completed", "Failed", "Completed"]);

    world.heal();
    world.sandbox.hold();
    let resume = || world.sandbox.resume();
    world.plugin.when_showing("run: starting", || run.up(&inputs), resume).unwrap();
    assert_eq!(member_states(&run.outputs()), ["Completed"; 3]);
}

#[test]
fn a_run_that_failed_after_up_returned_is_resumed_once_a_refresh_has_seen_it() {
    let world = World::new().troubled(json!({ "a": "slow" }));
    let mut run = world.resource("FleetUpdateRun").created(world.run_to("Running"));
    let world = world.troubled(json!({ "a": { "fails": "no quota" } }));
    world.await_state(&run, "Failed");
    run.refresh().unwrap();
    world.heal();
    assert_eq!(run.up(&world.run_to("Running")), Ok(Step::Update));
    world.await_state(&run, "Completed");
}

#[test]
fn a_running_run_is_stopped_before_it_is_deleted_or_replaced() {
    let world = World::new().troubled(json!({ "a": "slow" }));
    let unnamed = merged(&world.run_to("Running"), &json!({ "name": null }));
    let mut run = world.resource("FleetUpdateRun").created(unnamed.clone());
    let diff = run.changes(&merged(&unnamed, &version("1.33.2"))).unwrap();
    assert!(diff.replaces() && diff.deletes_first(), "{diff:?}");

    let (mark, name) = (world.sandbox.mark(), run.outputs()["name"].as_str().unwrap().to_owned());
    let finish_upgrade = || {
        assert_eq!(writes(&world.sandbox, mark), ["POST stop"]);
        world.heal();
    };
    world.plugin.when_showing("stopping", || run.destroy(), finish_upgrade).unwrap();
    assert_eq!(writes(&world.sandbox, mark), ["POST stop".to_owned(), format!("DELETE {name}")]);
}

#[test]
fn a_failed_run_goes_before_its_replacement_because_someone_may_have_resumed_it() {
    let world = World::new().troubled(json!({ "a": { "fails": "no quota" } }));
    let unnamed = merged(&world.run_to("Completed"), &json!({ "name": null }));
    let mut run = world.resource("FleetUpdateRun");
    run.up(&unnamed).unwrap_err().mentions(&["no quota"]);
    let diff = run.changes(&merged(&unnamed, &version("1.33.2"))).unwrap();
    assert!(diff.replaces() && diff.deletes_first(), "{diff:?}");
}

#[test]
fn someone_elses_stop_fails_the_wait() {
    let world =
        World::new().troubled(json!({ "a": { "pending": "outside its maintenance window" } }));
    let stop = || {
        drop(outside(
            &world.sandbox,
            "POST",
            &format!("{}/updateRuns/up/stop", world.fleet),
            Json::Null,
        ))
    };
    let up = || world.resource("FleetUpdateRun").up(&world.run_to("Completed"));
    let outcome = world.plugin.when_showing("holding a (outside its maintenance window)", up, stop);
    outcome.unwrap_err().mentions(&["someone stopped the run", "resumes it"]);
}

#[test]
fn only_the_gate_that_an_entry_names_is_approved() {
    let world = World::new();
    let stages = json!([{
        "name": "one",
        "groups": [{ "name": "a", "afterGates": [{}] }],
        "beforeGates": [{ "displayName": "Security" }, { "displayName": "Release" }],
    }]);
    let gate =
        |more: Json| merged(&json!({ "run": KEY, "stage": "one", "timing": "Before" }), &more);
    let with = |gates: &[Json]| {
        world.run(json!({ "desiredState": "Completed", "stages": stages, "approvedGates": gates }))
    };
    let mut gates = vec![gate(json!({ "displayName": "Security" })), gate(json!({}))];
    let mut run = world.resource("FleetUpdateRun");
    let held = "held by the gate \"Release\" before stage one";
    world.plugin.cancelled_at(held, || run.up(&with(&gates)));
    let before = &run.outputs()["stageStatuses"][0]["beforeGates"];
    assert_eq!([&before[0]["state"], &before[1]["state"]], ["Completed", "Pending"]);
    let warnings = world.plugin.warnings().join("\n");
    assert!(warnings.contains("`approvedGates[1]` matches none"), "{warnings}");
    assert!(
        warnings.contains(r#"stage: "one", timing: "Before", displayName: "Release" }"#),
        "{warnings}"
    );

    gates[1] = gate(json!({ "displayName": "Release" }));
    gates.push(gate(json!({ "group": "a", "timing": "After" })));
    assert_eq!(run.up(&with(&gates)), Ok(Step::Update));
    assert_eq!(run.outputs()["state"], "Completed");
}

#[test]
fn each_kind_of_skip_is_sent_before_the_start_and_a_misspelt_one_prevents_it() {
    let world = World::new();
    let stages = json!([
        { "name": "one", "groups": [{ "name": "a" }], "beforeGates": [{}] },
        { "name": "two", "groups": [{ "name": "b" }, { "name": "c" }], "afterStageWaitInSeconds": i32::MAX },
    ]);
    let with = |group: &str| {
        let skips = [("Stage", "one"), ("Group", group), ("AfterStageWait", "two")];
        let skips = skips.map(|(kind, name)| json!({ "run": KEY, "type": kind, "name": name }));
        world.run(json!({ "desiredState": "Completed", "stages": stages, "skips": skips }))
    };
    let mut run = world.resource("FleetUpdateRun");
    run.up(&with("bb")).unwrap_err().mentions(&["the Group bb, which this run does not have"]);
    run.up(&with("b")).unwrap();
    assert_eq!(writes(&world.sandbox, 0), ["PUT up", "POST skip", "POST start"]);
    assert_eq!(member_states(&run.outputs()), ["Skipped", "Skipped", "Completed"]);
}

#[test]
fn a_fleet_that_is_up_to_date_is_a_success_however_azure_words_it() {
    let world = World::new();
    world.resource("FleetUpdateRun").created(world.run_to("Completed"));
    for (name, ends_skipped, state) in
        [("again", false, "Completed"), ("once-more", true, "Skipped")]
    {
        behave(&world.sandbox, json!({ "idleRunsEndSkipped": ends_skipped }));
        let inputs =
            world.run(json!({ "name": name, "desiredState": "Completed", "stages": null }));
        let mut run = world.resource("FleetUpdateRun").created(inputs.clone());
        assert_eq!(run.outputs()["state"], state);
        assert_eq!(run.up(&inputs), Ok(Step::Same));
    }
}

#[test]
fn an_action_whose_answer_is_lost_is_not_sent_twice() {
    let world = World::new();
    for action in ["skip", "start"] {
        world.sandbox.fault(json!({ "path": format!("/{action}$"), "effect": "dropAfter" }));
    }
    let skips = json!([{ "run": KEY, "type": "Member", "name": "c" }]);
    let run = world
        .resource("FleetUpdateRun")
        .created(world.run(json!({ "desiredState": "Completed", "skips": skips })));
    assert_eq!(run.outputs()["state"], "Completed");
    assert_eq!(writes(&world.sandbox, 0), ["PUT up", "POST skip", "POST start"]);
}

#[test]
fn a_group_with_no_members_warns() {
    let world = World::new();
    let stages = json!([{ "name": "one", "groups": [{ "name": "a" }, { "name": "typo" }] }]);
    world.resource("FleetUpdateRun").created(world.run(json!({ "stages": stages })));
    let warning = world.plugin.wait_for_warning("The group typo has no members");
    assert_eq!(world.plugin.warnings(), [warning]);
}

#[test]
fn a_member_that_joined_too_late_for_the_run_is_named() {
    for (stages, missed) in
        [(json!({}), "upgrade d, "), (json!({ "stages": null }), "upgrade d and e, ")]
    {
        let world = World::new();
        let mut run = world.resource("FleetUpdateRun").created(world.run(stages.clone()));
        existing_fleet(&world.sandbox, &world.fleet, &[("d", "a"), ("e", "unlisted")]);
        run.up(&merged(&world.run_to("Running"), &stages)).unwrap();
        let warning = world.plugin.wait_for_warning(missed);
        assert!(warning.contains("--replace"), "{warning}");
    }
}

#[test]
fn check_refuses_what_azure_would() {
    let world = World::new();
    let upgrade = |upgrade: Json| json!({ "managedClusterUpdate": { "upgrade": upgrade } });
    let stage =
        |name: &str, group: Json| json!({ "name": name, "maxConcurrency": "2", "groups": [group] });
    let group = json!({ "name": "a" });
    for (patch, reason) in [
        (upgrade(json!({ "kubernetesVersion": null })), "is required unless"),
        (upgrade(json!({ "type": "NodeImageOnly" })), "cannot be set with NodeImageOnly"),
        (upgrade(json!({ "kubernetesVersion": 1.3 })), "put it in quotes"),
        (
            json!({ "managedClusterUpdate": { "nodeImageSelection": { "type": "Custom" } } }),
            "when `type` is Custom",
        ),
        (
            json!({ "fleetUpdateStrategyId": format!("{}/updateStrategies/s", world.fleet) }),
            "cannot be set together",
        ),
        (
            json!({ "stages": [stage("x", group.clone()), stage("y", group.clone())] }),
            "a group that is listed earlier",
        ),
        (
            json!({ "stages": [stage("x", json!({ "name": "a", "maxConcurrency": "3" }))] }),
            "must not exceed",
        ),
        (
            json!({ "stages": [stage("x", json!({ "name": "a", "maxConcurrency": "0%" }))] }),
            "from 1% to 100%",
        ),
        (json!({ "skips": [{ "run": "up", "type": "Member", "name": "a" }] }), "`up@1.32.6`"),
    ] {
        let checked = world.resource("FleetUpdateRun").check(&world.run(patch)).unwrap();
        checked.accepted().unwrap_err().mentions(&[reason]);
    }
}

#[test]
fn a_run_that_completes_and_leaves_a_member_behind_fails_until_that_is_accepted() {
    for (trouble, cause) in [
        (json!({ "fails": "no quota" }), "member b failed"),
        (json!("noImage"), "member b was skipped: no target node image"),
    ] {
        let world = World::new().troubled(json!({ "b": trouble }));
        behave(&world.sandbox, json!({ "allowedFailures": 1 }));
        let (mut run, mut inputs) = (world.resource("FleetUpdateRun"), world.run_to("Completed"));
        for _ in 0..2 {
            run.up(&inputs).unwrap_err().mentions(&["the run is Completed", cause, "--replace"]);
        }
        inputs["skips"] = json!([{ "run": KEY, "type": "Member", "name": "b" }]);
        assert_eq!(run.up(&inputs), Ok(Step::Update));
        run.assert_settled(&inputs);
    }
}

#[test]
fn a_lower_version_warns() {
    let world = World::new();
    let run = world.resource("FleetUpdateRun").created(world.run(json!({})));
    run.check(&world.run(version("1.32"))).unwrap();
    run.check(&world.run(version("1.31.9"))).unwrap();
    let warning = world.plugin.wait_for_warning("goes down from 1.32.6");
    assert_eq!(world.plugin.warnings(), [warning]);
}
