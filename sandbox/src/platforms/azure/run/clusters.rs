//! The AKS clusters behind the members. Each is taken to exist, on a version that is out of
//! support, from which AKS lets a cluster go to any later one. From then on it obeys the usual rules.

use std::collections::HashMap;

use serde_json::Value as Json;

const FIRST_VERSION: [u32; 3] = [1, 25, 6];
const NEWEST_MINOR: u32 = 37;
const NEWEST_PATCH: u32 = 12;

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

/// A version that was asked for without a patch number is that minor version's first release.
fn spelt(version: &[u32]) -> String {
    let numbers = if version.is_empty() { &FIRST_VERSION } else { version };
    Vec::from_iter(numbers.iter().chain([&0]).take(3).map(u32::to_string)).join(".")
}

impl Clusters {
    /// Those of the control plane and of the nodes.
    pub fn versions(&self, cluster: &str) -> [String; 2] {
        let now = self.0.get(&cluster.to_lowercase());
        now.map_or([&[][..]; 2], |now| [&now.control_plane, &now.nodes]).map(spelt)
    }

    /// What its upgrade profile lists.
    pub fn upgrades(&self, cluster: &str) -> Vec<String> {
        let now = self.0.get(&cluster.to_lowercase()).map(|now| &now.control_plane[..]);
        let (running, last) = match now {
            Some(now @ [_, minor, ..]) => (now, NEWEST_MINOR.min(minor + 1)),
            _ => (&FIRST_VERSION[..], NEWEST_MINOR),
        };
        let all = (running[1]..=last)
            .flat_map(|minor| (0..=NEWEST_PATCH).map(move |patch| [1, minor, patch]));
        let is_later = |it: &[u32; 3]| it[..] > *running && spelt(it) != spelt(running);
        all.filter(is_later).map(|it| spelt(&it)).collect()
    }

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
