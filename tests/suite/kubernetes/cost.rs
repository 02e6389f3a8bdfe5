//! What a large manifest costs.

use serde_json::{Value as Json, json};

use super::cluster::*;

/// The plugin's CPU time so far, which unlike the wall clock's does not depend on the machine's load.
fn cpu_ticks(cluster: &Cluster) -> u64 {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", cluster.plugin.process().id()));
    let stat = stat.unwrap();
    let after_name = stat.rsplit_once(')').unwrap().1.split_whitespace();
    after_name.skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
}

#[test]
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
