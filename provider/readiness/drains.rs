//! Finds what would make the drain of a node hang, or lose work.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::report::{Finding, namespace_flag};
use super::upgrade::Cluster;
use crate::json::{items, remove, text};
use crate::kubernetes::condition_of;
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
    let slim = |mut budget: Json| {
        remove(&mut budget, &["metadata.managedFields", "metadata.annotations"]);
        Some(budget)
    };
    let all = cluster.client.select(cluster.op, &kind, Selection::WHOLE, slim).await?;
    let mut findings = Vec::new();
    for budget in all.iter().filter(|it| it["status"]["disruptionsAllowed"].as_i64() < Some(1)) {
        findings.extend(of_budget(cluster, drained, &address_of(&kind, budget), budget).await?);
    }
    // The API server sorts a list by namespace, so budgets of one namespace are adjacent.
    for neighbours in all.chunk_by(|a, b| a["metadata"]["namespace"] == b["metadata"]["namespace"])
    {
        for (budget, other) in overlaps(cluster, drained, neighbours).await? {
            let cause = format!(
                "it covers a pod that the budget {} covers too, and such a pod cannot be evicted",
                text(&neighbours[other]["metadata"]["name"])
            );
            let (address, remedy) =
                (address_of(&kind, &neighbours[budget]), "Narrow its selector.");
            findings.push(Finding::new("overlapping-budgets", address, cause, remedy));
        }
    }
    Ok(findings)
}

/// The positions of those among one namespace's `budgets` that share a pod with a later one.
async fn overlaps(
    cluster: &Cluster<'_>,
    drained: Drained<'_>,
    budgets: &[Json],
) -> Result<BTreeMap<usize, usize>> {
    let [first, _, ..] = budgets else { return Ok(BTreeMap::new()) };
    let namespace = first["metadata"]["namespace"].as_str();
    let form = if drained.is_some() { WHOLE_PODS } else { Selection::METADATA };
    let pair = |pod: Json| {
        let is_hit = drained.is_none_or(|it| it.contains(text(&pod["spec"]["nodeName"])));
        let covers = |at: &usize| selector::matches(&budgets[*at]["spec"]["selector"], &pod);
        let mut covering = (0..budgets.len()).filter(covers);
        covering.next().zip(covering.next()).filter(|_| is_hit)
    };
    let selection = Selection { namespace, fields: UNFINISHED, ..form };
    Ok(cluster.client.select(cluster.op, &pods(), selection, pair).await?.into_iter().collect())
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
    let guards_nothing = number("expectedPods") == 0 && number("currentHealthy") == 0;
    let is_broken = condition_of(budget, "DisruptionAllowed")["reason"] == "SyncFailed";
    if is_evaluated && !is_broken && (guards_nothing || only_guards_the_sick) {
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
        _ if is_broken || (is_evaluated && number("expectedPods") == 0) => {
            "its pods have no controller that tells their number, so it allows no disruption and a \
             drain would hang"
                .into()
        }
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
    Ok(Some(finding.blocking_if(is_evaluated || is_broken || forbids_all || needs_all)))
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
    // A pod's metadata does not name its node, so whole pods are listed, but only when that
    // matters.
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
