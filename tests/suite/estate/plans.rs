//! A Plan's preflight, and what it knows of its nodes afterwards.

use harness::values::merged;
use harness::{Plugin, Sandbox, unknown};
use serde_json::{Value as Json, json};

use super::{TIGHT_BUDGET, add_pod, add_tight_budget, remove_tight_budget, set_node};

fn plan(node: &str, version: &str, more: Json) -> Json {
    let selector = json!({ "matchLabels": { "kubernetes.io/hostname": node } });
    let spec = json!({ "version": version, "concurrency": 1, "nodeSelector": selector, "upgrade": { "image": "it" } });
    merged(&json!({ "metadata": { "name": node }, "spec": spec }), &more)
}

fn enforced() -> Json {
    json!({ "preflight": { "mode": "Enforce" } })
}

/// The warnings of one run that previews these Plans in turn.
fn previewed(sandbox: &Sandbox, plans: &[Json]) -> String {
    let plugin = Plugin::start(sandbox);
    for (at, inputs) in plans.iter().enumerate() {
        plugin.resource("upgrade:Plan", &at.to_string()).preview(inputs).unwrap();
    }
    plugin.warnings().join("\n")
}

#[test]
fn everything_is_a_finding_and_only_enforce_stops_a_plan() {
    let sandbox = Sandbox::start(&["upgrade"]);
    set_node(&sandbox, "node-1", false, "v1.33.4");
    let downgrade = |more| plan("node-1", "v1.29.0+k3s1", more);
    let said = previewed(&sandbox, &[downgrade(json!({}))]);
    assert!(
        said.contains("[downgrade:Node/node-1]") && said.contains("[node-not-ready:Node/node-1]"),
        "{said}"
    );
    assert_eq!(previewed(&sandbox, &[downgrade(json!({ "preflight": { "mode": "Off" } }))]), "");
    let talos = previewed(&sandbox, &[plan("node-1", "v1.7.0", json!({}))]);
    assert!(talos.contains("node-not-ready") && !talos.contains("downgrade"), "{talos}");

    let mut lab = Plugin::start(&sandbox).resource("upgrade:Plan", "lab");
    lab.preview(&downgrade(enforced())).unwrap_err().mentions(&[
        "downgrade",
        "NotReady",
        "preflight.ignore",
    ]);
    let failure = lab.up(&downgrade(enforced())).unwrap_err();
    assert_eq!((failure.partial, sandbox.writes_since(0)), (None, vec![]));
    let ignore = json!({ "preflight": { "mode": "Enforce", "ignore": ["downgrade:Node/node-1", "node-not-ready"] } });
    lab.preview(&downgrade(ignore)).unwrap();

    set_node(&sandbox, "node-1", true, "v1.34.3");
    set_node(&sandbox, "node-2", true, "v1.34.3");
    let [servers, agents] = ["node-1", "node-2"].map(|node| plan(node, "v1.35.3+k3s1", json!({})));
    assert!(
        previewed(&sandbox, std::slice::from_ref(&agents)).contains("[kubelet-ahead:Node/node-2]")
    );
    assert_eq!(previewed(&sandbox, &[servers, agents]), "", "the servers go first in this run");

    add_tight_budget(&sandbox);
    add_pod(&sandbox, "web", "node-3", json!({ "labels": { "app": "web" } }));
    assert_eq!(
        previewed(&sandbox, &[plan("node-2", "v1.34.4", json!({}))]),
        "",
        "that pod is elsewhere"
    );
    let said = previewed(&sandbox, &[plan("node-3", "v1.33.0", json!({}))]);
    assert!(said.contains(TIGHT_BUDGET) && said.contains("[bare-pod:Pod/default/web]"), "{said}");
}

#[test]
fn a_plan_is_checked_again_before_its_write_and_ends_with_its_nodes_ready() {
    let sandbox = Sandbox::start(&["upgrade"]);
    let plugin = Plugin::start(&sandbox);
    let at = |version, more| plan("node-2", version, merged(&enforced(), &more));
    let mut lab = plugin.resource("upgrade:Plan", "lab").created(at("v1.33.4", json!({})));
    assert_eq!(lab.outputs()["nodeVersions"], json!({ "node-2": "v1.33.4" }));

    lab.preview(&at("v1.34.1", json!({}))).unwrap();
    add_tight_budget(&sandbox);
    let mark = sandbox.mark();
    lab.up(&at("v1.34.1", json!({}))).unwrap_err().mentions(&[TIGHT_BUDGET]);
    assert_eq!(sandbox.writes_since(mark), [""; 0]);
    let unsure = at("v1.34.1", json!({ "spec": { "concurrency": unknown() } }));
    lab.preview(&unsure).unwrap_err().mentions(&[TIGHT_BUDGET]);
    let mark = sandbox.mark();
    lab.preview(&at("v1.33.4", json!({ "spec": { "concurrency": 2 } }))).unwrap();
    assert!(
        sandbox.requests_since(mark).iter().all(|it| it.path != "/version"),
        "the version is the same"
    );
    remove_tight_budget(&sandbox);

    set_node(&sandbox, "node-2", false, "v1.33.4");
    let unchecked = at("v1.34.1", json!({ "preflight": null }));
    let mend = || set_node(&sandbox, "node-2", true, "v1.34.1");
    plugin.when_showing("NotReady: node-2", || lab.up(&unchecked), mend).unwrap();
}
