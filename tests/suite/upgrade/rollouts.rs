//! When a wait ends, and what it says.

use harness::{Plugin, Step, eventually};
use serde_json::{Value as Json, json};

use super::confinement::Trap;
use super::{Cluster, JOBS, PLANS, plan};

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
    let statuses = cluster.plugin.statuses().join("\n");
    assert!(!statuses.contains("no system-upgrade-controller"), "{statuses}");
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
    let trap = Trap::new();
    for scheme in ["https", "http"] {
        let channel = &format!("{scheme}://{}/channels/stable", trap.address());
        cluster.script(json!({ "channels": { channel: null } }));
        let mut stable = cluster.plan(scheme);
        let inputs = plan(scheme, json!({ "version": null, "channel": channel }));
        let publish = || cluster.script(json!({ "channels": { channel: "v1.33.4+k3s1" } }));
        if scheme == "https" {
            let unresolved = "cannot resolve the channel (ResolveFailed: Failed to resolve";
            cluster.plugin.when_showing(unresolved, || stable.up(&inputs), publish).unwrap();
        } else {
            publish();
            stable.up(&inputs).unwrap();
        }
        assert_eq!(stable.outputs()["status"]["latestVersion"], "v1.33.4-k3s1");
        assert_eq!(cluster.pods(scheme), ["node-2 v1.33.4-k3s1 succeeded"]);
        stable.destroy().unwrap();
    }
    trap.assert_untouched();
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
    // The controller's last word on the failure is itself a write to the Plan.
    let mut witness = cluster.plan("witness").created(plan("witness", json!({})));
    let own = "labelSelector=upgrade.cattle.io/plan=flaky";
    cluster.call("DELETE", &format!("{JOBS}?{own}&propagationPolicy=Background"), Json::Null);
    witness.up(&plan("witness", json!({ "version": "v2" }))).unwrap();
    assert!(cluster.upgraded("flaky").is_empty(), "the controller must not retry by itself");

    assert_eq!(flaky.up(&inputs), Ok(Step::Update));
    assert_eq!(cluster.upgraded("flaky"), [2]);
    assert_eq!(flaky.outputs()["metadata"].get("annotations"), None, "ours stays out of sight");
    flaky.destroy().unwrap();
    witness.destroy().unwrap();
}

pub fn a_node_is_uncordoned_before_the_delay_and_labelled_after_it(cluster: &Cluster) {
    let labels = json!({ "example.com/os": "is-$(LATEST_VERSION)" });
    let at = |version, delay| {
        let spec = json!({
            "version": version, "cordon": true, "postCompleteDelay": delay, "postCompleteLabels": labels,
        });
        plan("delayed", spec)
    };
    let mut delayed = cluster.plan("delayed").created(at("v1", "1s"));
    assert_eq!(cluster.node("node-2")["metadata"]["labels"]["example.com/os"], "is-v1");

    let mut inputs = at("v2", "24h");
    inputs["wait"] = false.into();
    delayed.up(&inputs).unwrap();
    eventually("the node to be upgraded and uncordoned", || {
        let node = cluster.node("node-2");
        let is_upgraded = node["status"]["nodeInfo"]["kubeletVersion"] == "v2";
        (is_upgraded && node["spec"]["unschedulable"] != true).then_some(())
    });
    assert!(cluster.upgraded("delayed").is_empty());
    cluster.call("DELETE", &format!("{PLANS}/delayed"), Json::Null);
}

pub fn a_hash_that_cannot_be_predicted_is_waited_for(cluster: &Cluster) {
    let mut inputs = plan("digest", json!({}));
    let mut digest = cluster.plan("digest").created(inputs.clone());
    let old_hash = digest.outputs()["status"]["latestHash"].take();
    cluster.script(json!({ "absent": true }));
    inputs["metadata"]["annotations"] = json!({ "upgrade.cattle.io/digest": "spec.upgrade.image" });
    // The second run has nothing to write, and must not trust the old status either.
    for _ in 0..2 {
        digest.plugin = Plugin::start(&cluster.sandbox);
        digest.plugin.clone().cancelled_at("giving the controller time", || digest.up(&inputs));
    }
    cluster.script(json!({}));
    digest.up(&inputs).unwrap();
    assert_ne!(digest.outputs()["status"]["latestHash"], old_hash);
    assert_eq!(cluster.upgraded("digest"), [2]);
    digest.destroy().unwrap();
}
