//! Stories with the real CLI.

use harness::values::merged;
use harness::{Stack, State};
use serde_json::{Value as Json, json};

use super::{Cluster, plan};

const STORIES: &[fn(&Cluster)] = &[
    a_plan_of_pulumi_kubernetes_is_taken_over,
    a_plan_runs_on_a_cluster_made_in_the_same_run,
    with_no_controller_in_the_namespace_the_error_says_so,
];

#[test]
fn with_the_real_cli_and_the_stand_ins() {
    let cluster = Cluster::with_stand_ins();
    the_example_is_upgraded_through_a_failing_node_and_a_restart(&cluster);
    cluster.tell(STORIES);
}

#[test]
fn with_the_real_cli_and_the_real_controllers() {
    let cluster = Cluster::with_real_controllers();
    the_example_is_upgraded_through_a_failing_node_and_a_restart(&cluster);
    cluster.tell(STORIES);
}

fn the_example_is_upgraded_through_a_failing_node_and_a_restart(cluster: &Cluster) {
    let stack = Stack::example(&cluster.sandbox, "upgrade-yaml");
    let upgraded = || [cluster.upgraded("k3s-servers"), cluster.upgraded("k3s-agents")].concat();
    stack.pulumi(&["up", "--yes"]).succeeds();
    assert_eq!(upgraded(), [1, 2, 3, 4, 5]);

    stack.edit("v1.33.4+k3s1", "v1.34.1+k3s1");
    stack.edit("concurrency: 2", "concurrency: 1");
    cluster.script(json!({ "failingNodes": ["node-4"] }));
    stack.up().fails_with(&["/4 nodes: the node node-4 failed in the Job", "kubectl logs"]);
    assert!(upgraded().contains(&1) && !upgraded().contains(&4), "{:?}", upgraded());
    assert!(stack.resources()["agents"]["initErrors"].is_array());

    cluster.script(json!({ "heldNodes": ["node-4"] }));
    let mut resumed = stack.spawn_up();
    resumed.wait_for("/4 nodes, upgrading node-4");
    let mark = cluster.sandbox.mark();
    cluster.sandbox.control("POST", "/platforms/kubernetes/restart", Json::Null);
    cluster.sandbox.wait_for_request(mark, |each| each.status == Some(502));
    assert!(!resumed.has_ended());
    cluster.script(json!({}));
    resumed.wait().succeeds();
    assert_eq!(stack.resources()["agents"]["outputs"]["status"]["latestVersion"], "v1.34.1-k3s1");
    assert_eq!(upgraded(), [1, 2, 3, 4, 5]);

    stack.expect_no_changes();
    stack.destroy().succeeds();
    assert_eq!(cluster.sandbox.objects(), []);
}

fn with_no_controller_in_the_namespace_the_error_says_so(cluster: &Cluster) {
    let mut properties = plan("lost", json!({}));
    properties["metadata"]["namespace"] = "default".into();
    let lost = json!({ "type": "flotilla:upgrade:Plan", "properties": properties });
    let stack = Stack::new(&cluster.sandbox, json!({ "resources": { "lost": lost } }));
    let said = "no system-upgrade-controller in the namespace default has answered";
    let mut up = stack.spawn_up();
    up.wait_for(said);
    up.ctrl_c();
    up.wait().fails_with(&[said]);
    assert_eq!(stack.resources()["lost"]["id"], "default/lost");
}

fn a_plan_of_pulumi_kubernetes_is_taken_over(cluster: &Cluster) {
    let mut properties = plan("os-1a2b3c4d", json!({ "cordon": true }));
    let saved = merged(
        &properties,
        &json!({
            "apiVersion": "upgrade.cattle.io/v1", "kind": "Plan",
            "metadata": { "namespace": "system-upgrade", "annotations": { "pulumi.com/autonamed": "true" } },
        }),
    );
    let live = cluster.apply_as("pulumi-kubernetes-5e6f7a8b", &saved);
    let outputs = merged(
        &live,
        &json!({ "__inputs": saved, "__fieldManager": "pulumi-kubernetes-5e6f7a8b" }),
    );
    let old = State {
        id: "system-upgrade/os-1a2b3c4d".into(),
        inputs: saved,
        outputs,
        ..State::default()
    };

    properties["metadata"] = json!({ "namespace": "system-upgrade" });
    let os = json!({ "type": "flotilla:upgrade:Plan", "properties": properties });
    let stack = Stack::new(&cluster.sandbox, json!({ "resources": { "os": os } }));
    stack.load_foreign_state(&[("kubernetes:upgrade.cattle.io/v1:Plan", "os", old)]);
    let mark = cluster.sandbox.mark();
    stack.up().succeeds();
    assert_eq!(cluster.sandbox.writes_since(mark), [""; 0]);

    stack.edit("\"cordon\": true", "\"exclusive\": true");
    stack.up().succeeds();
    let changed = cluster.live("os-1a2b3c4d");
    assert_eq!(changed["metadata"]["uid"], live["metadata"]["uid"]);
    assert_eq!(
        (changed["spec"].get("cordon"), &changed["spec"]["exclusive"]),
        (None, &json!(true))
    );
    assert!(!changed["metadata"]["managedFields"].to_string().contains("pulumi-kubernetes"));
}

fn a_plan_runs_on_a_cluster_made_in_the_same_run(cluster: &Cluster) {
    let project = json!({ "cidr": "10.50.0.0/18", "region": "eu-west-2" });
    let web = json!({
        "projectId": "${shop.id}", "version": "1.32", "adminWhitelists": ["0.0.0.0/0"],
        "cidrPods": "10.91.0.0/16", "cidrService": "10.92.0.0/16",
    });
    let fresh = merged(&plan("fresh", json!({})), &json!({ "kubeconfig": "${web.kubeconfig}" }));
    let program = json!({ "resources": {
        "shop": { "type": "flotilla:outscale:OksProject", "properties": project },
        "web": { "type": "flotilla:outscale:OksCluster", "properties": web },
        "fresh": { "type": "flotilla:upgrade:Plan", "properties": fresh },
    }});
    let mut stack = Stack::new(&cluster.sandbox, program);
    stack.set_env("KUBECONFIG", None);
    stack.pulumi(&["up", "--yes"]).succeeds();
    assert_eq!(cluster.upgraded("fresh"), [2]);
}
