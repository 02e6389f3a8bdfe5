//! A cluster's Kubernetes version.

use harness::values::{is_secret, merged};
use harness::{eventually, reveal};
use serde_json::{Value as Json, json};

use super::cluster::Managed;

fn versions(it: &Managed) -> [Json; 2] {
    ["runningVersion", "nextVersion"].map(|name| it.cluster.outputs()[name].clone())
}

#[test]
fn the_version_is_a_minimum() {
    let mut it = Managed::new(json!({ "kubernetesVersion": "1.32" }));
    assert_eq!(versions(&it), ["1.33", "1.34"]);
    it.refuses(
        json!({ "kubernetesVersion": "1.35" }),
        &["skip a minor version", "Qovery offers 1.34"],
    );
    it.refuses(
        json!({ "kubernetesVersion": "1.34", "state": "STOPPED" }),
        &["only a deployed one"],
    );
    assert_eq!(
        it.edit(json!({ "kubernetesVersion": "1.34" })),
        [format!("POST /cluster/{}/upgrade", it.cluster.id())]
    );

    it.account
        .sandbox
        .vendor("qovery", "POST", &format!("/cluster/{}/upgrade", it.cluster.id()), Json::Null)
        .ok();
    eventually("Qovery's own upgrade", || (it.live()["version"] == "1.35").then_some(()));
    it.cluster.assert_settled(&it.inputs);
    assert_eq!(versions(&it), [json!("1.35"), Json::Null]);
    assert_eq!(it.edit(json!({ "kubernetesVersion": "1.35" })), [""; 0]);
    it.refuses(json!({ "kubernetesVersion": "1.36" }), &["1.36 is not on offer"]);

    let access = it
        .account
        .plugin
        .invoke("qovery:getClusterKubeconfig", json!({ "clusterId": it.cluster.id() }))
        .unwrap();
    assert!(is_secret(&access["kubeconfig"]));
    assert!(reveal(&access)["kubeconfig"].as_str().unwrap().contains("current-context"));
}

#[test]
fn a_stepwise_upgrade_carries_on_and_a_lost_answer_takes_no_step_too_many() {
    for (target, steps) in [("1.34", 1), ("1.35", 2)] {
        let mut it = Managed::new(json!({}));
        let inputs = merged(&it.inputs, &json!({ "kubernetesVersion": target, "stepwise": true }));
        it.cluster.preview(&inputs).unwrap();
        let shows_path =
            it.account.plugin.logs().iter().any(|log| log.message.contains("1.33 → 1.34 → 1.35"));
        assert_eq!(shows_path, steps == 2);

        let mark = it.account.sandbox.mark();
        it.account.sandbox.fault(json!({ "path": "/upgrade$", "effect": "dropAfter" }));
        assert!(it.cluster.up(&inputs).unwrap_err().partial.is_some());
        it.cluster.up(&inputs).unwrap();
        let writes = it.account.sandbox.writes_since(mark);
        assert_eq!(writes.iter().filter(|write| write.ends_with("/upgrade")).count(), steps);
        assert_eq!(it.live()["version"], target);
    }
}
