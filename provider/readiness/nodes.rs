//! Works out which nodes an upgrade touches, and runs the checks that are about nodes.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::report::Report;
use super::upgrade::{Cluster, Scope};
use super::version::Version;
use super::{drains, skew};
use crate::kubernetes::{Node, Selection};
use crate::operation::Result;

/// Gives the names of the nodes that will be drained, unless that is all of them.
pub async fn check(
    cluster: &Cluster<'_>,
    target: Option<Version>,
    scope: &Scope,
    report: &mut Report,
) -> Option<BTreeSet<String>> {
    if let (Some(target), Scope::Cluster) = (target, scope) {
        report.extend(skew::of_step(cluster.running, target));
    }
    let listed = async {
        let all = cluster.client.nodes(cluster.op, "").await?;
        let Scope::Nodes { selector, earlier } = scope else { return Ok((all, None)) };
        let selected = names(cluster, selector).await?;
        let mut control_plane = cluster.running;
        for (version, selector) in earlier.iter().filter(|(it, _)| it.may_follow(cluster.running)) {
            let theirs = names(cluster, selector).await?;
            if all.iter().any(|node| node.is_control_plane && theirs.contains(&node.name)) {
                control_plane = control_plane.max(*version);
            }
        }
        Ok((all, Some((selected, control_plane))))
    };
    let (all, selection) = match listed.await {
        Ok(listed) => listed,
        Err(error) => {
            report.add("nodes", Err(error));
            return None;
        }
    };
    let is_selected = |node: &Node| selection.as_ref().is_none_or(|it| it.0.contains(&node.name));
    let at_stake = all.iter().filter(|node| is_selected(node) || node.is_control_plane);
    report.extend(at_stake.filter_map(drains::of_node));
    if let Some(target) = target {
        report.extend(match (&selection, scope) {
            (Some((_, control_plane)), _) => {
                let (selected, others): (Vec<_>, _) = all.iter().partition(|it| is_selected(it));
                skew::of_nodes(*control_plane, target, &selected, &others)
            }
            (None, Scope::Managed(next)) => skew::of_kubelets(*next, &Vec::from_iter(&all)),
            (None, _) => skew::of_kubelets(target, &Vec::from_iter(&all)),
        });
    }
    selection.map(|(selected, _)| selected).filter(|selected| selected.len() < all.len())
}

async fn names(cluster: &Cluster<'_>, labels: &str) -> Result<BTreeSet<String>> {
    let selection = Selection { labels, ..Selection::METADATA };
    let name = |node: Json| node["metadata"]["name"].as_str().map(str::to_owned);
    Ok(cluster
        .client
        .select(cluster.op, &Node::kind(), selection, name)
        .await?
        .into_iter()
        .collect())
}
