//! What Check refuses, and what it warns of.

use harness::{Plugin, Sandbox, State, unknown};
use serde_json::json;

use super::plan;

#[test]
fn check_knows_what_the_controller_would_choke_on_or_pass_over() {
    let sandbox = Sandbox::without_kubernetes(&["outscale"]);
    let plugin = Plugin::start(&sandbox);
    let mut resource = plugin.resource("upgrade:Plan", "os");
    let broken = plan(
        &"x".repeat(64),
        json!({
            "version": null, "postCompleteDelay": "1d", "window": { "days": ["Monday"] },
            "drain": { "timeout": 90_000_000_000_u64, "deleteLocalData": true, "deleteEmptydirData": true },
            "nodeSelector": { "matchExpressions": [
                { "key": "a", "operator": "in" }, { "key": "b", "operator": "In" },
            ]},
        }),
    );
    resource.check(&broken).unwrap().accepted().unwrap_err().mentions(&[
        "`metadata.name` must have at most 63",
        "`spec.version` is required unless `spec.channel`",
        "`spec.postCompleteDelay` must be a duration",
        "`spec.window.days[0]` must be a day in lower case",
        "`spec.drain.timeout` counts nanoseconds",
        "`spec.drain.deleteLocalData` cannot be set together",
        "`spec.nodeSelector.matchExpressions[0].operator` must be one of",
        "`spec.nodeSelector.matchExpressions[1]` needs `values`",
    ]);

    let mut sound =
        plan("os", json!({ "concurrency": unknown(), "drain": { "timeout": "1h30m" } }));
    sound["status"] = json!({ "latestHash": "ignored" });
    let inputs = resource.check(&sound).unwrap().accepted().unwrap();
    assert_eq!((inputs.get("status"), plugin.warnings()), (None, vec![]));

    resource.state = Some(State { inputs, ..State::default() });
    let idle = plan(
        "os",
        json!({
            "concurrency": null, "nodeSelector": null, "drain": { "timeout": 90 },
            "upgrade": { "args": ["--again"] },
        }),
    );
    resource.check(&idle).unwrap().accepted().unwrap();
    harness::eventually("four warnings", || (plugin.warnings().len() == 4).then_some(()));
    let warnings = plugin.warnings().join("\n");
    for phrase in
        ["no node is ever upgraded", "selects no node", "nanoseconds", "only for a new `version`"]
    {
        assert!(warnings.contains(phrase), "{warnings}");
    }
}
