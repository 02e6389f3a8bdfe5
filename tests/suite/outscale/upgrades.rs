//! Version and control-plane upgrades.

use harness::{Resource, Step, eventually};
use serde_json::{Value as Json, json};

use super::Account;

fn bigger() -> Json {
    json!({ "version": "1.32", "controlPlanes": "cp.3.masters.small" })
}

#[track_caller]
fn assert_runs(account: &Account, cluster: &Resource, version: &str, size: &str) {
    let stored = account.stored(cluster);
    let found = [&stored["version"], &stored["control_planes"], &stored["statuses"]["status"]];
    assert_eq!(found, [version, size, "ready"]);
}

#[test]
fn one_upgrade_changes_version_and_size_even_if_its_answer_is_lost() {
    for variant in [true, false] {
        let account =
            Account::behaving(json!({ "reportsExpected": variant, "statusLags": variant }));
        let mut cluster = account.cluster(json!({}));
        let mark = account.sandbox.mark();
        account.sandbox.fault(json!({ "effect": "dropAfter", "path": "/upgrade$" }));
        assert_eq!(cluster.up(&account.inputs(bigger())), Ok(Step::Update));
        assert_runs(&account, &cluster, "1.32", "cp.3.masters.small");
        let patch = format!("PATCH /api/v2/clusters/{}", cluster.id());
        assert_eq!(account.sandbox.writes_since(mark), [patch.clone(), format!("{patch}/upgrade")]);
    }
}

#[test]
fn an_upgrade_that_stopped_at_any_step_carries_on() {
    let account = Account::new();
    let (mut cluster, inputs) = (account.cluster(json!({})), account.inputs(bigger()));

    account.sandbox.fault(json!({ "effect": "failBefore", "status": 400, "path": "/upgrade$" }));
    assert!(cluster.up(&inputs).unwrap_err().partial.is_some());
    assert_eq!(cluster.outputs()["expectedVersion"], "1.32");

    account.behave(json!({ "failNext": "upgrading" }));
    cluster
        .up(&inputs)
        .unwrap_err()
        .mentions(&["upgrading: OKS reports that the cluster has failed"]);

    account.sandbox.hold();
    let mark = account.sandbox.mark();
    std::thread::scope(|scope| {
        scope.spawn(|| cluster.up(&inputs).unwrap_err().mentions(&["cancelled"]));
        account.sandbox.wait_for_request(mark, |each| each.is_write() && each.status.is_some());
        account.plugin.cancel();
    });
    account.plugin.configure(&json!({}));
    cluster.refresh().unwrap();
    account.sandbox.resume();
    assert_eq!(cluster.up(&inputs), Ok(Step::Update));
    assert_runs(&account, &cluster, "1.32", "cp.3.masters.small");
    assert_eq!(account.sandbox.writes_since(mark).len(), 1, "the running upgrade is only awaited");
}

#[test]
fn an_upgrade_that_is_slow_to_start_is_waited_for() {
    let account = Account::behaving(json!({ "queuesUpgrades": true }));
    let mut cluster = account.cluster(json!({}));
    account.sandbox.hold();
    account.patch_cluster(&cluster, "", json!({ "version": "1.32" }));
    account.sandbox.advance(100.0);
    let (mark, inputs) = (account.sandbox.mark(), account.inputs(json!({ "version": "1.32" })));
    std::thread::scope(|scope| {
        let up = scope.spawn(|| cluster.up(&inputs));
        account.sandbox.wait_for_request(mark, |each| each.is_write() && each.status.is_some());
        // Longer than an unchanged status is doubted after any other write.
        std::thread::sleep(std::time::Duration::from_secs(7));
        account.sandbox.resume();
        assert_eq!(up.join().unwrap(), Ok(Step::Update));
    });
    assert_runs(&account, &cluster, "1.32", "cp.mono.master");
    assert_eq!(account.sandbox.writes_since(mark).len(), 1);
}

#[test]
fn a_version_that_the_program_took_back_does_not_ride_along_with_a_later_upgrade() {
    for reports_expected in [true, false] {
        let account = Account::behaving(json!({ "reportsExpected": reports_expected }));
        let mut cluster = account.cluster(json!({}));
        account
            .sandbox
            .fault(json!({ "effect": "failBefore", "status": 400, "path": "/upgrade$" }));
        cluster.up(&account.inputs(json!({ "version": "1.32" }))).unwrap_err();
        cluster.up(&account.inputs(json!({ "controlPlanes": "cp.3.masters.large" }))).unwrap();
        assert_runs(&account, &cluster, "1.31", "cp.3.masters.large");
    }
}

#[test]
fn impossible_upgrades_fail_in_preview() {
    let account = Account::new();
    let cluster = account.cluster(bigger());
    for (patch, reason) in [
        (json!({ "version": "1.31" }), "`version` cannot go down: the cluster runs 1.32"),
        (json!({ "version": "1.34" }), "one minor version at a time"),
        (json!({ "version": "1.32" }), "`controlPlanes` cannot shrink to one master"),
    ] {
        cluster.preview(&account.inputs(patch)).unwrap_err().mentions(&[reason]);
    }
}

#[test]
fn a_cluster_that_upgraded_itself_is_left_ahead_of_the_program() {
    let account = Account::new();
    let window =
        json!({ "maintenanceWindow": { "weekDay": "Sun", "startHour": 1, "durationHours": 2 } });
    let (mut cluster, mut inputs) = (account.cluster(window.clone()), account.inputs(window));
    account.patch_cluster(&cluster, "/upgrade", Json::Null);
    eventually("the upgrade", || (account.stored(&cluster)["version"] == "1.32").then_some(()));

    inputs["description"] = "edited".into();
    assert_eq!(cluster.up(&inputs), Ok(Step::Update));
    cluster.refresh().unwrap();
    assert_eq!(cluster.up(&inputs), Ok(Step::Same));
    assert_runs(&account, &cluster, "1.32", "cp.mono.master");
}

#[test]
fn a_resize_warns_that_it_may_raise_the_version_and_fails_if_it_did() {
    let account = Account::behaving(json!({ "resizesRaiseVersion": true }));
    let mut cluster = account.cluster(json!({}));
    let resized = account.inputs(json!({ "controlPlanes": "cp.3.masters.small" }));
    cluster.preview(&resized).unwrap();
    account.plugin.wait_for_warning("may raise the cluster's version");
    cluster.up(&resized).unwrap_err().mentions(&["took the cluster to 1.32", "Set `version`"]);
    assert_eq!(cluster.up(&account.inputs(bigger())), Ok(Step::Update));
    assert_runs(&account, &cluster, "1.32", "cp.3.masters.small");
}
