//! What AKS offers a run's members, and what a run that is held short tells its dependents.

use harness::values::merged;
use harness::{Sandbox, Step};
use serde_json::{Value as Json, json};

use super::{World, behave, cluster};
use crate::estate::{TIGHT_BUDGET, add_tight_budget};

fn run_to(world: &World, version: &str, patch: Json) -> Json {
    let update = json!({ "upgrade": { "kubernetesVersion": version } });
    merged(
        &world.run(json!({ "managedClusterUpdate": update, "desiredState": "Completed" })),
        &patch,
    )
}

#[test]
fn a_version_that_aks_does_not_offer_a_member_fails_in_preview() {
    let world = World::within(Sandbox::start(&["azure", "upgrade"]));
    let run = world.resource("FleetUpdateRun").created(run_to(&world, "1.32.6", json!({})));
    let upgrades = world
        .plugin
        .invoke("azure:getClusterUpgrades", json!({ "kubernetesClusterId": cluster("a") }))
        .unwrap();
    assert_eq!(
        [&upgrades["runningVersion"], &upgrades["availableVersions"][0]],
        ["1.32.6", "1.32.7"]
    );

    let preview = |version, patch| {
        world.plugin.configure(&json!({}));
        run.preview(&run_to(&world, version, patch))
    };
    for (version, said) in
        [("1.34.1", "skip a minor"), ("1.31.9", "downgrade"), ("1.33.99", "not on offer")]
    {
        preview(version, json!({})).unwrap_err().mentions(&[
            "the member a",
            "the member c",
            said,
            "1.33.12",
        ]);
    }
    let skips = json!([{ "run": "up@1.34.1", "type": "Stage", "name": "two" }, { "run": "up@1.34.1", "type": "Member", "name": "a" }]);
    preview("1.34.1", json!({ "skips": skips })).unwrap();
    preview("1.34.1", json!({ "desiredState": null })).unwrap();
    preview("1.33", json!({})).unwrap();
    let next = run_to(&world, "1.34.1", json!({ "name": "next" }));
    world
        .plugin
        .resource("azure:FleetUpdateRun", "next")
        .preview(&next)
        .expect("it follows the run to 1.33");

    add_tight_budget(&world.sandbox);
    let enforced = json!({ "preflight": { "mode": "Enforce" } });
    preview("1.33.4", enforced.clone()).unwrap_err().mentions(&["the member b", TIGHT_BUDGET]);
    behave(&world.sandbox, json!({ "onlyFleetContributor": true }));
    preview("1.34.1", enforced).unwrap();
    world.plugin.wait_for_warning("unchecked: the versions on offer for the member a");
}

#[test]
fn a_stopped_run_warns_that_its_dependents_go_ahead() {
    let world = World::new();
    behave(&world.sandbox, json!({ "clusters": { "b": { "fails": "no quota" } } }));
    let mut run = world.resource("FleetUpdateRun");
    run.up(&run_to(&world, "1.32.6", json!({}))).unwrap_err();
    let stopped = run_to(&world, "1.32.6", json!({ "desiredState": "Stopped" }));
    let count = || {
        world.plugin.warnings().iter().filter(|it| it.contains("dependents will go ahead")).count()
    };
    assert_eq!((run.up(&stopped), count()), (Ok(Step::Update), 1));
    assert_eq!((run.up(&stopped), count()), (Ok(Step::Same), 2));
}

#[test]
fn an_earlier_run_excuses_only_the_members_that_it_covers() {
    let world = World::within(Sandbox::start(&["azure", "upgrade"]));
    world.resource("FleetUpdateRun").created(run_to(&world, "1.32.6", json!({})));
    world.plugin.configure(&json!({}));
    let preview = |name: &str, version, patch| {
        let inputs = run_to(&world, version, merged(&json!({ "name": name }), &patch));
        world.plugin.resource("azure:FleetUpdateRun", name).preview(&inputs)
    };
    let skips = json!([{ "run": "first@1.33.4", "type": "Member", "name": "c" }]);
    preview("first", "1.33.4", json!({ "skips": skips })).unwrap();
    let refusal = preview("second", "1.34.1", json!({})).unwrap_err();
    refusal.mentions(&["the member c", "skip a minor", "set the run's `name` to \"second\""]);
    assert!(!refusal.message.contains("the member a"), "{refusal:?}");
}

#[test]
fn a_run_that_was_defined_earlier_is_checked_when_it_starts() {
    let world = World::within(Sandbox::start(&["azure", "upgrade"]));
    let started = run_to(
        &world,
        "1.35.3",
        json!({ "preflight": { "mode": "Enforce", "ignore": ["kubelet-behind", "kubelet-ahead"] } }),
    );
    let defined = merged(&started, &json!({ "desiredState": null }));
    let mut run = world.resource("FleetUpdateRun").created(defined);
    add_tight_budget(&world.sandbox);
    let mark = world.sandbox.mark();
    run.up(&started).unwrap_err().mentions(&[TIGHT_BUDGET]);
    assert_eq!(world.sandbox.writes_since(mark), [""; 0]);
}
