//! The AKS clusters behind the members. Each is taken to exist, at a version that suits its first
//! upgrade, and from then on obeys AKS's rules.

use std::collections::HashMap;

use serde_json::Value as Json;

#[derive(Default)]
pub struct Clusters(HashMap<String, Versions>);

#[derive(Default)]
struct Versions {
    control_plane: Vec<u32>,
    nodes: Vec<u32>,
}

/// The version that `update` asks for; empty if it changes none.
fn target(update: &Json) -> Vec<u32> {
    let text = update["upgrade"]["kubernetesVersion"].as_str().unwrap_or_default();
    text.split('.').filter_map(|number| number.parse().ok()).collect()
}

fn includes_nodes(update: &Json) -> bool {
    update["upgrade"]["type"] == "Full"
}

impl Clusters {
    pub fn is_up_to_date(&self, cluster: &str, update: &Json) -> bool {
        let (Some(now), target) = (self.0.get(&cluster.to_lowercase()), target(update)) else {
            return false;
        };
        let behind = if includes_nodes(update) { &now.nodes } else { &now.control_plane };
        !target.is_empty() && behind.starts_with(&target)
    }

    /// Upgrades a cluster, or says why AKS would not.
    pub fn upgrade(&mut self, cluster: &str, update: &Json) -> Result<(), String> {
        if cluster.to_lowercase().contains("/connectedclusters/") {
            return Err("An Arc-enabled cluster cannot be upgraded.".to_owned());
        }
        let (now, target) = (self.0.entry(cluster.to_lowercase()).or_default(), target(update));
        let Some(minor) = target.get(1) else { return Ok(()) };
        if now.control_plane > target && !now.control_plane.starts_with(&target) {
            return Err("A cluster cannot be downgraded.".to_owned());
        }
        if now.control_plane.get(1).is_some_and(|current| minor.saturating_sub(*current) > 1) {
            return Err("An upgrade cannot skip a minor version.".to_owned());
        }
        if includes_nodes(update) {
            now.nodes.clone_from(&target);
        }
        now.control_plane = target;
        Ok(())
    }
}
