//! What `kubernetes:Manifest` adds to the engine that `tests/suite/kubernetes` tests.

use harness::contract::load;
use harness::{Plugin, Sandbox, Stack};
use serde_json::{Value as Json, json};

use super::{call, command};

const DEFINITION: &str =
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/plans.upgrade.cattle.io";

#[test]
fn one_program_installs_the_plan_definition_and_uses_it() {
    let sandbox = Sandbox::start(&["kubernetes"]);
    call(&sandbox, "DELETE", DEFINITION, Json::Null);
    harness::eventually("the definition to go", || {
        (sandbox.vendor("kubernetes", "GET", DEFINITION, Json::Null).status == 404).then_some(())
    });
    let definition = load("sandbox/src/platforms/kubernetes/plans.yaml").to_string();
    let selector = json!({ "matchLabels": { "kubernetes.io/hostname": "node-2" } });
    let spec = json!({ "version": "v1.33.4", "concurrency": 1, "nodeSelector": selector, "upgrade": { "image": "it" } });
    let resources = json!({
        "controller": { "type": "flotilla:kubernetes:Manifest", "properties": { "manifest": definition } },
        "plan": {
            "type": "flotilla:upgrade:Plan", "properties": { "spec": spec },
            "options": { "dependsOn": ["${controller}"] },
        },
    });
    let stack = Stack::new(&sandbox, json!({ "resources": resources }));
    stack.pulumi(&["up", "--yes"]).succeeds();
    assert_eq!(stack.resources()["plan"]["outputs"]["nodeVersions"]["node-2"], "v1.33.4");
    stack.expect_no_drift();

    command(&sandbox, &["discover", "kubernetes", "apiVersion=v1", "kind=Namespace"])
        .fails_with(&["--type"]);
    let found = command(
        &sandbox,
        &["discover", "kubernetes", "--type=Manifest", "apiVersion=v1", "kind=Namespace"],
    );
    assert!(found.succeeds().contains("v1/Namespace/system-upgrade"));
    stack.destroy().succeeds();
    assert_eq!(sandbox.objects(), []);

    let manifest = json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": "it" }, "data": { "a": "1" } });
    let inputs = json!({ "manifest": manifest.to_string() });
    let mut it =
        Plugin::start(&sandbox).resource("kubernetes:Manifest", "it").created(inputs.clone());
    it.state.as_mut().unwrap().outputs["clusterUid"] = "that-of-another-cluster".into();
    it.refresh().unwrap_err().mentions(&["not the cluster that this Manifest was made on"]);
    it.destroy().unwrap_err().mentions(&["not the cluster"]);
}

#[test]
fn a_plan_that_moves_into_a_manifest_stays() {
    let sandbox = Sandbox::start(&["upgrade"]);
    let spec = json!({ "version": "v1", "upgrade": { "image": "it" } });
    let plan = json!({ "metadata": { "name": "moved" }, "spec": spec, "wait": false });
    let plugin = Plugin::start(&sandbox);
    let mut old = plugin.resource("upgrade:Plan", "old").created(plan);
    plugin.configure(&json!({}));
    let id = "upgrade.cattle.io/v1/Plan/system-upgrade/moved";
    let mark = sandbox.mark();
    plugin.resource("kubernetes:Manifest", "new").import(id).unwrap();
    old.delete().unwrap();
    assert_eq!(sandbox.writes_since(mark), [""; 0]);
}

#[test]
fn renaming_a_namespace_takes_no_volume_along() {
    let sandbox = Sandbox::start(&["upgrade"]);
    let named = |name| json!({ "manifest": format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}") });
    let mut manifest =
        Plugin::start(&sandbox).resource("kubernetes:Manifest", "it").created(named("shop"));
    let spec = json!({ "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "1Gi" } } });
    let claim = json!({ "metadata": { "name": "orders" }, "spec": spec });
    super::call(&sandbox, "POST", "/api/v1/namespaces/shop/persistentvolumeclaims", claim);
    let mark = sandbox.mark();
    manifest.up(&named("store")).unwrap_err().mentions(&["PersistentVolumeClaim `shop/orders`"]);
    let writes = sandbox.requests_since(mark).into_iter().filter(|it| it.is_write());
    assert!(writes.into_iter().all(|it| format!("{:?}", it.query).contains("dryRun")));
}
