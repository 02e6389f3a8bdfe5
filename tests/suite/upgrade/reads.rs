//! What a refresh and an import make of a Plan.

use harness::values::merged;
use harness::{Plugin, Step, eventually, secret};
use serde_json::{Value as Json, json};

use super::{Cluster, PLANS, plan};

pub fn an_unfinished_rollout_is_left_for_the_next_up(cluster: &Cluster) {
    let at = |version| plan("unready", json!({ "version": version }));
    let edit = |version| {
        let patch = json!({ "spec": { "version": version } });
        cluster.call("PATCH", &format!("{PLANS}/unready"), patch);
    };
    let mut unready = cluster.plan("unready").created(at("v1"));

    // An update that was killed has written the Plan, and state knows nothing of that.
    cluster.script(json!({ "heldNodes": ["node-2"] }));
    edit("v2");
    cluster.wait_until_running("unready", "node-2");
    let mut carefree = unready.clone();
    carefree.state.as_mut().unwrap().inputs["wait"] = false.into();
    carefree.refresh().unwrap();
    let opted_out = merged(&at("v2"), &json!({ "wait": false }));
    assert_eq!(carefree.preview(&opted_out).unwrap().0, Step::Same);

    let (mark, mut imported) = (cluster.sandbox.mark(), cluster.plan("imported"));
    let program = imported.import("system-upgrade/unready").unwrap();
    assert_eq!(imported.preview(&program).unwrap().0, Step::Update);
    unready.refresh().unwrap();
    let (status, release) = ("0/1 nodes, upgrading node-2", || cluster.script(json!({})));
    let mut waited = unready.clone();
    waited.plugin = Plugin::start(&cluster.sandbox);
    let step = waited.plugin.clone().when_showing(status, || waited.up(&at("v2")), release);
    assert_eq!(step, Ok(Step::Update));
    assert_eq!(cluster.sandbox.writes_since(mark), [""; 0]);
    waited.assert_settled(&at("v2"));

    cluster.script(json!({ "failingNodes": ["node-2"] }));
    edit("v3");
    let has_failed = || cluster.live("unready")["status"].to_string().contains("JobFailed");
    eventually("the Job to fail", || has_failed().then_some(()));
    waited.refresh().unwrap();
    cluster.script(json!({}));
    assert_eq!(waited.up(&at("v3")), Ok(Step::Update));
    assert_eq!(cluster.pods("unready")[2..], ["node-2 v3 failed", "node-2 v3 succeeded"]);
    waited.destroy().unwrap();
}

pub fn a_secret_that_was_moved_and_changed_stays_secret(cluster: &Cluster) {
    let with = |envs: Json| json!({ "upgrade": { "envs": envs } });
    let token = |value: Json| json!({ "name": "TOKEN", "value": value });
    let [mode, level] = ["MODE", "LEVEL"].map(|name| json!({ "name": name, "value": "plain" }));
    let inputs = plan("moved-secret", with(json!([token(secret("first-token")), mode, level])));
    let mut moved =
        cluster.plan("moved-secret").created(merged(&inputs, &json!({ "wait": false })));

    let edit = json!({ "spec": with(json!([mode, token("second-token".into()), level])) });
    cluster.call("PATCH", &format!("{PLANS}/moved-secret"), edit);
    for _ in 0..2 {
        moved.refresh().unwrap();
        for state in [&moved.saved().inputs, &moved.saved().outputs] {
            let variables = &state["spec"]["upgrade"]["envs"];
            assert_eq!(variables[1], secret(token("second-token".into())));
            assert_eq!(variables[2], level, "what has not changed stays readable");
        }
    }
    moved.destroy().unwrap();
}
