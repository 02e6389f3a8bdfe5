//! What is particular to projects and clusters, apart from upgrades.

use harness::values::{reveal, unknown};
use harness::{Step, eventually};
use serde_json::{Value as Json, json};

use super::{Account, project};

#[test]
fn check_reports_every_broken_rule_at_once() {
    let account = Account::new();
    let inputs = account.inputs(json!({
        "name": "default", "version": "1.31.2", "cidrPods": "10.92.8.0/22", "clusterDns": "10.1.0.10",
        "adminWhitelists": ["192.168.1.4", "203.0.113.7/24"], "cpMultiAz": true, "cpSubregions": ["2a"],
    }));
    account.new_cluster().up(&inputs).unwrap_err().mentions(&[
        "`name` must not be `default`",
        "`version` must be a minor version",
        "`cidrService` must not overlap `cidrPods`",
        "`clusterDns` must lie within",
        "`adminWhitelists[0]` must be public",
        "`adminWhitelists[1]` must be an IPv4 address, or a network with no host bits",
        "`cpSubregions` must name at least three",
        "`controlPlanes` must have three masters",
    ]);
    let too_small = project(json!({ "cidr": "10.50.0.0/24" }));
    account.project.changes(&too_small).unwrap_err().mentions(&["from /16 to /23"]);
}

#[test]
fn deletion_protection_is_explained_and_can_be_lifted() {
    let mut account = Account::new();
    let mut cluster = account.cluster(json!({ "disableApiTermination": true }));
    cluster.destroy().unwrap_err().mentions(&["Set `disableApiTermination: false`"]);
    let moved = account.inputs(json!({ "cidrPods": "10.93.0.0/16" }));
    cluster.preview(&moved).unwrap_err().mentions(&["`cidrPods`", "deletion protection"]);
    let in_a_new_project = account.inputs(json!({ "projectId": unknown() }));
    cluster
        .preview(&in_a_new_project)
        .unwrap_err()
        .mentions(&["`projectId`", "deletion protection"]);
    account
        .project
        .destroy()
        .unwrap_err()
        .mentions(&["1 active cluster(s): web", "clusters first"]);

    assert_eq!(cluster.up(&account.inputs(json!({}))), Ok(Step::Update));
    cluster.destroy().unwrap();
    account.project.destroy().unwrap();
    assert_eq!(account.sandbox.objects(), []);
}

#[test]
fn whatever_the_program_drops_is_reset() {
    let account = Account::new();
    let weekly = json!({ "minorUpgradeMaintenance": { "enabled": true, "weekDay": "Sat" } });
    let mut cluster = account.cluster(json!({
        "description": "web", "tags": { "a": "b" }, "quirks": ["q"], "autoMaintenances": weekly,
        "admissionFlags": { "enableAdmissionPlugins": ["EventRateLimit"] },
        "auth": { "oidc": { "issuerUrl": "https://id.example.com", "clientId": "web" } },
    }));
    assert!(!cluster.refresh().unwrap().unwrap().changes());

    let window = json!({ "weekDay": "Sun", "startHour": 1, "durationHours": 2 });
    cluster.up(&account.inputs(json!({ "maintenanceWindow": window }))).unwrap();
    let stored = account.stored(&cluster);
    for (field, value) in [
        ("/description", json!("")),
        ("/tags", json!({})),
        ("/quirks", json!([])),
        ("/auth", Json::Null),
        ("/admission_flags/enable_admission_plugins", json!([])),
        ("/auto_maintenances/minor_upgrade_maintenance/enabled", json!(false)),
        ("/maintenance_window/week_day", json!("Sun")),
    ] {
        assert_eq!(stored.pointer(field), Some(&value), "{field}");
    }

    account.behave(json!({ "nullClears": false }));
    let kept = cluster.up(&account.inputs(json!({}))).unwrap_err();
    kept.mentions(&["`maintenanceWindow`", "onMismatch"]);
}

#[test]
fn a_cluster_waits_for_its_project_to_be_ready() {
    let account = Account::new();
    account.sandbox.hold();
    let path = format!("/api/v2/projects/{}", account.project.id());
    account.sandbox.vendor("outscale", "PATCH", &path, json!({ "description": "busy" })).ok();
    let create = || account.cluster(json!({}));
    account.plugin.when_showing("Project not ready: pending", create, || account.sandbox.resume());
    assert_eq!(account.sandbox.objects()[1].state["statuses"]["status"], "ready");
}

#[test]
fn a_cluster_that_fails_stays_in_state_until_it_is_destroyed() {
    for keeps_deleted in [true, false] {
        let account = Account::behaving(
            json!({ "keepsDeleted": keeps_deleted, "statusLags": keeps_deleted }),
        );
        account.behave(json!({ "failNext": "deploying" }));
        let (mut cluster, inputs) = (account.new_cluster(), account.inputs(json!({})));
        for _ in 0..2 {
            cluster.up(&inputs).unwrap_err().mentions(&["the cluster has failed", "--replace"]);
        }
        cluster.refresh().unwrap().unwrap();
        assert_eq!(cluster.outputs()["statuses"]["status"], "failed");

        let mut second_stack = cluster.clone();
        account.behave(json!({ "failNext": "deleting" }));
        cluster.destroy().unwrap_err().mentions(&["OKS failed to delete the cluster"]);
        cluster.destroy().unwrap();
        assert_eq!(second_stack.refresh(), Ok(None));
    }
}

#[test]
fn a_refresh_does_not_wait_for_a_busy_cluster_or_rewrite_a_fresh_kubeconfig() {
    let account = Account::new();
    let mut cluster = account.cluster(json!({}));
    let issued = cluster.outputs()["kubeconfig"].clone();
    cluster.refresh().unwrap();
    assert_eq!(cluster.outputs()["kubeconfig"], issued);

    let arguments = json!({ "clusterId": cluster.id(), "ttl": "0h" });
    let expired = account.plugin.invoke("outscale:getOksKubeconfig", arguments).unwrap();
    cluster.state.as_mut().unwrap().outputs["kubeconfig"] = expired["kubeconfig"].clone();
    account.sandbox.fault(json!({ "effect": "failBefore", "status": 400, "path": "/kubeconfig" }));
    cluster.refresh().unwrap();
    account.plugin.wait_for_warning("`kubeconfig` was not renewed");
    assert_eq!(cluster.outputs()["kubeconfig"], reveal(&expired["kubeconfig"]));
    cluster.refresh().unwrap();
    assert_ne!(cluster.saved().outputs["kubeconfig"], expired["kubeconfig"]);

    account.sandbox.hold();
    account.patch_cluster(&cluster, "", json!({ "quirks": [] }));
    eventually("the busy status", || {
        cluster.refresh().unwrap();
        (cluster.outputs()["statuses"]["status"] == "pending").then_some(())
    });
}

#[test]
fn a_name_that_is_taken_is_refused_with_the_import_command() {
    let account = Account::new();
    let named = |name| {
        account.plugin.resource("outscale:OksProject", name).up(&project(json!({ "name": name })))
    };
    let command =
        format!("pulumi import flotilla:outscale:OksProject NAME {}", account.project.id());
    named("shop").unwrap_err().mentions(&[&command]);
    assert_eq!(named("sho"), Ok(Step::Create), "OKS matches names loosely");

    account.behave(json!({ "projects": 2 }));
    named("third").unwrap_err().mentions(&["more than 2 projects", "raise the quota"]);
}

#[test]
fn an_imported_cluster_that_has_failed_fails_up_and_one_that_is_busy_is_awaited() {
    let account = Account::behaving(json!({ "statusLags": false }));
    let made = account.cluster(json!({}));
    let import = || {
        let mut cluster = account.new_cluster();
        (cluster.import(&made.id()).unwrap(), cluster)
    };
    account.sandbox.hold();
    account.patch_cluster(&made, "", json!({ "quirks": [] }));
    let (mark, (inputs, mut busy)) = (account.sandbox.mark(), import());
    let waited =
        account.plugin.when_showing("pending", || busy.up(&inputs), || account.sandbox.resume());
    assert_eq!((waited, account.sandbox.writes_since(mark)), (Ok(Step::Update), vec![]));

    account.behave(json!({ "failNext": "updating" }));
    account.patch_cluster(&made, "", json!({ "quirks": [] }));
    account.sandbox.advance(1.0);
    let (inputs, mut failed) = import();
    failed.refresh().unwrap();
    failed.up(&inputs).unwrap_err().mentions(&["the cluster has failed", "--replace"]);
    account.plugin.invoke("outscale:getOksCluster", json!({ "id": made.id() })).unwrap();
}
