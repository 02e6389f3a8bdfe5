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

#[test]
fn check_refuses_what_no_job_can_hold_unless_the_plan_has_it_already() {
    let sandbox = Sandbox::without_kubernetes(&["outscale"]);
    let mut resource = Plugin::start(&sandbox).resource("upgrade:Plan", "os");
    let volume =
        |name, destination| json!({ "name": name, "source": "/a", "destination": destination });
    let spec = json!({
        "version": "release/1.2", "serviceAccountName": "Upgrader", "priorityClassName": "a b",
        "window": { "startTime": "01:00", "endTime": "02:00" },
        "nodeSelector": { "matchLabels": { "k3s": "v1+k3s1" } },
        "postCompleteLabels": { "a b": "$(LATEST_VERSION)" },
        "secrets": [{ "name": "my.secret" }, { "name": "twice" }, { "name": "twice" }],
        "tolerations": [
            { "key": "a", "operator": "exists" }, { "key": "a", "effect": "noschedule" },
            { "operator": "Exists", "value": "b" }, { "effect": "NoSchedule" },
            { "key": "a", "tolerationSeconds": 1 },
        ],
        "upgrade": {
            "volumes": [volume("Etc", "/etc"), volume("host-root", "/host")],
            "envs": [{ "name": "A=1" }],
        },
        "prepare": { "image": "a ", "volumes": [volume("own", "/own")] },
    });
    let mut broken = plan("os", spec);
    resource.check(&broken).unwrap().accepted().unwrap_err().mentions(&[
        "`spec.version` becomes a label",
        "`spec.serviceAccountName` must be lower-case",
        "`spec.priorityClassName` must be lower-case",
        "`spec.window` needs `days`",
        "`spec.nodeSelector.matchLabels` has a value that no label",
        "`spec.postCompleteLabels` has a key that no label",
        "`spec.secrets[0].name` also names a volume",
        "`spec.secrets[2].name` is mounted already",
        "`spec.tolerations[0]` must have the operator",
        "`spec.tolerations[1]` must have the effect",
        "`spec.tolerations[2]` takes no `value`",
        "`spec.tolerations[3]` needs a `key`",
        "`spec.tolerations[4]` can have `tolerationSeconds` only",
        "`spec.upgrade.volumes[0].name` must be",
        "`spec.upgrade.volumes[1].name` is the name of another",
        "`spec.upgrade.volumes[1].destination` is where another",
        "`spec.upgrade.envs[0].name` cannot be",
        "`spec.prepare.image` cannot hold white space",
        "`spec.prepare.volumes[0].name` must also be in",
    ]);

    resource.state = Some(State { inputs: broken.clone(), ..State::default() });
    resource.check(&broken).unwrap().accepted().unwrap();
    broken["spec"]["version"] = "release/1.3".into();
    resource.check(&broken).unwrap().accepted().unwrap_err().mentions(&["`spec.version`"]);
}

#[test]
fn an_empty_setting_does_not_choose_the_current_cluster() {
    let sandbox = Sandbox::without_kubernetes(&["outscale"]);
    let plugin = Plugin::start(&sandbox);
    for setting in ["kubeconfig", "context"] {
        let checked = plugin.check_config(&json!({ "kubernetes": { setting: "" } }));
        checked.accepted().unwrap_err().mentions(&[setting, "empty"]);
    }
}
