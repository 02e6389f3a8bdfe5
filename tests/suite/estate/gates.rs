//! `Gate`.

use std::time::{Duration, Instant};

use harness::values::{merged, unprotected};
use harness::{Plugin, Resource, Sandbox, Step, Stub, secret};
use serde_json::{Value as Json, json};

use super::{call, set_node};

/// A gate on the sandbox's health endpoint `canary`.
struct Canary {
    sandbox: Sandbox,
    plugin: Plugin,
    gate: Resource,
}

impl Canary {
    fn new() -> Self {
        let sandbox = Sandbox::start(&["azure"]);
        let plugin = Plugin::start(&sandbox);
        Self { gate: plugin.resource("upgrade:Gate", "gate"), sandbox, plugin }
    }

    fn inputs(&self, more: Json) -> Json {
        let url = format!("{}/health/canary", self.sandbox.var("FLOTILLA_SANDBOX_URL"));
        merged(&json!({ "version": "1", "http": [{ "url": url }] }), &more)
    }
}

fn answer_with(sandbox: &Sandbox, status: u16) {
    sandbox.control("PUT", "/health/canary", json!({ "status": status }));
}

#[test]
fn it_passes_once_for_each_version_and_triggers() {
    let mut it = Canary::new();
    answer_with(&it.sandbox, 503);
    let first = it.inputs(json!({}));
    let mend = || answer_with(&it.sandbox, 204);
    it.plugin.when_showing("http[0]: http://127.0.0.1", || it.gate.up(&first), mend).unwrap();
    assert_eq!(it.gate.outputs()["passedVersion"], "1");

    answer_with(&it.sandbox, 503);
    it.gate.assert_settled(&first);
    assert_eq!(it.gate.up(&it.inputs(json!({ "soak": "1h", "wait": false }))), Ok(Step::Update));
    for change in [json!({ "version": "2" }), json!({ "triggers": ["new"] })] {
        let inputs = it.inputs(merged(&change, &json!({ "wait": false })));
        it.gate.up(&inputs).unwrap_err().mentions(&["answers 503, not 2xx"]);
        it.gate.refresh().unwrap();
        it.gate.up(&inputs).unwrap_err().mentions(&["answers 503"]);
    }
    it.gate.up(&first).expect("the program is back at what has passed");
    it.gate.assert_settled(&first);
    it.gate.import("anything").unwrap_err().mentions(&["cannot be imported"]);
}

#[test]
fn a_soak_outlives_its_run_and_starts_again_after_a_failure() {
    let mut it = Canary::new();
    let (patient, brief) =
        (it.inputs(json!({ "soak": "1h" })), it.inputs(json!({ "soak": "1h", "wait": false })));
    it.plugin
        .cancelled_at("soaking until", || it.gate.up(&patient))
        .mentions(&["The soak goes on"]);
    let since = it.gate.outputs()["healthySince"].clone();
    assert!(since.is_string());

    it.gate.refresh().unwrap();
    it.gate.timeout = 0.3;
    it.gate.up(&patient).unwrap_err().mentions(&["timed out", "soaking until"]);
    it.gate.timeout = 0.0;
    it.gate.up(&brief).unwrap_err().mentions(&["Run `pulumi up` again after", "which is in"]);
    assert_eq!(it.gate.outputs()["healthySince"], since);

    it.gate.up(&merged(&brief, &json!({ "version": "2" }))).unwrap_err();
    assert_ne!(it.gate.outputs()["healthySince"], since, "another version has inherited the soak");
    answer_with(&it.sandbox, 500);
    it.gate.up(&brief).unwrap_err().mentions(&["answers 500"]);
    assert_eq!(it.gate.outputs()["healthySince"], Json::Null);

    answer_with(&it.sandbox, 200);
    let start = Instant::now();
    it.gate.up(&it.inputs(json!({ "soak": "1s" }))).unwrap();
    assert!(start.elapsed() >= Duration::from_secs(1));
}

#[test]
fn an_approval_and_an_expectation_stop_it_at_once() {
    let mut it = Canary::new();
    let unapproved =
        it.inputs(json!({ "version": "2", "requireApproval": true, "approvedVersion": "1" }));
    it.gate.preview(&merged(&unapproved, &json!({ "kubeconfig": harness::unknown() }))).unwrap();
    it.plugin.wait_for_warning("will stop here");
    answer_with(&it.sandbox, 503);
    it.gate.up(&unapproved).unwrap_err().mentions(&["answers 503", "approvedVersion: \"2\""]);
    answer_with(&it.sandbox, 200);

    let expecting = |actual: Json| {
        let expect = json!([{ "name": "the run", "actual": actual, "equals": "Completed" }, { "name": "nodes", "actual": 3, "equals": "3" }]);
        merged(&unapproved, &json!({ "approvedVersion": "2", "expect": expect }))
    };
    it.gate
        .up(&expecting(json!("Stopped")))
        .unwrap_err()
        .mentions(&["the run is Stopped, not Completed"]);
    it.gate.up(&expecting(Json::Null)).unwrap_err().mentions(&["the run is not set"]);
    let failure = it.gate.up(&expecting(secret("hunter2"))).unwrap_err();
    assert!(!failure.message.contains("hunter2"), "{failure:?}");
    let failure = it.gate.up(&expecting(secret(48_151_623))).unwrap_err();
    assert!(!failure.message.contains("48151623"), "{failure:?}");
    it.gate.up(&expecting(json!("Completed"))).unwrap();
}

#[test]
fn a_url_is_held_to_its_status_and_body_and_its_headers_stay_secret() {
    let mut it = Canary::new();
    let stub = Stub::start(|origin, _, path| match path {
        "/moved" => json!({ "status": 302, "headers": { "location": format!("{origin}/") } }),
        _ => json!({ "status": 200, "body": { "version": "1.2.3" } }),
    });
    let mut version = 0;
    let mut up = |check: Json| {
        version += 1;
        it.gate.up(&json!({ "version": version.to_string(), "wait": false, "http": [check] }))
    };
    let (root, moved) = (&stub.origin, format!("{}/moved?token=hunter2", stub.origin));
    let failure = up(json!({ "url": moved })).unwrap_err();
    assert!(
        failure.message.contains("answers 302") && !failure.message.contains("hunter2"),
        "{failure:?}"
    );
    up(json!({ "url": moved, "status": 302 })).unwrap();
    up(json!({ "url": root, "bodyMatches": r"1\.3" })).unwrap_err().mentions(&["does not match"]);
    up(json!({ "url": root, "bodyMatches": r"1\.2" })).unwrap();
    up(json!({ "url": "ftp://127.0.0.1" })).unwrap_err().mentions(&["http[0].url"]);
    up(json!({ "url": root, "headers": { "x-key": "a\r\nb: c" } }))
        .unwrap_err()
        .mentions(&["line break"]);
    up(json!({ "url": root, "headers": { "x key": "a" } }))
        .unwrap_err()
        .mentions(&["http[0].headers"]);

    let logged = format!("{}/anything", it.sandbox.var("ARM_ENDPOINT"));
    up(json!({ "url": logged, "headers": { "x-key": "hunter2\n" } })).unwrap_err();
    assert_eq!(it.sandbox.requests()[0].headers["x-key"], "hunter2");
    let saved = it.gate.saved();
    assert!(!unprotected(&json!([saved.inputs, saved.outputs])).to_string().contains("hunter2"));
}

#[test]
fn nodes_and_workloads_must_be_whole() {
    let sandbox = Sandbox::start(&["upgrade"]);
    let mut gate = Plugin::start(&sandbox).resource("upgrade:Gate", "gate");
    let mut version = 0;
    let mut up = |checks: Json| {
        version += 1;
        gate.up(&merged(&json!({ "version": version.to_string(), "wait": false }), &checks))
    };
    let node = |version| json!({ "nodes": { "selector": "kubernetes.io/hostname=node-2", "kubeletVersion": version } });
    up(node("1.32")).unwrap();
    up(node("1.3")).unwrap_err().mentions(&["node-2 runs v1.32.0, not 1.3"]);
    set_node(&sandbox, "node-2", true, "v1.33.4+k3s1");
    up(node("v1.33.4+k3s1")).unwrap();
    set_node(&sandbox, "node-2", false, "v1.33.4");
    up(node("1.33.4")).unwrap_err().mentions(&["node-2 is NotReady"]);
    call(&sandbox, "PATCH", "/api/v1/nodes/node-1", json!({ "spec": { "unschedulable": true } }));
    up(json!({ "nodes": {} })).unwrap_err().mentions(&["node-1 is cordoned (and 1 more)"]);
    up(json!({ "wait": true, "nodes": { "selector": "pool=none" } }))
        .unwrap_err()
        .mentions(&["matches no node"]);

    let web = json!({ "workloads": [{ "namespace": "default", "selector": "app=web" }] });
    up(merged(&web, &json!({ "wait": true })))
        .unwrap_err()
        .mentions(&["matches no workload in default"]);
    let labels = json!({ "app": "web" });
    let template = json!({ "metadata": { "labels": labels }, "spec": { "containers": [{ "name": "it", "image": "it" }] } });
    let spec = json!({ "selector": { "matchLabels": labels }, "template": template });
    let counts =
        json!({ "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1 });
    let daemons = json!({
        "desiredNumberScheduled": 2, "updatedNumberScheduled": 2, "numberReady": 2, "numberAvailable": 2,
    });
    let set_status = |kind: &str, status: &Json| {
        let path = format!("/apis/apps/v1/namespaces/default/{kind}/web/status");
        call(
            &sandbox,
            "PATCH",
            &path,
            json!({ "status": merged(status, &json!({ "observedGeneration": 1 })) }),
        );
    };
    for (kind, status) in
        [("deployments", &counts), ("statefulsets", &counts), ("daemonsets", &daemons)]
    {
        let workload = json!({ "metadata": { "name": "web", "labels": labels }, "spec": spec });
        call(&sandbox, "POST", &format!("/apis/apps/v1/namespaces/default/{kind}"), workload);
        up(web.clone()).unwrap_err().mentions(&["workloads[0]", "default/web has"]);
        set_status(kind, status);
        up(web.clone()).unwrap();
    }
    set_status("deployments", &json!({ "replicas": 2 }));
    up(web).unwrap_err().mentions(&["Deployment default/web is still rolling out"]);
}
