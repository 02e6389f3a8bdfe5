//! Removed APIs, with the real servers on both sides of a removal as the judges.

use std::collections::BTreeSet;
use std::io::Write;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use flate2::write::GzEncoder;
use harness::Sandbox;
use harness::values::merged;
use serde_json::{Value as Json, json};

use super::{call, keys, readiness};

const FLOWS: &str = "flowcontrol.apiserver.k8s.io";

/// An object to write with each of some API versions.
struct Sample {
    group: &'static str,
    versions: &'static [&'static str],
    kind: &'static str,
    /// The path of its collection, after the API version.
    collection: &'static str,
    content: Json,
}

fn samples() -> Vec<Sample> {
    let sample = |group, versions, kind, collection, content| Sample {
        group,
        versions,
        kind,
        collection,
        content,
    };
    let pod = json!({ "restartPolicy": "Never", "containers": [{ "name": "it", "image": "it" }] });
    let cron =
        json!({ "schedule": "@daily", "jobTemplate": { "spec": { "template": { "spec": pod } } } });
    let target = json!({ "apiVersion": "apps/v1", "kind": "Deployment", "name": "web" });
    let flow = json!({ "priorityLevelConfiguration": { "name": "global-default" } });
    let level = json!({ "type": "Limited", "limited": { "limitResponse": { "type": "Reject" } } });
    let betas: &[_] = &["v1beta1", "v1"];
    let flows: &[_] = &["v1beta1", "v1beta2", "v1beta3", "v1"];
    vec![
        sample("batch", betas, "CronJob", "namespaces/default/cronjobs", json!({ "spec": cron })),
        sample(
            "policy",
            betas,
            "PodDisruptionBudget",
            "namespaces/default/poddisruptionbudgets",
            json!({ "spec": { "maxUnavailable": 1 } }),
        ),
        sample(
            "autoscaling",
            &["v2beta1", "v2beta2", "v2", "v1"],
            "HorizontalPodAutoscaler",
            "namespaces/default/horizontalpodautoscalers",
            json!({ "spec": { "maxReplicas": 2, "scaleTargetRef": target } }),
        ),
        sample(
            "discovery.k8s.io",
            betas,
            "EndpointSlice",
            "namespaces/default/endpointslices",
            json!({ "addressType": "IPv4", "endpoints": [] }),
        ),
        sample(
            "node.k8s.io",
            betas,
            "RuntimeClass",
            "runtimeclasses",
            json!({ "handler": "runc" }),
        ),
        sample(
            "storage.k8s.io",
            betas,
            "CSIStorageCapacity",
            "namespaces/default/csistoragecapacities",
            json!({ "storageClassName": "fast" }),
        ),
        sample(FLOWS, flows, "FlowSchema", "flowschemas", json!({ "spec": flow })),
        sample(
            FLOWS,
            flows,
            "PriorityLevelConfiguration",
            "prioritylevelconfigurations",
            json!({ "spec": level }),
        ),
    ]
}

/// Writes each sample with each version, and gives the keys of those that the server accepted.
fn write_samples(sandbox: &Sandbox) -> BTreeSet<String> {
    let mut accepted = BTreeSet::new();
    for Sample { group, versions, kind, collection, content } in samples() {
        for version in versions {
            let object = merged(&content, &json!({ "metadata": { "name": version } }));
            let path = format!("/apis/{group}/{version}/{collection}?fieldManager=deployer");
            let answer = sandbox.vendor("kubernetes", "POST", &path, object);
            assert!(matches!(answer.status, 201 | 404), "{path}: {}", answer.body);
            let namespace = if collection.starts_with("namespaces") { "default/" } else { "" };
            accepted.extend(
                (answer.status == 201).then(|| format!("removed-api:{kind}/{namespace}{version}")),
            );
        }
    }
    accepted
}

fn deprecated_calls(sandbox: &Sandbox) -> Vec<String> {
    let metrics = call(sandbox, "GET", "/metrics", Json::Null);
    let lines = metrics.as_str().unwrap().lines();
    lines
        .filter(|line| line.starts_with("apiserver_requested_deprecated_apis"))
        .map(String::from)
        .collect()
}

/// Gives the sandbox on the `old` release, with the samples in it.
fn names_exactly_what_the_next_release_refuses(old: &str, new: &str) -> Sandbox {
    let accepted_later = write_samples(&Sandbox::on_kubernetes(new));
    let sandbox = Sandbox::on_kubernetes(old);
    let before = deprecated_calls(&sandbox);
    readiness(&sandbox, new);
    assert_eq!(deprecated_calls(&sandbox), before, "the check has called a deprecated API");

    let accepted = write_samples(&sandbox);
    let refused: Vec<_> = accepted.difference(&accepted_later).collect();
    let (code, report) = readiness(&sandbox, new);
    let mut named = keys(&report, "blocker");
    named.retain(|key| key.starts_with("removed-"));
    assert!(refused.len() >= 2 && accepted.len() > refused.len(), "{accepted:?}");
    assert_eq!((code, &report["unchecked"]), (1, &json!([])));
    assert_eq!(named, refused);
    assert!(sandbox.requests().iter().all(|it| !it.answer_headers.contains_key("warning")));
    sandbox
}

fn add_release(sandbox: &Sandbox, name: &str, revision: u32, status: &str, manifest: &str) {
    let mut zipped = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(json!({ "name": name, "manifest": manifest }).to_string().as_bytes()).unwrap();
    let release = BASE64_STANDARD.encode(BASE64_STANDARD.encode(zipped.finish().unwrap()));
    let labels =
        json!({ "owner": "helm", "name": name, "status": status, "version": revision.to_string() });
    let secret = json!({
        "metadata": { "name": format!("sh.helm.release.v1.{name}.v{revision}"), "labels": labels },
        "type": "helm.sh/release.v1", "data": { "release": release },
    });
    call(sandbox, "POST", "/api/v1/namespaces/default/secrets", secret);
}

#[test]
fn from_1_24_to_1_25() {
    let sandbox = names_exactly_what_the_next_release_refuses("1.24", "1.25");
    let cron = |version| {
        format!(
            "---\n# Source: cron.yaml\napiVersion: batch/{version}\nkind: CronJob\nmetadata: {{name: hunter2}}\n"
        )
    };
    let secret = "---\napiVersion: v1\nkind: Secret\nstringData: {note: hunter2 batch/v1beta1}\n";
    add_release(&sandbox, "old", 1, "deployed", &(cron("v1beta1") + secret));
    add_release(&sandbox, "mended", 1, "superseded", &cron("v1beta1"));
    add_release(&sandbox, "mended", 2, "deployed", &(cron("v1") + secret));
    add_release(
        &sandbox,
        "ancient",
        1,
        "deployed",
        "apiVersion: extensions/v1beta1\nkind: Ingress\n",
    );

    let (_, report) = readiness(&sandbox, "1.25");
    let about_helm = |severity| {
        Vec::from_iter(keys(&report, severity).into_iter().filter(|key| key.starts_with("helm")))
    };
    assert_eq!(about_helm("blocker"), ["helm-release:HelmRelease/default/old"]);
    assert_eq!(about_helm("warning"), ["helm-release:HelmRelease/default/ancient"]);
    assert!(keys(&report, "warning").contains(&"deprecated-call:batch/v1beta1/cronjobs"));
    assert!(!report.to_string().contains("hunter2"), "{report}");

    // Only a deprecated version serves this kind. The server counts its objects anew as it starts.
    let anyone = json!({ "rule": "RunAsAny" });
    let spec = json!({ "seLinux": anyone, "runAsUser": anyone, "supplementalGroups": anyone, "fsGroup": anyone });
    let policy = json!({ "metadata": { "name": "lax" }, "spec": spec });
    call(&sandbox, "POST", "/apis/policy/v1beta1/podsecuritypolicies", policy);
    sandbox.control("POST", "/platforms/kubernetes/restart", Json::Null);
    assert!(
        keys(&readiness(&sandbox, "1.25").1, "blocker").contains(&"removed-kind:PodSecurityPolicy")
    );
}

#[test]
fn from_1_31_to_1_32() {
    let sandbox = names_exactly_what_the_next_release_refuses("1.31", "1.32");
    let is_blocked = || {
        keys(&readiness(&sandbox, "1.32").1, "blocker").contains(&"removed-api:FlowSchema/v1beta3")
    };
    let edit = |manager: &str, patch| {
        call(
            &sandbox,
            "PATCH",
            &format!("/apis/{FLOWS}/v1/flowschemas/v1beta3?fieldManager={manager}"),
            patch,
        )
    };
    // Managed fields keep whole seconds.
    std::thread::sleep(Duration::from_secs(1));
    edit("kubectl-label", json!({ "metadata": { "labels": { "team": "web" } } }));
    assert!(is_blocked(), "a new label has hidden the old manifest");
    edit("deployer", json!({ "spec": { "matchingPrecedence": 900 } }));
    assert!(!is_blocked(), "the same writer's later write has not superseded the record");
}
