//! Finds what would make the drain of a node hang, or lose work.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::report::{Finding, namespace_flag};
use super::upgrade::Cluster;
use crate::json::{items, text};
use crate::kubernetes::{Address, Kind, Node, Selection, address_of, is_terminating, selector};
use crate::operation::Result;

const UNFINISHED: &str = "status.phase!=Succeeded,status.phase!=Failed";
const WHOLE_PODS: Selection = Selection { fields: UNFINISHED, page_size: 100, ..Selection::WHOLE };

/// The names of the nodes to be drained, or `None` for all.
pub type Drained<'a> = Option<&'a BTreeSet<String>>;

fn pods() -> Kind {
    Kind::namespaced("v1", "Pod", "pods")
}

pub fn of_node(node: &Node) -> Option<Finding> {
    let (name, object) = (&node.name, format!("Node {}", node.name));
    if node.is_ready != Some(true) {
        let cause = "it is NotReady, so it can neither be drained nor take pods".to_owned();
        return Some(Finding::new(
            "node-not-ready",
            object,
            cause,
            "Repair the node, or remove it.",
        ));
    }
    node.is_cordoned.then(|| {
        let cause = "it is cordoned, so it takes no pods from other nodes".to_owned();
        let remedy = format!("If that is left over, run `kubectl uncordon {name}`.");
        Finding::new("node-cordoned", object, cause, &remedy).warning()
    })
}

pub async fn budgets(cluster: &Cluster<'_>, drained: Drained<'_>) -> Result<Vec<Finding>> {
    let kind = Kind::namespaced("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets");
    let is_tight = |budget: &Json| budget["status"]["disruptionsAllowed"].as_i64() < Some(1);
    let tight = |budget: Json| is_tight(&budget).then_some(budget);
    let mut findings = Vec::new();
    for budget in cluster.client.select(cluster.op, &kind, Selection::WHOLE, tight).await? {
        findings.extend(of_budget(cluster, drained, &address_of(&kind, &budget), &budget).await?);
    }
    Ok(findings)
}

async fn of_budget(
    cluster: &Cluster<'_>,
    drained: Drained<'_>,
    address: &Address,
    budget: &Json,
) -> Result<Option<Finding>> {
    let (spec, status) = (&budget["spec"], &budget["status"]);
    let number = |field: &str| status[field].as_i64().unwrap_or_default();
    let is_evaluated = number("observedGeneration") > 0 || number("expectedPods") > 0;
    let only_guards_the_sick =
        spec["unhealthyPodEvictionPolicy"] == "AlwaysAllow" && number("currentHealthy") == 0;
    if is_evaluated && (number("expectedPods") == 0 || only_guards_the_sick) {
        return Ok(None);
    }
    let hosts = match drained.is_some() || !is_evaluated {
        true => hosts_of(cluster, address, &spec["selector"]).await?,
        false => Vec::new(),
    };
    let is_spared =
        |host: &String| !host.is_empty() && drained.is_some_and(|it| !it.contains(host));
    if !hosts.is_empty() && hosts.iter().all(is_spared) {
        return Ok(None);
    }

    let needs_all =
        spec["minAvailable"].as_u64().is_some_and(|it| (1..=it).contains(&(hosts.len() as u64)));
    let forbids_all = spec["maxUnavailable"] == 0
        || spec["maxUnavailable"] == "0%"
        || spec["minAvailable"] == "100%";
    let cause = match is_evaluated {
        true => format!(
            "it allows no disruption, with {} of its {} pods healthy, so a drain would hang",
            number("currentHealthy"),
            number("expectedPods")
        ),
        false if forbids_all || needs_all => {
            "it allows no disruption, so a drain would hang".into()
        }
        false => "no controller has evaluated it, and until then it allows no disruption".into(),
    };
    let remedy = "Add a replica, mend the pods that are unhealthy, or relax the budget.";
    let finding = Finding::new("disruption-budget", address, cause, remedy);
    Ok(Some(finding.blocking_if(is_evaluated || forbids_all || needs_all)))
}

/// The node of each pod that a budget covers.
async fn hosts_of(cluster: &Cluster<'_>, budget: &Address, covered: &Json) -> Result<Vec<String>> {
    if covered.is_null() {
        return Ok(Vec::new());
    }
    let labels = &selector::terms(covered).join(",");
    let selection = Selection { namespace: budget.namespace.as_deref(), labels, ..WHOLE_PODS };
    let host = |pod: Json| Some(text(&pod["spec"]["nodeName"]).to_owned());
    cluster.client.select(cluster.op, &pods(), selection, host).await
}

pub async fn bare_pods(cluster: &Cluster<'_>, drained: Drained<'_>) -> Result<Vec<Finding>> {
    let (Cluster { op, client, .. }, kind) = (cluster, pods());
    let by_metadata = Selection { fields: UNFINISHED, ..Selection::METADATA };
    let found = client.select(op, &kind, by_metadata, |pod| of_pod(&kind, &pod)).await?;
    let Some(drained) = drained.filter(|_| !found.is_empty()) else { return Ok(found) };
    // Only the whole pod tells its node, so this longer list is read only when it matters.
    let is_hit = |pod: &Json| drained.contains(text(&pod["spec"]["nodeName"]));
    client.select(op, &kind, WHOLE_PODS, |pod| of_pod(&kind, &pod).filter(|_| is_hit(&pod))).await
}

fn of_pod(kind: &Kind, pod: &Json) -> Option<Finding> {
    let metadata = &pod["metadata"];
    let has_controller =
        items(&metadata["ownerReferences"]).iter().any(|it| it["controller"] == true);
    let is_static = metadata["annotations"]["kubernetes.io/config.mirror"].is_string();
    (!has_controller && !is_static && !is_terminating(pod)).then(|| {
        let address = address_of(kind, pod);
        let cause =
            "it has no controller, so a drain stops at it or deletes it for good".to_owned();
        let remedy = format!(
            "Let it finish, or run `kubectl delete pod {}{}`.",
            address.name,
            namespace_flag(&address)
        );
        Finding::new("bare-pod", address, cause, &remedy).warning()
    })
}
