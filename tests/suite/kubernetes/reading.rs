//! What Check makes of manifests, and what a large one costs.

use harness::values::unknown;
use serde_json::{Value as Json, json};

use super::cluster::*;

#[test]
fn check_says_what_is_wrong_and_where() {
    let cluster = Cluster::new();
    let (one, two) = (config_map("one", json!({})), config_map("two", json!({})));
    let waiting =
        |wait_for| cluster.inputs_with(joined(&[&one, &two]), json!({ "waitFor": wait_for }));
    let cases = [
        (cluster.inputs("# Only a comment.\n"), "holds no object"),
        (cluster.inputs("./pool.yaml"), "not a path"),
        (
            cluster.inputs("apiVersion: v1\nkind: Pod\nmetadata: {generateName: a}"),
            "no `metadata.name`",
        ),
        (
            cluster.inputs("\napiVersion: v1\nkind: Pod\nmetadata: {name: no}"),
            "line 2: `metadata.name` must be text",
        ),
        (cluster.inputs(joined(&[&one, &one])), "line 8: line 2 has the same object"),
        (
            cluster.inputs_with(&one, json!({ "recreate": true, "skipDelete": true })),
            "`skipDelete` forbids",
        ),
        (waiting(json!({ "fields": { "a": "b" } })), "is required with several objects"),
        (waiting(json!({ "fields": {}, "target": "ConfigMap/three" })), "must name an object"),
        (
            waiting(json!({ "fields": { "a[": "b" }, "target": "ConfigMap/one" })),
            "bad JSONPath `a[`",
        ),
        (
            waiting(json!({ "fields": { "a": "b)|(c" }, "target": "ConfigMap/one" })),
            "bad regular expression",
        ),
    ];
    for (inputs, reason) in cases {
        cluster.resource().check(&inputs).unwrap().accepted().unwrap_err().mentions(&[reason]);
    }
    let pending = json!({ "manifest": unknown(), "waitFor": { "fields": {}, "target": "A/b" } });
    cluster.resource().check(&cluster.inputs_with("", pending)).unwrap().accepted().unwrap();
}

#[test]
fn an_exported_list_applies_again() {
    let cluster = Cluster::new();
    let manifest =
        joined(&[&config_map("exported", json!({ "a": "1" })), &deployment("exported", "web")]);
    let mut original = cluster.resource().created(cluster.inputs(&manifest));
    let exported =
        cluster.kubectl_with(&["get", "--output=yaml", "--show-managed-fields"], &manifest);
    original.destroy().unwrap();

    let mut copy = cluster.resource().created(cluster.inputs(exported));
    assert!(!copy.refresh().unwrap().unwrap().changes());
    assert_eq!(cluster.get(&config_map_path("exported"))["data"]["a"], "1");
}

/// The plugin's CPU time so far, which unlike the wall clock's does not depend on the machine's load.
#[cfg(target_os = "linux")]
fn cpu_ticks(cluster: &Cluster) -> u64 {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", cluster.plugin.process().id()));
    let stat = stat.unwrap();
    let after_name = stat.rsplit_once(')').unwrap().1.split_whitespace();
    after_name.skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
}

#[test]
#[cfg(target_os = "linux")]
fn cost_grows_linearly_from_100_kb_to_1_mb() {
    let cluster = Cluster::new();
    let cost = |count: usize| {
        let documents = (0..count).map(|at| {
            let data =
                (0..100).map(|key| (format!("key-{key:03}"), format!("{count}-{at}-{key:084}")));
            config_map(&format!("large-{count}-{at}"), data.collect::<Json>())
        });
        // The Secret makes every line of the manifest something to mask in messages.
        let secret = object("v1", "Secret", &format!("large-{count}"), json!({}));
        let documents: Vec<_> = documents.chain([secret]).collect();
        let manifest = joined(&documents.iter().collect::<Vec<_>>());
        assert!(manifest.len() >= count * 10_000);

        let (ticks, mark) = (cpu_ticks(&cluster), cluster.sandbox.mark());
        let mut resource = cluster.resource().created(cluster.inputs(manifest));
        resource.destroy().unwrap();
        (cpu_ticks(&cluster) - ticks, cluster.sandbox.mark() - mark)
    };
    let ((small_ticks, small_requests), (ticks, requests)) = (cost(10), cost(100));
    println!("100 KB: {small_ticks} ticks, {small_requests} requests; 1 MB: {ticks}, {requests}");
    assert!(requests <= 10 * small_requests, "{small_requests} requests, then {requests}");
    assert!(ticks <= 15 * small_ticks, "{small_ticks} ticks, then {ticks}");
}
