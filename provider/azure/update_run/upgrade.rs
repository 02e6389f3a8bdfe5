//! What a run does to each cluster.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::resource::Flag::*;
use crate::resource::{Findings, choices, flags};

/// What a run does to each cluster.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetClusterUpdate {
    /// What is upgraded, and to which version.
    pub upgrade: FleetUpgrade,
    /// Which node images are used. The latest by default.
    #[schemars(transform = Replaces)]
    node_image_selection: Option<FleetNodeImageSelection>,
}

/// What is upgraded, and to which version.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetUpgrade {
    /// Which parts of a cluster are upgraded.
    r#type: FleetUpgradeType,
    /// The version to reach, such as `1.36.1` or `1.36`. Not for `NodeImageOnly`.
    #[schemars(regex(pattern = r"^[0-9]+\.[0-9]+(\.[0-9]+)?$"), transform = AlwaysManaged)]
    pub kubernetes_version: Option<String>,
}

choices! {
    /// The parts of a cluster that a run upgrades.
    open enum FleetUpgradeType {
        /// The control plane and every node pool.
        Full = "Full",
        /// The control plane alone.
        ControlPlaneOnly = "ControlPlaneOnly",
        /// The nodes' images, with no change of Kubernetes version.
        NodeImageOnly = "NodeImageOnly",
    }
}

/// Which node images a run uses.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FleetNodeImageSelection {
    /// How the images are picked.
    r#type: FleetNodeImageSelectionType,
    /// The images for `Custom`, one for each image family.
    #[serde(default)]
    #[schemars(transform = flags([Set, AlwaysManaged]))]
    custom_node_image_versions: Vec<FleetNodeImageVersion>,
}

choices! {
    /// How a run picks node images.
    open enum FleetNodeImageSelectionType {
        /// The newest in each cluster's region when its turn comes.
        Latest = "Latest",
        /// The newest that all the regions have when the run starts.
        Consistent = "Consistent",
        /// Those in `customNodeImageVersions`.
        Custom = "Custom",
    }
}

/// A node image.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct FleetNodeImageVersion {
    /// The image's family and version, such as `AKSUbuntu-2204gen2containerd-202508.11.0`.
    #[schemars(length(min = 1))]
    version: String,
}

impl FleetClusterUpdate {
    pub fn check(&self, findings: &mut Findings) {
        let reason = match (&self.upgrade.r#type, &self.upgrade.kubernetes_version) {
            (FleetUpgradeType::NodeImageOnly, Some(_)) => Some("cannot be set with NodeImageOnly"),
            (FleetUpgradeType::Full | FleetUpgradeType::ControlPlaneOnly, None) => {
                Some("is required unless `type` is NodeImageOnly")
            }
            _ => None,
        };
        if let Some(reason) = reason {
            findings
                .fail("managedClusterUpdate.upgrade.kubernetesVersion", reason)
                .given(&["managedClusterUpdate.upgrade.type"]);
        }
        if let Some(images) = &self.node_image_selection
            && (images.r#type == FleetNodeImageSelectionType::Custom)
                == images.custom_node_image_versions.is_empty()
        {
            let path = "managedClusterUpdate.nodeImageSelection";
            findings
                .fail(
                    &format!("{path}.customNodeImageVersions"),
                    "must be set exactly when `type` is Custom",
                )
                .given(&[&format!("{path}.type")]);
        }
    }

    /// Only a warning, because the `old` run may never have reached the members of this one.
    pub fn warn_of_downgrade(&self, old: &Self, findings: &mut Findings) {
        let (Some(new), Some(old)) =
            (&self.upgrade.kubernetes_version, &old.upgrade.kubernetes_version)
        else {
            return;
        };
        // A version without a patch number stands for any patch.
        let numbers = new.split('.').zip(old.split('.'));
        let mut numbers = numbers.map(|(new, old)| (new.parse::<u32>().ok(), old.parse().ok()));
        if numbers.find(|(new, old)| new != old).is_some_and(|(new, old)| new < old) {
            findings.warn(
                "managedClusterUpdate.upgrade.kubernetesVersion",
                format!(
                    "goes down from {old}. AKS downgrades no cluster: one that is ahead fails."
                ),
            );
        }
    }

    /// A short text that differs from one upgrade to the next.
    pub fn target(&self) -> String {
        let version = self.upgrade.kubernetes_version.as_deref().unwrap_or_default();
        let target = match self.upgrade.r#type {
            FleetUpgradeType::ControlPlaneOnly => format!("{version}-control-plane"),
            FleetUpgradeType::NodeImageOnly => "node-image".to_owned(),
            _ => version.to_owned(),
        };
        let images = self.node_image_selection.iter().flat_map(|s| &s.custom_node_image_versions);
        let mut images: Vec<_> = images.map(|image| image.version.as_str()).collect();
        if images.is_empty() {
            return target;
        }
        images.sort_unstable();
        format!("{target}-{}", hex::encode(&Sha256::digest(images.join(" "))[..4]))
    }
}
