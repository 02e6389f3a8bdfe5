//! The command `readiness` and the function `getReadiness`, on the pinned API server.

use std::time::{Duration, Instant};

use harness::values::items;
use harness::{Plugin, Sandbox};
use serde_json::{Value as Json, json};

use super::{TIGHT_BUDGET, add_pod, add_tight_budget, call, command, keys, readiness, set_node};

const WEBHOOKS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";

fn add_webhook(sandbox: &Sandbox, name: &str, failure_policy: &str) {
    let rule = json!({
        "apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["widgets"],
    });
    let webhook = json!({
        "name": "widgets.example.com", "rules": [rule], "failurePolicy": failure_policy,
        "clientConfig": { "service": { "namespace": "default", "name": name } },
        "sideEffects": "None", "admissionReviewVersions": ["v1"],
    });
    call(sandbox, "POST", WEBHOOKS, json!({ "metadata": { "name": name }, "webhooks": [webhook] }));
}

fn add_endpoint(sandbox: &Sandbox, service: &str, is_ready: bool) {
    let slice = json!({
        "metadata": { "name": service, "labels": { "kubernetes.io/service-name": service } },
        "addressType": "IPv4",
        "endpoints": [{ "addresses": ["10.1.0.1"], "conditions": { "ready": is_ready } }],
    });
    call(sandbox, "POST", "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices", slice);
}

#[test]
fn each_kind_of_trouble_is_found_and_nothing_is_written() {
    let sandbox = Sandbox::start(&["upgrade"]);
    let (code, report) = readiness(&sandbox, "1.35");
    assert_eq!((code, &report["findings"], &report["ready"]), (0, &json!([]), &json!(true)));

    let (code, report) = readiness(&sandbox, "1.36");
    assert_eq!(code, 1);
    let blockers = keys(&report, "blocker");
    assert_eq!(
        (blockers[0], blockers[5]),
        ("kubelet-behind:Node/node-1", "skipped-minor:ControlPlane")
    );
    let (_, report) = readiness(&sandbox, "1.31");
    assert_eq!(
        keys(&report, "blocker")[..2],
        ["downgrade:ControlPlane", "kubelet-ahead:Node/node-1"]
    );

    add_tight_budget(&sandbox);
    set_node(&sandbox, "node-2", false, "v1.32.0");
    call(&sandbox, "PATCH", "/api/v1/nodes/node-3", json!({ "spec": { "unschedulable": true } }));
    add_pod(&sandbox, "debug", "node-4", json!({}));
    let owner = json!({ "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "1", "controller": true });
    add_pod(&sandbox, "owned", "node-4", json!({ "ownerReferences": [owner] }));
    add_pod(
        &sandbox,
        "static",
        "node-4",
        json!({ "annotations": { "kubernetes.io/config.mirror": "1" } }),
    );
    for (name, policy) in [("down", "Fail"), ("lenient", "Ignore"), ("up", "Fail")] {
        add_webhook(&sandbox, name, policy);
        add_endpoint(&sandbox, name, name == "up");
    }
    let api = json!({
        "group": "metrics.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1,
        "service": { "namespace": "default", "name": "metrics" }, "insecureSkipTLSVerify": true,
    });
    let api = json!({ "metadata": { "name": "v1.metrics.example.com" }, "spec": api });
    call(&sandbox, "POST", "/apis/apiregistration.k8s.io/v1/apiservices", api);

    let (code, report) = readiness(&sandbox, "1.35");
    let blockers = [
        "aggregated-api:APIService/v1.metrics.example.com",
        TIGHT_BUDGET,
        "node-not-ready:Node/node-2",
        "webhook:ValidatingWebhookConfiguration/down",
    ];
    assert_eq!((code, keys(&report, "blocker")), (1, blockers.into()));
    assert_eq!(
        keys(&report, "warning"),
        ["bare-pod:Pod/default/debug", "node-cordoned:Node/node-3"]
    );

    let found = Plugin::start(&sandbox)
        .invoke("upgrade:getReadiness", json!({ "target": "1.35" }))
        .unwrap();
    assert_eq!((keys(&found, "blocker"), &found["ready"]), (blockers.into(), &json!(false)));
    command(&sandbox, &["readiness", "--target", "v1.35.3"]).fails_with(&[
        "is not ready for 1.35.3",
        "SEVERITY",
        TIGHT_BUDGET,
    ]);
    command(&sandbox, &["readiness", "--target", "1.35", "--format", "markdown"])
        .fails_with(&["### admin@sandbox", "| blocker | Node node-2 |"]);
    assert_eq!(sandbox.writes_since(0), [""; 0]);
}

#[test]
fn what_cannot_be_read_is_unchecked_and_never_fine() {
    let sandbox = Sandbox::start(&["upgrade"]);
    sandbox.fault(
        json!({ "path": "secrets$|^/metrics", "times": 0, "effect": "failBefore", "status": 403 }),
    );
    let (code, report) = readiness(&sandbox, "1.35");
    let subjects: Vec<_> = items(&report["unchecked"]).map(|it| &it["subject"]).collect();
    assert_eq!((code, &report["ready"]), (2, &json!(false)));
    assert_eq!(subjects, ["Helm releases", "calls to deprecated APIs"]);
    sandbox.clear_faults();
    assert!(
        readiness(&sandbox, "1.99").1["unchecked"].to_string().contains("knows Kubernetes up to")
    );

    let gone = json!({
        "clusters": [{ "name": "gone", "cluster": { "server": Sandbox::without_kubernetes(&["gke"]).var("QOVERY_API_URL") } }],
        "contexts": [{ "name": "gone", "context": { "cluster": "gone" } }],
    });
    let both =
        format!("{}:{}", sandbox.var("KUBECONFIG"), sandbox.save("gone.json", gone.to_string()));
    let run = |arguments: &[&str]| {
        let mut command = sandbox.plugin_command();
        command.env("KUBECONFIG", &both).args(["readiness", "--target"]).args(arguments);
        let finished = harness::Finished::of(&mut command);
        (finished.status.code().unwrap(), finished.text())
    };
    let (code, said) = run(&["1.35", "--all-contexts"]);
    assert_eq!(code, 2, "{said}");
    assert!(
        said.contains("is ready for 1.35") && said.contains("gone could not be wholly checked"),
        "{said}"
    );
    assert_eq!(run(&["1.35", "--context", "admin@sandbox"]).0, 0);
    assert_eq!(
        [
            run(&["1.35", "--context", "other"]).0,
            run(&["1.35", "--context", ""]).0,
            run(&["soon"]).0
        ],
        [2; 3]
    );

    sandbox.fault(json!({ "times": 0, "effect": "hangBefore" }));
    let start = Instant::now();
    assert_eq!(readiness(&sandbox, "1.35").0, 2);
    assert!(start.elapsed() < Duration::from_secs(30));
}

#[test]
fn a_budget_is_judged_by_its_status() {
    let sandbox = Sandbox::start(&["upgrade"]);
    add_tight_budget(&sandbox);
    let with_status = |status: Json| {
        let status = harness::values::merged(&json!({ "observedGeneration": 1 }), &status);
        call(
            &sandbox,
            "PATCH",
            &format!("{}/web/status", super::BUDGETS),
            json!({ "status": status }),
        );
        readiness(&sandbox, "1.35").0
    };
    assert_eq!(with_status(json!({ "expectedPods": 0 })), 0, "it guards no pod");
    assert_eq!(with_status(json!({ "expectedPods": 2, "currentHealthy": 2 })), 1);
    assert_eq!(with_status(json!({ "disruptionsAllowed": 1 })), 0);
}

#[test]
fn a_budget_that_no_eviction_could_pass_is_a_blocker() {
    let sandbox = Sandbox::start(&["upgrade"]);
    let owner = json!({ "apiVersion": "v1", "kind": "ConfigMap", "name": "it", "uid": "1", "controller": true });
    add_pod(
        &sandbox,
        "web",
        "node-1",
        json!({ "labels": { "app": "web" }, "ownerReferences": [owner] }),
    );
    let add = |name: &str, selector: Json, status: Json| {
        let spec = json!({ "maxUnavailable": 1, "selector": selector });
        call(
            &sandbox,
            "POST",
            super::BUDGETS,
            json!({ "metadata": { "name": name }, "spec": spec }),
        );
        let path = format!("{}/{name}/status", super::BUDGETS);
        call(&sandbox, "PATCH", &path, json!({ "status": status }));
    };
    let roomy = json!({ "observedGeneration": 1, "disruptionsAllowed": 1, "expectedPods": 2 });
    add("a", json!({ "matchLabels": { "app": "web" } }), roomy.clone());
    let of_app = |operator| json!({ "matchExpressions": [{ "key": "app", "operator": operator, "values": ["web"] }] });
    add("b", of_app("NotIn"), roomy.clone());
    assert_eq!(readiness(&sandbox, "1.35").0, 0);

    add("c", of_app("In"), roomy);
    add("d", of_app("NotIn"), json!({ "observedGeneration": 1, "currentHealthy": 1 }));
    let failed = json!({
        "type": "DisruptionAllowed", "status": "False", "reason": "SyncFailed", "message": "no scale",
        "lastTransitionTime": "2026-01-01T00:00:00Z",
    });
    add("e", of_app("NotIn"), json!({ "conditions": [failed] }));
    let expected = [
        "disruption-budget:PodDisruptionBudget/default/d",
        "disruption-budget:PodDisruptionBudget/default/e",
        "overlapping-budgets:PodDisruptionBudget/default/a",
    ];
    assert_eq!(keys(&readiness(&sandbox, "1.35").1, "blocker"), expected);
}
