//! A gate's checks of nodes and workloads.

use serde_json::Value as Json;

use super::health::Health;
use super::model::{GateNodes, GateWorkloads};
use crate::kubernetes::{Client, Kind, Node, Selection, address_of, is_terminating};
use crate::operation::{Operation, Result};

const WORKLOADS: [(&str, &str); 3] =
    [("Deployment", "deployments"), ("StatefulSet", "statefulsets"), ("DaemonSet", "daemonsets")];

pub async fn nodes(op: &Operation, client: &Client, check: &GateNodes) -> Result<Health> {
    let selector = check.selector.as_deref().unwrap_or_default();
    let nodes = client.nodes(op, selector).await?;
    if nodes.is_empty() {
        return Ok(Health::NoMatch(no_match(selector, "node")));
    }
    let fault = |Node { name, kubelet_version: running, is_ready, is_cordoned, .. }| {
        let wanted = check.kubelet_version.as_deref().filter(|it| !runs(&running, it));
        match wanted {
            _ if is_ready != Some(true) => Some(format!("{name} is NotReady")),
            _ if is_cordoned => Some(format!("{name} is cordoned")),
            wanted => wanted.map(|wanted| format!("{name} runs {running}, not {wanted}")),
        }
    };
    Ok(Health::unless(nodes.into_iter().filter_map(fault).collect()))
}

fn no_match(selector: &str, what: &str) -> String {
    match selector {
        "" => format!("there is no {what}"),
        _ => format!("the selector `{selector}` matches no {what}"),
    }
}

/// Whether `running` has every part that `wanted` spells out.
fn runs(running: &str, wanted: &str) -> bool {
    fn parts(version: &str) -> Vec<&str> {
        version.trim().trim_start_matches('v').split(['.', '+', '-']).collect()
    }
    parts(running).starts_with(&parts(wanted))
}

pub async fn workloads(op: &Operation, client: &Client, check: &GateWorkloads) -> Result<Health> {
    let labels = check.selector.as_deref().unwrap_or_default();
    let selection = Selection { namespace: check.namespace.as_deref(), labels, ..Selection::WHOLE };
    let mut faults = Vec::new();
    for (name, plural) in WORKLOADS {
        let kind = Kind::namespaced("apps/v1", name, plural);
        let judge = |workload: Json| {
            let fault = shortfall(name, &workload)
                .map(|it| format!("{} {it}", address_of(&kind, &workload)));
            (!is_terminating(&workload)).then_some(fault)
        };
        faults.extend(client.select(op, &kind, selection, judge).await?);
    }
    if faults.is_empty() {
        let place = selection.namespace.map(|name| format!(" in {name}")).unwrap_or_default();
        return Ok(Health::NoMatch(no_match(labels, &format!("workload{place}"))));
    }
    Ok(Health::unless(faults.into_iter().flatten().collect()))
}

fn shortfall(kind: &str, workload: &Json) -> Option<String> {
    let status = &workload["status"];
    let count = |field: &str| status[field].as_i64().unwrap_or_default();
    let (desired, available) = match kind {
        "DaemonSet" => (count("desiredNumberScheduled"), count("numberAvailable")),
        _ => (workload["spec"]["replicas"].as_i64().unwrap_or(1), count("availableReplicas")),
    };
    let (observed, generation) = (count("observedGeneration"), &workload["metadata"]["generation"]);
    // Availability alone is not enough: old pods stay available while the new ones crash.
    let strategy = &workload["spec"]["updateStrategy"];
    let held_back = strategy["rollingUpdate"]["partition"].as_i64().unwrap_or_default();
    let outdated = match kind {
        "Deployment" => count("replicas") - count("updatedReplicas"),
        _ if strategy["type"] == "OnDelete" => 0,
        "DaemonSet" => desired - count("updatedNumberScheduled"),
        _ => desired - held_back - count("updatedReplicas"),
    };
    let is_rolling_out = observed > 0 && outdated > 0;
    match () {
        () if available < desired => Some(format!("has {available} of {desired} pods available")),
        () if Some(observed) < generation.as_i64() && (observed > 0 || desired == 0) => {
            Some("has a change that its controller has not seen".to_owned())
        }
        () => is_rolling_out.then(|| "is still rolling out".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn old_pods_that_are_available_do_not_make_a_rollout_done() {
        let status = json!({
            "observedGeneration": 1, "replicas": 3, "availableReplicas": 3, "updatedReplicas": 1,
            "desiredNumberScheduled": 3, "numberAvailable": 3, "updatedNumberScheduled": 1,
        });
        let with = |strategy| json!({ "spec": { "replicas": 3, "updateStrategy": strategy }, "status": status });
        for (kind, _) in WORKLOADS {
            assert_eq!(shortfall(kind, &with(json!({}))).unwrap(), "is still rolling out");
        }
        for by_design in
            [json!({ "type": "OnDelete" }), json!({ "rollingUpdate": { "partition": 2 } })]
        {
            assert_eq!(shortfall("StatefulSet", &with(by_design)), None);
        }
    }
}
