//! Chooses a pod's node, as far as selectors, taints and anti-affinity on one node go.

use serde_json::{Value as Json, json};

use crate::platforms::json::Fields;
use crate::platforms::kubernetes::objects::{has_pod_ended, name_of, selects};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// The name of the first node that suits `pod`, or what a scheduler would say against them all.
pub fn place<'a>(pod: &Json, nodes: &'a [Json], pods: &[Json]) -> Result<&'a str, String> {
    let mut objection = "no node matches the pod's node affinity or selector";
    for node in nodes.iter().filter(|node| is_wanted(pod, node)) {
        if !is_tolerated(pod, node) {
            objection = "a node had an untolerated taint";
        } else if has_rival(pod, node, pods) {
            objection = "a node didn't match pod anti-affinity rules";
        } else {
            return Ok(name_of(node));
        }
    }
    Err(format!("0/{} nodes are available: {objection}.", nodes.len()))
}

fn is_wanted(pod: &Json, node: &Json) -> bool {
    let (spec, labels) = (&pod["spec"], &node["metadata"]["labels"]);
    let fields = json!({ "metadata.name": name_of(node) });
    let terms = spec["affinity"]["nodeAffinity"][REQUIRED].items("nodeSelectorTerms");
    let is_met = |term: &Json| {
        selects(term, labels)
            && selects(&json!({ "matchExpressions": term["matchFields"] }), &fields)
    };
    selects(&json!({ "matchLabels": spec["nodeSelector"] }), labels)
        && (terms.is_empty() || terms.iter().any(is_met))
}

fn is_tolerated(pod: &Json, node: &Json) -> bool {
    let cordon = json!({ "key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule" });
    let cordon = node["spec"].flag("unschedulable").then_some(&cordon);
    let taints = node["spec"].items("taints").iter().chain(cordon);
    taints.filter(|taint| taint["effect"] != "PreferNoSchedule").all(|taint| {
        pod["spec"].items("tolerations").iter().any(|toleration| {
            let covers = |key| !toleration.has(key) || toleration[key] == taint[key];
            let takes_value = toleration["operator"] == "Exists"
                || toleration.text("value") == taint.text("value");
            covers("key") && covers("effect") && takes_value
        })
    })
}

fn has_rival(pod: &Json, node: &Json, pods: &[Json]) -> bool {
    let terms = pod["spec"]["affinity"]["podAntiAffinity"].items(REQUIRED);
    let neighbours = pods.iter().filter(|other| other["spec"]["nodeName"] == name_of(node));
    neighbours.filter(|other| !has_pod_ended(other)).any(|other| {
        terms.iter().any(|term| selects(&term["labelSelector"], &other["metadata"]["labels"]))
    })
}
