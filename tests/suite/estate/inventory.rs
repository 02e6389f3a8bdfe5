//! The command `inventory`.

use harness::values::items;
use harness::{Finished, Sandbox, Stack};
use serde_json::{Value as Json, json};

use super::command;

#[test]
fn every_platforms_clusters_are_listed_with_their_versions() {
    let sandbox = Sandbox::start(&["qovery", "outscale", "azure", "gke", "upgrade"]);
    let stack = Stack::example(&sandbox, "upgrade-waves-yaml");
    stack
        .pulumi(&["config", "set", "organizationId", sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG")])
        .succeeds();
    let canary = format!("{}/health/canary", sandbox.var("FLOTILLA_SANDBOX_URL"));
    stack.pulumi(&["config", "set", "canaryUrl", &canary]).succeeds();
    stack.up().succeeds();

    let mark = sandbox.mark();
    let listed = command(&sandbox, &["inventory", "--format", "json"]).json();
    let row = |it: &Json| {
        json!([it["platform"], it["version"], it["oldestNode"], it["nextVersion"], it["endOfLife"]])
    };
    let (lab, aks) = ("v1.33.4-k3s1", json!(["azure", "1.33.4", "1.33.4", "1.34.12", null]));
    let expected = json!([
        aks,
        aks,
        ["gke", "1.33.10-gke.200", "1.33.10-gke.200", "1.34.6-gke.200", "2027-03"],
        ["kubernetes", listed["clusters"][3]["version"], lab, null, null],
        ["outscale", "1.33", lab, "1.34", null],
        ["qovery", "1.33", lab, "1.34", null],
    ]);
    assert_eq!(items(&listed["clusters"]).map(row).collect::<Json>(), expected);
    assert!(listed["clusters"][3]["version"].as_str().unwrap().starts_with("v1.34"));
    assert_eq!(sandbox.writes_since(mark), [""; 0]);

    let table =
        command(&sandbox, &["inventory", "azure", "gke", "--format", "markdown"]).succeeds();
    assert!(table.contains("| azure | europe | 1.33.4 |") && !table.contains("qovery"), "{table}");
    command(&sandbox, &["inventory", "aws"]).fails_with(&["The modules are"]);
    let without_token = |modules: &[&str]| {
        Finished::of(
            sandbox.plugin_command().env_remove("QOVERY_API_TOKEN").arg("inventory").args(modules),
        )
    };
    assert!(without_token(&[]).succeeds().contains("skipping qovery"));
    without_token(&["qovery", "gke"]).fails_with(&[
        "listing qovery",
        "incomplete",
        "1.33.10-gke.200",
    ]);
}
