//! An OKS cluster for one test.

use std::sync::atomic::{AtomicUsize, Ordering};

use harness::values::merged;
use harness::{Lease, Plugin, Resource};
use serde_json::{Value as Json, json};

pub const TOKEN: &str = "flotilla:outscale:OksManifest";

pub struct Cluster {
    pub sandbox: Lease,
    pub plugin: Plugin,
    pub id: String,
}

impl Cluster {
    pub fn new() -> Self {
        Self::within(roomy_sandbox())
    }

    pub fn with_real_controllers() -> Self {
        Self::within(with_room(Lease::with_real_controllers()))
    }

    fn within(sandbox: Lease) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let name = format!("manifests-{}", MADE.fetch_add(1, Ordering::Relaxed));
        let make = |route: &str, key: &str, body| {
            let made = sandbox.vendor("outscale", "POST", &format!("/api/v2/{route}"), body).ok();
            sandbox.advance(100.0);
            made[key]["id"].as_str().unwrap().to_owned()
        };
        let project = json!({ "name": name, "cidr": "10.50.0.0/16", "region": "eu-west-2" });
        let cluster = json!({
            "name": name, "project_id": make("projects", "Project", project), "version": "1.32",
            "cidr_pods": "10.91.0.0/16", "cidr_service": "10.92.0.0/16", "admin_whitelist": [],
        });
        let id = make("clusters", "Cluster", cluster);
        Self { plugin: Plugin::start(&sandbox), sandbox, id }
    }

    pub fn inputs(&self, manifest: impl ToString) -> Json {
        json!({ "clusterId": self.id, "manifest": manifest.to_string() })
    }

    pub fn inputs_with(&self, manifest: impl ToString, more: Json) -> Json {
        merged(&self.inputs(manifest), &more)
    }

    pub fn resource(&self) -> Resource {
        self.plugin.resource(TOKEN, "manifest")
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Json {
        self.sandbox.vendor("kubernetes", "GET", path, Json::Null).ok()
    }

    pub fn has(&self, path: &str) -> bool {
        self.sandbox.vendor("kubernetes", "GET", path, Json::Null).status == 200
    }

    /// A merge patch by the field manager `manager`.
    #[track_caller]
    pub fn edit(&self, manager: &str, path: &str, patch: Json) {
        let path = format!("{path}?fieldManager={manager}");
        self.sandbox.vendor("kubernetes", "PATCH", &path, patch).ok();
    }

    #[track_caller]
    pub fn remove(&self, path: &str) {
        self.sandbox.vendor("kubernetes", "DELETE", path, Json::Null).ok();
    }

    /// Runs kubectl with `-f` and a file that holds `manifest`.
    #[track_caller]
    pub fn kubectl_with(&self, arguments: &[&str], manifest: impl ToString) -> String {
        self.sandbox.save("manifest.yaml", manifest.to_string());
        let finished = self.sandbox.kubectl(&[arguments, &["-f", "manifest.yaml"]].concat());
        finished.succeeds();
        finished.stdout
    }
}

/// Its quotas leave room for the projects of earlier tests.
pub fn roomy_sandbox() -> Lease {
    with_room(Lease::kubernetes())
}

fn with_room(sandbox: Lease) -> Lease {
    sandbox.behave("outscale", json!({ "projects": 1000 }));
    sandbox
}

pub fn config_map(name: &str, data: Json) -> Json {
    json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": name }, "data": data })
}

pub fn config_map_path(name: &str) -> String {
    format!("/api/v1/namespaces/default/configmaps/{name}")
}

pub fn deployment(name: &str, app: &str) -> Json {
    let container = json!({
        "name": "web", "image": "nginx", "args": [], "ports": [{ "containerPort": 80 }],
        "resources": { "limits": { "cpu": "1000m", "memory": "1024Mi" } },
    });
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": { "name": name },
        "spec": {
            "selector": { "matchLabels": { "app": app } },
            "template": { "metadata": { "labels": { "app": app } }, "spec": { "containers": [container] } },
        },
    })
}

pub fn deployment_path(name: &str) -> String {
    format!("/apis/apps/v1/namespaces/default/deployments/{name}")
}

pub fn node_pool(name: &str, node_type: &str, nodes: u32) -> Json {
    let volume = json!({ "device": "root", "dir": "/", "type": "gp2", "size": 100 });
    json!({
        "apiVersion": "oks.dev/v1beta2", "kind": "NodePool", "metadata": { "name": name },
        "spec": { "nodeType": node_type, "desiredNodes": nodes, "volumes": [volume] },
    })
}

/// The kind `Widget` of `group`, which takes any fields.
pub fn definition(group: &str, version: &str) -> Json {
    let schema = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
    let version = json!({
        "name": version, "served": true, "storage": true, "schema": { "openAPIV3Schema": schema },
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": { "name": format!("widgets.{group}") },
        "spec": {
            "group": group, "scope": "Namespaced", "versions": [version],
            "names": { "kind": "Widget", "plural": "widgets" },
        },
    })
}

pub fn object(api_version: &str, kind: &str, name: &str, more: Json) -> Json {
    merged(&json!({ "apiVersion": api_version, "kind": kind, "metadata": { "name": name } }), &more)
}

/// One YAML text of several documents.
pub fn joined(documents: &[&Json]) -> String {
    documents
        .iter()
        .map(|each| format!("---\n{}", serde_norway::to_string(each).unwrap()))
        .collect()
}
