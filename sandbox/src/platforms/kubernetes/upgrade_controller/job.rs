//! The Job that upgrades one node. It holds all of a Plan that an API server might refuse, or
//! whose change replaces the Job.

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::plan::progress_label;
use crate::platforms::json::Fields;
use crate::platforms::kubernetes::objects::{HOSTNAME, PLAN_LABEL, label, name_of, uid_of};

pub const NODE_LABEL: &str = "upgrade.cattle.io/node";
pub const VERSION_LABEL: &str = "upgrade.cattle.io/version";
/// The annotation that tells whether a Job's template is still the wanted one.
pub const TEMPLATE_DIGEST: &str = "upgrade.cattle.io/template-digest";
const EXCLUSIVE_LABEL: &str = "upgrade.cattle.io/exclusive";

/// It is paused until its node is in the Plan's `applying`.
pub fn build(plan: &Json, status: &Json, node: &Json, retries: u32) -> Json {
    let (name, hash) = (name_of(plan), status.text("latestHash"));
    let labels = passed_on(plan, "labels").with(json!({
        PLAN_LABEL: name,
        NODE_LABEL: name_of(node),
        VERSION_LABEL: status["latestVersion"],
        EXCLUSIVE_LABEL: plan["spec"].flag("exclusive").to_string(),
        progress_label(plan): hash,
    }));
    let template = json!({
        "metadata": { "labels": labels, "annotations": passed_on(plan, "annotations") },
        "spec": pod(plan, node),
    });
    let owner = json!({
        "apiVersion": "upgrade.cattle.io/v1", "kind": "Plan", "name": name, "uid": uid_of(plan),
    });
    let short_name = name_of(node).split('.').next().unwrap_or_default();
    let is_applying = status.items("applying").contains(&label(node, HOSTNAME).into());
    json!({
        "metadata": {
            "name": shortened(format!("apply-{name}-on-{short_name}-with-{hash}")),
            "labels": labels,
            "annotations": { TEMPLATE_DIGEST: hex::encode(Sha256::digest(template.to_string())) },
            "ownerReferences": [owner],
        },
        "spec": {
            "completions": 1, "parallelism": u8::from(is_applying), "backoffLimit": retries,
            "template": template,
        },
    })
}

/// The Plan's labels or annotations that its pods get too.
fn passed_on(plan: &Json, marks: &str) -> Json {
    let is_withheld = |key: &str| {
        key.contains("cattle.io/")
            || (marks == "annotations" && key.contains("kubectl.kubernetes.io/"))
    };
    let all = plan["metadata"][marks].as_object().into_iter().flatten();
    all.filter(|(key, _)| !is_withheld(key)).map(|(key, value)| (key, value.clone())).collect()
}

fn pod(plan: &Json, node: &Json) -> Json {
    let spec = &plan["spec"];
    let one_of = |key: &str, value: &str| json!({ "matchExpressions": [{ "key": key, "operator": "In", "values": [value] }] });
    let rivals = match spec.flag("exclusive") {
        true => one_of(EXCLUSIVE_LABEL, "true"),
        false => one_of(PLAN_LABEL, name_of(plan)),
    };
    let required = |rule: Json| json!({ "requiredDuringSchedulingIgnoredDuringExecution": rule });
    let own_node = json!({ "nodeSelectorTerms": [one_of(HOSTNAME, label(node, HOSTNAME))] });
    let cordoned = json!({ "key": "node.kubernetes.io/unschedulable", "operator": "Exists" });
    let tolerations = [&[cordoned], spec.items("tolerations")].concat();

    let secrets = spec.items("secrets").iter().map(|secret| {
        let source = json!({ "secretName": secret["name"], "defaultMode": secret["defaultMode"] });
        json!({ "name": volume_of(secret), "secret": source })
    });
    let paths = (spec["upgrade"].items("volumes").iter())
        .map(|volume| json!({ "name": volume["name"], "hostPath": { "path": volume["source"] } }));

    let kubectl = |args: String| json!({ "image": "rancher/kubectl", "args": [args] });
    let mut first = Vec::new();
    first.extend(spec.get("prepare").map(|prepare| container("prepare", prepare, spec)));
    if let Some(drain) = spec.get("drain") {
        first.push(container("drain", &kubectl(drain.to_string()), spec));
    } else if spec.flag("cordon") {
        first.push(container("cordon", &kubectl(name_of(node).to_owned()), spec));
    }
    let mut upgrade = container("upgrade", &spec["upgrade"], spec);
    if upgrade["securityContext"].is_null() {
        upgrade["securityContext"] = json!({ "privileged": true });
    }
    spec.only("serviceAccountName priorityClassName imagePullSecrets").with(json!({
        "restartPolicy": "Never", "initContainers": first, "containers": [upgrade],
        "volumes": secrets.chain(paths).collect::<Json>(), "tolerations": tolerations,
        "affinity": {
            "nodeAffinity": required(own_node),
            "podAntiAffinity": required(json!([{ "labelSelector": rivals, "topologyKey": HOSTNAME }])),
        },
    }))
}

fn container(name: &str, given: &Json, spec: &Json) -> Json {
    let secrets = spec.items("secrets").iter().map(|secret| {
        let path = secret.text(if secret.has("path") { "path" } else { "name" });
        let folder = if path.starts_with('/') { "" } else { "/run/system-upgrade/secrets/" };
        json!({ "name": volume_of(secret), "mountPath": format!("{folder}{path}") })
    });
    let paths = (given.items("volumes").iter())
        .map(|volume| json!({ "name": volume["name"], "mountPath": volume["destination"] }));
    given.only("image command args envFrom securityContext").with(json!({
        "name": name, "env": given["envs"], "volumeMounts": secrets.chain(paths).collect::<Json>(),
    }))
}

fn volume_of(secret: &Json) -> String {
    shortened(format!("secret-{}", secret.text("name")))
}

/// Cut to the length of a label, with a digest that keeps it unique.
fn shortened(name: String) -> String {
    if name.len() <= 63 {
        return name;
    }
    let digest = hex::encode(Sha256::digest(&name));
    format!("{}-{}", format!("{name:.57}").trim_end_matches(['-', '.']), &digest[..5])
}
