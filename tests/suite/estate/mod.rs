//! Upgrading an estate: readiness, preflight, gates, the inventory, and the story that joins them.

mod demo;
mod gates;
mod inventory;
mod manifests;
mod plans;
mod prometheus;
mod readiness;
mod removals;

use harness::values::{items, merged};
use harness::{Finished, Sandbox};
use serde_json::{Value as Json, json};

const BUDGETS: &str = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";

/// Calls the API server behind the provider's back.
#[track_caller]
fn call(sandbox: &Sandbox, method: &str, path: &str, body: Json) -> Json {
    sandbox.vendor("kubernetes", method, path, body).ok()
}

/// A budget that lets no pod go.
pub fn add_tight_budget(sandbox: &Sandbox) {
    let spec = json!({ "maxUnavailable": 0, "selector": { "matchLabels": { "app": "web" } } });
    call(sandbox, "POST", BUDGETS, json!({ "metadata": { "name": "web" }, "spec": spec }));
}

pub fn remove_tight_budget(sandbox: &Sandbox) {
    call(sandbox, "DELETE", &format!("{BUDGETS}/web"), Json::Null);
}

pub const TIGHT_BUDGET: &str = "disruption-budget:PodDisruptionBudget/default/web";

fn set_node(sandbox: &Sandbox, name: &str, is_ready: bool, version: &str) {
    let ready = json!({ "type": "Ready", "status": if is_ready { "True" } else { "False" } });
    let status = json!({ "conditions": [ready], "nodeInfo": { "kubeletVersion": version } });
    call(sandbox, "PATCH", &format!("/api/v1/nodes/{name}/status"), json!({ "status": status }));
}

fn add_pod(sandbox: &Sandbox, name: &str, node: &str, metadata: Json) {
    let spec = json!({ "nodeName": node, "containers": [{ "name": "it", "image": "it" }] });
    let pod = json!({ "metadata": merged(&json!({ "name": name }), &metadata), "spec": spec });
    call(sandbox, "POST", "/api/v1/namespaces/default/pods", pod);
}

fn command(sandbox: &Sandbox, arguments: &[&str]) -> Finished {
    Finished::of(sandbox.plugin_command().args(arguments))
}

/// The exit code of `readiness`, and its report on the one cluster.
fn readiness(sandbox: &Sandbox, target: &str) -> (i32, Json) {
    let finished = command(sandbox, &["readiness", "--target", target, "--format", "json"]);
    let mut report: Json = serde_json::from_str(&finished.stdout).expect(&finished.stderr);
    (finished.status.code().unwrap(), report["clusters"][0].take())
}

/// The keys of a report's findings of this severity.
fn keys<'a>(report: &'a Json, severity: &str) -> Vec<&'a str> {
    let chosen = items(&report["findings"]).filter(|it| it["severity"] == severity);
    chosen.map(|it| it["key"].as_str().unwrap()).collect()
}
