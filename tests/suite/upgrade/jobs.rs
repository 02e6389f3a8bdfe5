//! What becomes of the Jobs and pods that exist when a Plan is written or deleted.

use harness::values::merged;
use harness::{Plugin, Resource, Step, eventually, midway};
use serde_json::{Value as Json, json};

use super::{Cluster, PLANS, on_nodes, plan};

impl Cluster {
    fn hold(&self, nodes: &[&str]) {
        self.script(json!({ "heldNodes": nodes }));
    }

    fn release(&self) {
        self.script(json!({}));
    }

    /// Presses Ctrl-C while the pod on `node-2` runs, which then stays held.
    fn interrupt(&self, name: &str, resource: &mut Resource, inputs: &Json) {
        self.hold(&["node-2"]);
        let press = || {
            self.wait_until_running(name, "node-2");
            self.plugin.cancel();
        };
        midway(|| resource.up(inputs), || true, press).0.unwrap_err();
        self.plugin.configure(&json!({}));
    }

    #[track_caller]
    fn assert_back_in_service(&self, node: &str, version: &str) {
        let node = self.node(node);
        assert_eq!(node["status"]["nodeInfo"]["kubeletVersion"], version);
        assert_ne!(node["spec"]["unschedulable"], true);
    }
}

pub fn resuming_and_retrying_disturb_no_running_job(cluster: &Cluster) {
    let inputs = plan("calm", json!({ "concurrency": 2, "nodeSelector": on_nodes(&[2, 3]) }));
    let mut calm = cluster.plan("calm");
    cluster.script(json!({ "heldNodes": ["node-2"], "failingNodes": ["node-3"] }));
    calm.up(&inputs).unwrap_err().mentions(&["the node node-3 failed"]);
    cluster.wait_until_running("calm", "node-2");

    cluster.hold(&["node-2"]);
    let status = "1/2 nodes, upgrading node-2";
    cluster.plugin.cancelled_at(status, || calm.up(&inputs));
    let mark = cluster.sandbox.mark();
    let is_polling = || cluster.sandbox.mark() > mark + 20;
    midway(|| calm.up(&inputs), is_polling, || cluster.release()).0.unwrap();
    assert_eq!(cluster.sandbox.writes_since(mark), [""; 0]);

    let mut pods = cluster.pods("calm");
    pods.sort();
    assert_eq!(pods, ["node-2 v1 succeeded", "node-3 v1 failed", "node-3 v1 succeeded"]);
    calm.destroy().unwrap();
}

pub fn an_edit_that_would_kill_a_job_is_announced_and_held_back(cluster: &Cluster) {
    let (mut edited, inputs) = (cluster.plan("edited"), plan("edited", json!({})));
    cluster.interrupt("edited", &mut edited, &inputs);
    let harmless = json!({
        "metadata": { "labels": { "example.cattle.io/a": "b" } },
        "spec": { "concurrency": 2, "nodeSelector": on_nodes(&[2, 9]) },
    });
    edited.preview(&merged(&inputs, &harmless)).unwrap();

    let with_team = |team: &str, wait: bool| {
        merged(&inputs, &json!({ "metadata": { "labels": { "team": team } }, "wait": wait }))
    };
    edited.preview(&with_team("red", false)).unwrap();
    cluster.plugin.wait_for_warning("kill the running upgrade of node-2. Set `wait: true`");
    assert_eq!(cluster.plugin.warnings().len(), 1, "{:?}", cluster.plugin.warnings());
    edited.up(&with_team("red", false)).unwrap();
    let restarted = ["node-2 v1 killed", "node-2 v1 running"];
    eventually("a new pod", || (cluster.pods("edited") == restarted).then_some(()));
    cluster.wait_until_running("edited", "node-2");

    let careful = with_team("blue", true);
    edited.preview(&careful).unwrap();
    cluster.plugin.wait_for_warning("so `pulumi up` lets that Job end first");
    let status = "node-2 must end before the Plan is changed";
    cluster.plugin.when_showing(status, || edited.up(&careful), || cluster.release()).unwrap();
    assert_eq!(cluster.pods("edited"), ["node-2 v1 killed", "node-2 v1 succeeded"]);
    edited.assert_settled(&careful);
    edited.destroy().unwrap();
}

pub fn an_earlier_version_runs_again(cluster: &Cluster) {
    let mut again = cluster.plan("again");
    for version in ["v1", "v2", "v1"] {
        again.up(&plan("again", json!({ "version": version }))).unwrap();
        cluster.assert_back_in_service("node-2", version);
    }
    let pods = ["node-2 v1 succeeded", "node-2 v2 succeeded", "node-2 v1 succeeded"];
    assert_eq!(cluster.pods("again"), pods);
    again.destroy().unwrap();
}

pub fn going_back_in_mid_upgrade_ends_on_the_old_version(cluster: &Cluster) {
    for (name, wait) in [("back", true), ("hasty", false)] {
        let at = |version| plan(name, json!({ "version": version, "cordon": true }));
        let mut back = cluster.plan(name).created(at("v1"));
        cluster.interrupt(name, &mut back, &at("v2"));
        let status = match wait {
            true => {
                // State still has v1 as its inputs, but only going back to it is a change.
                back.preview(&merged(&at("v2"), &json!({ "wait": false }))).unwrap();
                back.preview(&at("v1")).unwrap();
                let warning = cluster.plugin.wait_for_warning("lets that Job end first");
                assert_eq!(cluster.plugin.warnings(), [warning]);
                "node-2 must end before the Plan is changed"
            }
            false => {
                back.up(&merged(&at("v1"), &json!({ "wait": false }))).unwrap();
                "node-2 (an earlier Job)"
            }
        };
        cluster.plugin.when_showing(status, || back.up(&at("v1")), || cluster.release()).unwrap();
        let pods = ["node-2 v1 succeeded", "node-2 v2 succeeded", "node-2 v1 succeeded"];
        assert_eq!(cluster.pods(name), pods);
        cluster.assert_back_in_service("node-2", "v1");
        back.assert_settled(&at("v1"));
        back.destroy().unwrap();
    }
}

pub fn going_back_after_a_failure_runs_the_node_again(cluster: &Cluster) {
    let at = |version| plan("rollback", json!({ "version": version, "cordon": true }));
    let mut rollback = cluster.plan("rollback").created(at("v1"));
    cluster.script(json!({ "failingNodes": ["node-2"] }));
    rollback.up(&at("v2")).unwrap_err().mentions(&["node-2 failed"]);
    assert_eq!(cluster.node("node-2")["spec"]["unschedulable"], true);
    cluster.release();
    assert_eq!(rollback.up(&at("v1")), Ok(Step::Update));
    let pods = ["node-2 v1 succeeded", "node-2 v2 failed", "node-2 v1 succeeded"];
    assert_eq!(cluster.pods("rollback"), pods);
    cluster.assert_back_in_service("node-2", "v1");
    rollback.destroy().unwrap();
}

pub fn a_node_that_leaves_the_selector_is_waited_for(cluster: &Cluster) {
    let outdated = json!({ "key": "example.com/release", "operator": "NotIn", "values": ["v2"] });
    let spec = json!({ "version": "v2", "nodeSelector": { "matchExpressions": [outdated] } });
    let (mut leaving, inputs) = (cluster.plan("leaving"), plan("leaving", spec));
    cluster.hold(&["node-2"]);
    let relabel_and_release = || {
        cluster.wait_until_running("leaving", "node-2");
        // The controller would delete the Job if it saw that change only after the next.
        let other = plan("meanwhile", json!({ "nodeSelector": on_nodes(&[3]) }));
        let mut meanwhile = Plugin::start(&cluster.sandbox).resource("upgrade:Plan", "meanwhile");
        meanwhile.up(&other).and_then(|_| meanwhile.destroy()).unwrap();
        cluster.label_node("node-2", json!({ "example.com/release": "v2" }));
        // A write makes the controller drop the node from `applying` at once.
        let touch = json!({ "metadata": { "annotations": { "example.cattle.io/a": "b" } } });
        cluster.call("PATCH", &format!("{PLANS}/leaving"), touch);
        let is_dropped = || cluster.live("leaving")["status"]["applying"].is_null();
        eventually("the node to be dropped", || is_dropped().then_some(()));
        // Only a wait that goes on looks at the nodes twice more.
        for _ in 0..2 {
            let mark = cluster.sandbox.mark();
            cluster.sandbox.wait_for_request(mark, |each| each.path == "/api/v1/nodes");
        }
        cluster.release();
    };
    let status = "upgrading node-2";
    cluster.plugin.when_showing(status, || leaving.up(&inputs), relabel_and_release).unwrap();
    assert_eq!(cluster.pods("leaving"), ["node-2 v2 succeeded"]);
    cluster.plugin.wait_for_status("1/1 nodes");
    assert!(!cluster.plugin.warnings().concat().contains("nothing was upgraded"));
    leaving.destroy().unwrap();
}

pub fn destroy_lets_the_node_under_way_finish(cluster: &Cluster) {
    let spec = json!({ "version": "v7", "cordon": true, "nodeSelector": on_nodes(&[2, 3]) });
    cluster.hold(&["node-2", "node-3"]);
    let inputs = merged(&plan("doomed", spec), &json!({ "wait": false }));
    let mut doomed = cluster.plan("doomed").created(inputs);
    let first = eventually("a pod", || cluster.pods("doomed").pop());
    let node = first.split(' ').next().unwrap();
    cluster.wait_until_running("doomed", node);

    let status = format!("{node} must end before the Plan is deleted");
    cluster.plugin.cancelled_at(&status, || doomed.destroy());
    assert_eq!(cluster.live("doomed")["spec"]["concurrency"], 1, "Ctrl-C leaves no pause");

    doomed.plugin = Plugin::start(&cluster.sandbox);
    let plugin = doomed.plugin.clone();
    plugin.when_showing(&status, || doomed.destroy(), || cluster.release()).unwrap();
    assert_eq!(cluster.pods("doomed"), [format!("{node} v7 succeeded")]);
    cluster.assert_back_in_service(node, "v7");
    assert_eq!(plugin.warnings(), [""; 0]);
}
