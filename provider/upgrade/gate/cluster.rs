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
        return Ok(Health::NoMatch(format!("the selector `{selector}` matches no node")));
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
        return Ok(Health::NoMatch(format!("the selector `{labels}` matches no workload{place}")));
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
    // The old pods of a Deployment are available too, while its new ones crash.
    let is_rolling_out =
        kind == "Deployment" && observed > 0 && count("updatedReplicas") < count("replicas");
    match () {
        () if available < desired => Some(format!("has {available} of {desired} pods available")),
        () if Some(observed) < generation.as_i64() && (observed > 0 || desired == 0) => {
            Some("has a change that its controller has not seen".to_owned())
        }
        () => is_rolling_out.then(|| "is still rolling out".to_owned()),
    }
}
