//! Holds `Plan` against the controller's own CRD.

use harness::contract::load;
use harness::values::merged;
use harness::{Step, eventually, schema, specs};
use serde_json::{Value as Json, json};

use super::{Cluster, DEFINITION, PLANS};

/// Every property below `node` with its type, from a CRD or from a Pulumi schema.
fn fields(node: &Json, path: &str) -> Vec<String> {
    if let Some(token) = node["$ref"].as_str() {
        return fields(&schema()["types"][token.trim_start_matches("#/types/")], path);
    }
    let properties = node["properties"].as_object().into_iter().flatten();
    let children = properties.map(|(name, child)| (name.as_str(), child));
    let items =
        ["items", "additionalProperties"].into_iter().filter_map(|key| Some((key, node.get(key)?)));
    let below =
        children.chain(items).flat_map(|(name, child)| fields(child, &format!("{path}.{name}")));
    let mut all: Vec<_> = below.chain([format!("{path}: {}", node["type"])]).collect();
    all.sort();
    all
}

/// A value that sets every property of a CRD's schema.
fn sample(node: &Json) -> Json {
    match node["type"].as_str() {
        Some("object") => match node["properties"].as_object() {
            Some(properties) => {
                properties.iter().map(|(name, each)| (name, sample(each))).collect()
            }
            None => json!({ "key": "value" }),
        },
        Some("array") => json!([sample(&node["items"])]),
        Some("string") => node["enum"].get(0).cloned().unwrap_or("text".into()),
        Some("boolean") => true.into(),
        _ => 1.into(),
    }
}

fn schema_of(definition: &Json) -> &Json {
    &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn the_provider_and_the_sandbox_declare_exactly_the_crds_fields() {
    let specs = specs();
    let real = load(specs.join("upgrade/plans.upgrade.cattle.io.yaml"));
    let sandboxed = load("sandbox/src/platforms/kubernetes/plans.yaml");
    for part in ["spec", "status"] {
        let expected = fields(&schema_of(&real)[part], part);
        assert_eq!(
            fields(&schema()["resources"]["flotilla:upgrade:Plan"]["properties"][part], part),
            expected
        );
        assert_eq!(fields(&schema_of(&sandboxed)[part], part), expected);
    }
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn a_plan_with_every_field_round_trips_through_the_real_crd() {
    let specs = specs();
    let real = load(specs.join("upgrade/plans.upgrade.cattle.io.yaml"));
    let cluster = Cluster::with_stand_ins();
    cluster.script(json!({ "absent": true }));
    cluster.call("PATCH", DEFINITION, json!({ "spec": real["spec"] }));
    // Only the real CRD limits a divisor to quantities.
    let env = json!({ "name": "A", "valueFrom": { "resourceFieldRef": { "resource": "a", "divisor": "x" } } });
    let probe = json!({
        "apiVersion": "upgrade.cattle.io/v1", "kind": "Plan", "metadata": { "name": "probe" },
        "spec": { "upgrade": { "image": "a", "envs": [env] } },
    });
    let try_probe = || {
        cluster.sandbox.vendor("kubernetes", "POST", &format!("{PLANS}?dryRun=All"), probe.clone())
    };
    eventually("the real CRD", || (try_probe().status == 422).then_some(()));

    let selector =
        json!({ "matchExpressions": [{ "key": "a", "operator": "In", "values": ["b"] }] });
    let mut spec = merged(
        &sample(&schema_of(&real)["spec"]),
        &json!({
            "nodeSelector": selector, "postCompleteDelay": "90s",
            "tolerations": [{ "key": "a", "operator": "Equal", "value": "b", "effect": "NoExecute", "tolerationSeconds": 1 }],
            "drain": { "podSelector": selector, "deleteLocalData": null },
        }),
    );
    for container in ["prepare", "upgrade"] {
        let variables = spec[container]["envs"].as_array_mut().unwrap();
        let value = variables[0].as_object_mut().unwrap().remove("value");
        variables.push(json!({ "name": "plain", "value": value }));
    }
    let owner = json!({ "apiVersion": "v1", "kind": "ConfigMap", "name": "a", "uid": "1", "controller": true });
    let metadata =
        json!({ "name": "whole", "finalizers": ["example.com/keep"], "ownerReferences": [owner] });
    let mut whole =
        cluster.plan("whole").created(json!({ "metadata": metadata, "spec": spec, "wait": false }));
    assert_eq!(cluster.live("whole")["spec"], spec);
    assert!(!whole.refresh().unwrap().unwrap().changes());
    let mut imported = cluster.plan("imported");
    imported.import("system-upgrade/whole").unwrap();
    assert_eq!(imported.outputs()["spec"], spec);

    let mut spec = json!({ "version": "v2", "drain": {}, "secrets": [{ "name": "a" }], "upgrade": { "image": "b" } });
    let bare = json!({ "metadata": { "name": "whole" }, "spec": spec, "wait": false });
    assert_eq!(whole.up(&bare), Ok(Step::Update));
    spec["secrets"][0]["path"] = "".into();
    assert_eq!(cluster.live("whole")["spec"], spec);
    whole.destroy().unwrap();
}
