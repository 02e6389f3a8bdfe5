//! Manifests that meet kube-controller-manager, and the API server's defaults.

use harness::values::merged;
use harness::{Step, eventually};
use serde_json::{Value as Json, json};

use super::cluster::*;
use super::safeguards::assert_refused;

impl Cluster {
    fn recreating(&self, manifest: impl ToString) -> Json {
        self.inputs_with(manifest, json!({ "recreate": true }))
    }
}

#[test]
fn recreate_knows_an_immutable_field_whatever_the_server_calls_it() {
    let cluster = Cluster::with_real_controllers();
    let class = json!({ "provisioner": "example.test/disk", "parameters": { "type": "slow" } });
    let ports = json!([{ "port": 80, "nodePort": 30080 }]);
    let service =
        json!({ "spec": { "type": "NodePort", "clusterIP": "10.96.0.80", "ports": ports } });
    let cases = [
        (
            object("storage.k8s.io/v1", "StorageClass", "tuned", class),
            json!({ "parameters": { "type": "fast" } }),
        ),
        (
            object("scheduling.k8s.io/v1", "PriorityClass", "ranked", json!({ "value": 1 })),
            json!({ "value": 2 }),
        ),
        (
            object("v1", "Service", "moved", service),
            json!({ "spec": { "clusterIP": "10.96.0.81" } }),
        ),
    ];
    for (before, patch) in cases {
        let after = merged(&before, &patch);
        let mut resource = cluster.resource().created(cluster.inputs(&before));
        assert_refused(&cluster, &resource, &cluster.inputs(&after), &["recreate: true"]);

        let uid = resource.outputs()["objects"][0]["uid"].take();
        resource.preview(&cluster.recreating(&after)).unwrap();
        resource.up(&cluster.recreating(&after)).unwrap();
        assert_ne!(resource.outputs()["objects"][0]["uid"], uid);
        resource.assert_settled(&cluster.recreating(&after));
        resource.destroy().unwrap();
    }
}

#[test]
fn recreate_keeps_an_object_whose_successor_is_invalid_or_only_clashes() {
    let cluster = Cluster::with_real_controllers();
    let class =
        object("storage.k8s.io/v1", "StorageClass", "kept", json!({ "provisioner": "a.test/a" }));
    let resource = cluster.resource().created(cluster.recreating(&class));
    let invalid = merged(&class, &json!({ "provisioner": "not a name" }));
    assert_refused(&cluster, &resource, &cluster.recreating(invalid), &["`provisioner`"]);

    let service =
        |ports| object("v1", "Service", "clashing", json!({ "spec": { "ports": ports } }));
    let (web, admin) =
        (json!({ "name": "web", "port": 80 }), json!({ "name": "admin", "port": 81 }));
    let resource = cluster.resource().created(cluster.recreating(service(json!([web]))));
    let theirs = json!({ "spec": { "ports": [{ "name": "admin", "port": 82 }] } }).to_string();
    cluster.sandbox.kubectl(&["patch", "service", "clashing", "-p", &theirs]).succeeds();
    assert_refused(
        &cluster,
        &resource,
        &cluster.recreating(service(json!([web, admin]))),
        &["Duplicate value"],
    );
}

#[test]
fn recreate_counts_the_quota_that_the_old_object_frees() {
    let cluster = Cluster::new();
    let within = json!({ "metadata": { "namespace": "rationed" } });
    let inputs = |cpu: &str, directory: &str| {
        let resources = json!({ "requests": { "cpu": cpu } });
        let container =
            json!({ "name": "a", "image": "a", "workingDir": directory, "resources": resources });
        let pod = object(
            "v1",
            "Pod",
            "a",
            merged(&within, &json!({ "spec": { "containers": [container] } })),
        );
        cluster.recreating(joined(&[&object("v1", "Namespace", "rationed", json!({})), &pod]))
    };
    let resource = cluster.resource().created(inputs("1", "/a"));
    let full = json!({ "requests.cpu": "1" });
    let quota = merged(&within, &json!({ "spec": { "hard": full } }));
    cluster.kubectl_with(&["create"], object("v1", "ResourceQuota", "cpu", quota));
    let status = json!({ "status": { "hard": full, "used": full } });
    cluster.edit("controller", "/api/v1/namespaces/rationed/resourcequotas/cpu/status", status);
    eventually("the quota to count", || resource.preview(&inputs("2", "/b")).err());

    assert_refused(&cluster, &resource, &inputs("2", "/b"), &["is kept", "exceeded quota"]);
    resource.preview(&inputs("1", "/b")).unwrap();
}

#[test]
fn a_claim_that_cannot_shrink_is_not_recreated() {
    let cluster = Cluster::with_real_controllers();
    let inputs = |size: &str| {
        let spec = json!({ "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": size } } });
        cluster.recreating(object("v1", "PersistentVolumeClaim", "data", json!({ "spec": spec })))
    };
    let resource = cluster.resource().created(inputs("2Gi"));
    let bound = json!({ "status": { "phase": "Bound", "capacity": { "storage": "2Gi" } } });
    cluster.edit(
        "controller",
        "/api/v1/namespaces/default/persistentvolumeclaims/data/status",
        bound,
    );
    assert_refused(&cluster, &resource, &inputs("1Gi"), &["less than"]);
}

#[test]
fn a_default_that_contradicts_the_new_manifest_is_removed_in_place() {
    let cluster = Cluster::with_real_controllers();
    let set = merged(&deployment("stepped", "stepped"), &json!({ "kind": "StatefulSet" }));
    let cases = [
        (deployment("rolled", "rolled"), "strategy", "Recreate", false),
        (deployment("inherited", "inherited"), "strategy", "Recreate", true),
        (set, "updateStrategy", "OnDelete", false),
    ];
    for (mut before, field, strategy, is_imported) in cases {
        before["spec"]["replicas"] = 0.into();
        let mut resource = cluster.resource();
        if is_imported {
            cluster.kubectl_with(&["create"], &before);
            resource
                .import(&format!("{}/apps/v1/Deployment/default/inherited", cluster.id))
                .unwrap();
        } else {
            resource.up(&cluster.inputs(&before)).unwrap();
        }
        let uid = resource.outputs()["objects"][0]["uid"].take();

        let after = cluster
            .recreating(merged(&before, &json!({ "spec": { field: { "type": strategy } } })));
        resource.preview(&after).unwrap();
        resource.up(&after).unwrap();
        let live: Json =
            serde_json::from_str(&cluster.kubectl_with(&["get", "--output=json"], &before))
                .unwrap();
        assert_eq!(
            (&live["spec"][field], &live["metadata"]["uid"]),
            (&json!({ "type": strategy }), &uid)
        );
        cluster.plugin.configure(&json!({}));
        resource.assert_settled(&after);
        resource.destroy().unwrap();
    }
}

#[test]
fn a_namespaces_default_account_is_taken_on_and_given_back() {
    let cluster = Cluster::with_real_controllers();
    let account = |namespace: &str| {
        let more = json!({ "metadata": { "namespace": namespace }, "automountServiceAccountToken": false });
        object("v1", "ServiceAccount", "default", more)
    };
    let path = |namespace| format!("/api/v1/namespaces/{namespace}/serviceaccounts/default");
    let namespace = |name| object("v1", "Namespace", name, json!({}));

    // The delay lets the controller win the race.
    let slow = json!({ "platform": "kubernetes", "method": "PATCH", "path": "serviceaccounts", "effect": "delay", "seconds": 2 });
    cluster.sandbox.fault(slow);
    let together = cluster.inputs(joined(&[&namespace("hardened"), &account("hardened")]));
    let mut resource = cluster.resource().created(together.clone());
    assert_eq!(cluster.get(&path("hardened"))["automountServiceAccountToken"], false);
    resource.assert_settled(&together);
    resource.destroy().unwrap();

    cluster.kubectl_with(&["create"], namespace("lent"));
    let provided = eventually("the account", || {
        cluster.has(&path("lent")).then(|| cluster.get(&path("lent")))
    });
    let alone = cluster.inputs(account("lent"));
    cluster.resource().preview(&alone).unwrap();
    let mut resource = cluster.resource().created(alone.clone());
    cluster.plugin.resource(TOKEN, "rival").up(&alone).unwrap_err().mentions(&["already exists"]);
    resource.destroy().unwrap();
    let after = cluster.get(&path("lent"));
    assert_eq!(after["metadata"]["uid"], provided["metadata"]["uid"]);
    assert_eq!(after["automountServiceAccountToken"], Json::Null);
    cluster.resource().created(alone);
}

#[test]
fn an_aggregated_roles_rules_belong_to_its_controller() {
    let cluster = Cluster::with_real_controllers();
    let role = |name, more| object("rbac.authorization.k8s.io/v1", "ClusterRole", name, more);
    let (labels, rules) = (
        json!({ "part-of": "sum" }),
        json!([{ "apiGroups": [""], "resources": ["pods"], "verbs": ["get"] }]),
    );
    let inputs = |version: &str| {
        let sum = json!({
            "metadata": { "labels": { "version": version } },
            "aggregationRule": { "clusterRoleSelectors": [{ "matchLabels": labels }] }, "rules": [],
        });
        let part = json!({ "metadata": { "labels": labels }, "rules": rules });
        cluster.inputs(joined(&[&role("sum", sum), &role("part", part)]))
    };
    let live_rules =
        || cluster.get("/apis/rbac.authorization.k8s.io/v1/clusterroles/sum")["rules"].take();
    let mut resource = cluster.resource().created(inputs("1"));
    eventually("the rules to be aggregated", || (live_rules() == rules).then_some(()));

    cluster.plugin.configure(&json!({}));
    resource.assert_settled(&inputs("1"));
    assert_eq!(resource.up(&inputs("2")).unwrap(), Step::Update);
    assert_eq!(live_rules(), rules);
}
