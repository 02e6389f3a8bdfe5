//! What a wait says when nothing moves. How long each standstill may last is tested beside the code.

use harness::{Failure, Step, eventually};
use serde_json::{Value as Json, json};

use super::{Cluster, DEFINITION, JOBS, PLANS, on_nodes, plan};

impl Cluster {
    /// Creates a Plan with `spec`, presses Ctrl-C once its row shows `status`, and deletes it.
    fn stalls_at(&self, name: &str, spec: Json, status: &str) -> Failure {
        let mut stalled = self.plan(name);
        let failure = self.plugin.cancelled_at(status, || stalled.up(&plan(name, spec)));
        failure.mentions(&[status]);
        stalled.destroy().unwrap();
        failure
    }
}

pub fn each_is_named(cluster: &Cluster) {
    let cause = "stopped at 0/1 nodes: without `spec.concurrency`";
    let (mut paused, mut inputs) =
        (cluster.plan("paused"), plan("paused", json!({ "concurrency": 0 })));
    paused.up(&inputs).unwrap_err().mentions(&[cause]);
    inputs["wait"] = false.into();
    assert_eq!(paused.up(&inputs), Ok(Step::Update));
    inputs["wait"] = true.into();
    paused.up(&inputs).unwrap_err().mentions(&[cause]);
    paused.destroy().unwrap();

    let secrets = json!({ "secrets": [{ "name": "missing" }] });
    cluster.stalls_at("secret", secrets, "the Plan's Secret missing does not exist");

    // Three days from now, which no run of this test reaches.
    let day = (std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 86400 % 7).to_string();
    let window = json!({ "window": { "days": [day], "startTime": "00:00", "endTime": "23:59" } });
    cluster.stalls_at("later", window, "0/1 nodes, until the Plan's window opens");

    let unknown_class = json!({ "priorityClassName": "unknown" });
    let failure = cluster.stalls_at("class", unknown_class, "node-2 gets no pod (FailedCreate");
    failure.mentions(&["no PriorityClass with name unknown"]);

    let taint = |taints| {
        cluster.call("PATCH", "/api/v1/nodes/node-5", json!({ "spec": { "taints": taints } }))
    };
    taint(json!([{ "key": "reserved", "effect": "NoSchedule" }]));
    let tainted = json!({ "nodeSelector": on_nodes(&[5]) });
    cluster.stalls_at("tainted", tainted, "node-5 has a pod that cannot start (Unschedulable");
    taint(Json::Null);

    cluster.script(json!({ "failingNodes": ["node-2"], "podRetries": 99 }));
    let (mut failing, inputs) = (cluster.plan("failing"), plan("failing", json!({})));
    cluster.plugin.cancelled_at("failed attempt", || failing.up(&inputs));
    cluster.call("DELETE", &format!("{PLANS}/failing"), Json::Null);
}

pub fn a_node_that_the_controller_cannot_upgrade_is_named(cluster: &Cluster) {
    let add = |name: &str, host: &str, os: &str| {
        let labels = json!({ "kubernetes.io/hostname": host, "kubernetes.io/os": os });
        let node = json!({ "metadata": { "name": name, "labels": labels } });
        cluster.call("POST", "/api/v1/nodes", node);
    };
    add("node-6", "node-6", "windows");
    let windows = json!({ "nodeSelector": on_nodes(&[6]) });
    let failure = cluster.stalls_at("windows", windows, "starts no Job (ValidationFailed");
    failure.mentions(&["SYSTEM_UPGRADE_JOB_KUBECTL_IMAGE_WINDOWS"]);

    add("node-7.example.com", "node-7", "linux");
    let (misnamed, cause) =
        (json!({ "nodeSelector": on_nodes(&[7]) }), "is node-7 and not its name");
    let preview = cluster.plan("misnamed").preview(&plan("misnamed", misnamed.clone()));
    preview.unwrap_err().mentions(&["node-7.example.com", cause]);
    cluster.stalls_at("misnamed", misnamed, cause);
    for node in ["node-6", "node-7.example.com"] {
        cluster.call("DELETE", &format!("/api/v1/nodes/{node}"), Json::Null);
    }
}

/// This is why Check refuses these values: nothing in the cluster would name the cause.
pub fn a_job_that_the_api_server_refuses_leaves_the_old_status(cluster: &Cluster) {
    let volume = json!({ "name": "own", "source": "/a", "destination": "/a" });
    let specs = [
        (
            "dotted",
            json!({ "secrets": [{ "name": "my.secret", "path": "", "ignoreUpdates": true }] }),
        ),
        ("operator", json!({ "tolerations": [{ "key": "a", "operator": "exists" }] })),
        ("slashed", json!({ "version": "release/1.2" })),
        ("unmounted", json!({ "prepare": { "image": "a", "volumes": [volume] } })),
    ];
    for (name, spec) in &specs {
        cluster.apply_as("somebody", &plan(name, spec.clone()));
        eventually("a hash", || cluster.live(name)["status"]["latestHash"].as_str().map(drop));
    }
    cluster.plan("sound").created(plan("sound", json!({}))).destroy().unwrap();
    for (name, _) in specs {
        let jobs = format!("{JOBS}?labelSelector=upgrade.cattle.io/plan={name}");
        assert_eq!(cluster.call("GET", &jobs, Json::Null)["items"], json!([]), "{name}");
        assert_eq!(cluster.live(name)["status"].get("applying"), None, "{name}");
        cluster.call("DELETE", &format!("{PLANS}/{name}"), Json::Null);
    }
}

pub fn a_missing_crd_is_named(cluster: &Cluster) {
    cluster.call("DELETE", DEFINITION, Json::Null);
    let discover =
        || cluster.sandbox.vendor("kubernetes", "GET", "/apis/upgrade.cattle.io/v1", Json::Null);
    eventually("the CRD to go", || (discover().status == 404).then_some(()));
    assert_eq!(cluster.plugin.list("upgrade:Plan", json!({})), Ok(vec![]));
    assert_eq!(cluster.stalls_at("early", json!({}), "the cluster has no Plan CRD").partial, None);
}
