//! A Gate's queries, on a real Prometheus that scrapes itself.

use std::net::TcpListener;

use harness::values::merged;
use harness::{Plugin, Running, Sandbox, root};
use serde_json::{Value as Json, json};

#[test]
fn every_result_must_be_within_bounds_and_no_data_is_a_failure() {
    let sandbox = Sandbox::start(&["azure"]);
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let job = json!({ "job_name": "self", "scrape_interval": "1s", "static_configs": [{ "targets": [address] }] });
    let config = sandbox.save("prometheus.json", json!({ "scrape_configs": [job] }).to_string());
    let mut prometheus = sandbox.command(root().join(".tools/prometheus/bin/prometheus"));
    prometheus.current_dir(sandbox.home()).args([
        "--config.file",
        &config,
        "--web.listen-address",
        &address,
    ]);
    let _prometheus = Running::spawn(&mut prometheus);

    let mut gate = Plugin::start(&sandbox).resource("upgrade:Gate", "gate");
    let mut version = 0;
    let mut up = |waits: bool, check: Json| {
        version += 1;
        let check = merged(&json!({ "url": format!("http://{address}/") }), &check);
        gate.up(&json!({ "version": version.to_string(), "wait": waits, "prometheus": [check] }))
    };
    up(true, json!({ "query": "up{job=\"self\"} + 0", "min": 1, "max": 1 })).unwrap();
    for query in ["scalar(up)", "up[1m]"] {
        up(false, json!({ "query": query, "min": 0, "max": 1 })).unwrap();
    }
    for (check, said) in [
        (json!({ "query": "up", "min": 2 }), "job=\"self\"} is 1, below 2"),
        (json!({ "query": "sum(up)", "max": 0.5 }), "the result is 1, above 0.5"),
        (json!({ "query": "vector(1) or up * 9", "max": 5 }), "is 9, above 5"),
        (json!({ "query": "no_such_metric", "max": 1 }), "gives no data"),
        (json!({ "query": "vector(0) / 0", "max": 1 }), "is not a number"),
        (json!({ "query": "up", "min": 2, "max": 1 }), "must be at least `min`"),
    ] {
        up(false, check).unwrap_err().mentions(&["prometheus[0]", said]);
    }
    up(true, json!({ "query": "up{" })).unwrap_err().mentions(&["refuses the query"]);
}
