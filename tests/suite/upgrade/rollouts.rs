//! When a wait ends, and what it says.

use harness::{Failure, Resource, Step, eventually};
use serde_json::{Value as Json, json};

use super::{Cluster, DEFINITION, plan};

const SECRETS: &str = "/api/v1/namespaces/system-upgrade/secrets";

pub fn a_stale_status_is_never_taken_for_the_end(cluster: &Cluster) {
    let secret = json!({
        "metadata": { "name": "script" }, "stringData": { "b": "<1>", "a": "2" }, "immutable": true,
    });
    cluster.call("POST", SECRETS, secret);
    let (mut inputs, mut stale) = (plan("stale", json!({})), cluster.plan("stale"));
    stale.up(&inputs).unwrap();
    cluster.script(json!({ "staleSeconds": 8 }));
    for (field, value) in [
        ("version", json!("v2+k3s1")),
        ("serviceAccountName", json!("upgrader")),
        ("secrets", json!([{ "name": "script" }])),
    ] {
        let old_hash = stale.outputs()["status"]["latestHash"].take();
        inputs["spec"][field] = value;
        assert_eq!(stale.up(&inputs), Ok(Step::Update));
        assert_ne!(stale.outputs()["status"]["latestHash"], old_hash, "{field}");
        assert_eq!(cluster.upgraded("stale"), [2], "{field}");
    }
    stale.destroy().unwrap();
}

pub fn a_wider_selector_is_waited_for_and_disabled_nodes_are_not(cluster: &Cluster) {
    let mut wider = cluster.plan("wider").created(plan("wider", json!({})));
    let disabled =
        json!({ "metadata": { "labels": { "plan.upgrade.cattle.io/wider": "disabled" } } });
    cluster.call("PATCH", "/api/v1/nodes/node-4", disabled);
    cluster.script(json!({ "staleSeconds": 8 }));
    let all_but_one =
        json!({ "key": "kubernetes.io/hostname", "operator": "NotIn", "values": ["node-5"] });
    let selector = json!({ "matchLabels": null, "matchExpressions": [all_but_one] });
    wider.up(&plan("wider", json!({ "nodeSelector": selector }))).unwrap();
    assert_eq!(cluster.upgraded("wider"), [1, 2, 3]);

    wider
        .up(&plan("wider", json!({ "nodeSelector": { "matchLabels": { "no": "node" } } })))
        .unwrap();
    cluster.plugin.wait_for_warning("nothing was upgraded");
    wider.destroy().unwrap();
}

pub fn a_channel_is_followed(cluster: &Cluster) {
    const CHANNEL: &str = "https://update.example.com/channels/stable";
    cluster.script(json!({ "channels": { CHANNEL: null } }));
    let (mut stable, inputs) =
        (cluster.plan("stable"), plan("stable", json!({ "version": null, "channel": CHANNEL })));
    let publish = || cluster.script(json!({ "channels": { CHANNEL: "v1.33.4+k3s1" } }));
    let unresolved = "cannot resolve the channel: cannot reach";
    cluster.plugin.when_showing(unresolved, || stable.up(&inputs), publish).unwrap();
    assert_eq!(stable.outputs()["status"]["latestVersion"], "v1.33.4-k3s1");
    assert_eq!(cluster.upgraded("stable"), [2]);
    stable.destroy().unwrap();
}

pub fn each_standstill_is_named(cluster: &Cluster) {
    for (spec, cause) in [
        (json!({ "concurrency": 0 }), "stopped at 0/1 nodes: without `spec.concurrency`"),
        (json!({ "secrets": [{ "name": "missing" }] }), "refuses the Plan: secret missing"),
    ] {
        let (mut stuck, mut inputs) = (cluster.plan("stuck"), plan("stuck", spec));
        stuck.up(&inputs).unwrap_err().mentions(&[cause]);
        inputs["wait"] = false.into();
        assert_eq!(stuck.up(&inputs), Ok(Step::Update));
        if inputs["spec"]["concurrency"] == 0 {
            inputs["wait"] = true.into();
            stuck.up(&inputs).unwrap_err().mentions(&[cause]);
        }
        stuck.destroy().unwrap();
    }

    // Three days from now, which no run of this test reaches.
    let day = (std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 86400 % 7).to_string();
    let window = json!({ "days": [day], "startTime": "00:00", "endTime": "23:59" });
    let mut later = cluster.plan("later");
    let status = "0/1 nodes, until the Plan's window opens";
    cancelled_at(cluster, status, &mut later, json!({ "window": window }));
    later.destroy().unwrap();
}

pub fn a_failed_node_is_tried_again_after_its_job_has_expired(cluster: &Cluster) {
    cluster.script(json!({ "failingNodes": ["node-2"] }));
    let (mut flaky, inputs) = (cluster.plan("flaky"), plan("flaky", json!({})));
    for _ in 0..2 {
        flaky
            .up(&inputs)
            .unwrap_err()
            .mentions(&["the node node-2 failed in the Job apply-flaky-"]);
    }
    cluster.script(json!({}));
    let jobs = "/apis/batch/v1/namespaces/system-upgrade/jobs";
    cluster.call("DELETE", &format!("{jobs}?propagationPolicy=Background"), Json::Null);
    let mut witness = cluster.plan("witness").created(plan("witness", json!({})));
    assert!(cluster.upgraded("flaky").is_empty(), "the controller must not retry by itself");

    assert_eq!(flaky.up(&inputs), Ok(Step::Update));
    assert_eq!(cluster.upgraded("flaky"), [2]);
    assert_eq!(flaky.outputs()["metadata"].get("annotations"), None, "ours stays out of sight");
    flaky.destroy().unwrap();
    witness.destroy().unwrap();
}

pub fn a_node_that_a_rollback_leaves_cordoned_is_named(cluster: &Cluster) {
    let at = |version| plan("rollback", json!({ "version": version, "cordon": true }));
    let mut rollback = cluster.plan("rollback").created(at("v1"));
    cluster.script(json!({ "failingNodes": ["node-2"] }));
    rollback.up(&at("v2")).unwrap_err().mentions(&["node-2 failed"]);
    rollback.up(&at("v1")).unwrap();
    cluster.plugin.wait_for_warning("kubectl uncordon node-2");
    cluster.call("PATCH", "/api/v1/nodes/node-2", json!({ "spec": { "unschedulable": null } }));
    rollback.destroy().unwrap();
}

pub fn a_hash_that_cannot_be_predicted_is_waited_for(cluster: &Cluster) {
    let mut inputs = plan("digest", json!({}));
    let mut digest = cluster.plan("digest").created(inputs.clone());
    let old_hash = digest.outputs()["status"]["latestHash"].take();
    cluster.script(json!({ "staleSeconds": 8 }));
    inputs["metadata"]["annotations"] = json!({ "upgrade.cattle.io/digest": "spec.upgrade.image" });
    cluster.sandbox.hold();
    // The second run has nothing to write, and must not trust the old status either.
    digest.timeout = 3.0;
    for _ in 0..2 {
        digest.up(&inputs).unwrap_err().mentions(&["giving the controller time"]);
    }
    digest.timeout = 0.0;
    cluster.sandbox.resume();
    digest.up(&inputs).unwrap();
    assert_ne!(digest.outputs()["status"]["latestHash"], old_hash);
    assert_eq!(cluster.upgraded("digest"), [2]);
    digest.destroy().unwrap();
}

pub fn a_missing_crd_is_named(cluster: &Cluster) {
    cluster.call("DELETE", DEFINITION, Json::Null);
    let discover =
        || cluster.sandbox.vendor("kubernetes", "GET", "/apis/upgrade.cattle.io/v1", Json::Null);
    eventually("the CRD to go", || (discover().status == 404).then_some(()));
    cluster.plugin.configure(&json!({}));
    assert_eq!(cluster.plugin.list("upgrade:Plan", json!({})), Ok(vec![]));
    let failure =
        cancelled_at(cluster, "the cluster has no Plan CRD", &mut cluster.plan("early"), json!({}));
    assert_eq!(failure.partial, None);
}

/// Creates a Plan with `spec`, and presses Ctrl-C once its row shows `status`.
fn cancelled_at(cluster: &Cluster, status: &str, resource: &mut Resource, spec: Json) -> Failure {
    let failure = cluster.plugin.cancelled_at(status, || resource.up(&plan("cancelled", spec)));
    failure.mentions(&[status]);
    failure
}
