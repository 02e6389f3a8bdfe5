//! The nested blocks of a node pool. The types have pulumi-gcp's names.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gke::blocks::{
    AzureConfigEncryption, AzureDiskTemplate, AzureProxyConfig, AzureSshConfig, Labels,
};
use crate::resource::Flag::*;
use crate::resource::{Findings, choices, flags};

/// What each node is like.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureNodePoolConfig {
    /// Who can log in to the nodes.
    ssh_config: AzureSshConfig,
    /// The Azure VM size. Google picks `Standard_DS2_v2` if it is unset.
    #[schemars(transform = flags([Replaces, ServerFilled, IgnoresCase]))]
    vm_size: Option<String>,
    /// The system disk: 32 GiB unless set.
    #[schemars(transform = flags([Replaces, ServerFilled]))]
    root_volume: Option<AzureDiskTemplate>,
    /// The operating system. `ubuntu` is the only one.
    #[schemars(transform = flags([Replaces, ServerFilled, IgnoresCase]))]
    image_type: Option<String>,
    /// Up to 50 Azure tags for the pool's resources.
    #[serde(default)]
    #[schemars(transform = Replaces)]
    tags: Labels,
    /// The Kubernetes labels that each node starts with.
    #[serde(default)]
    #[schemars(transform = Replaces)]
    labels: Labels,
    /// The Kubernetes taints that each node starts with, in any order.
    #[serde(default)]
    #[schemars(transform = flags([Replaces, KeyedBy(&["key", "effect"])]))]
    taints: Vec<AzureNodePoolConfigTaint>,
    /// The nodes' HTTP proxy.
    #[schemars(transform = Replaces)]
    proxy_config: Option<AzureProxyConfig>,
    /// Encrypts the nodes' start-up configuration with a key of your own.
    #[schemars(transform = Replaces)]
    config_encryption: Option<AzureConfigEncryption>,
}

impl AzureNodePoolConfig {
    pub fn check(&self, findings: &mut Findings) {
        let fits = |text: &str, longest: usize| {
            let allowed = |c: char| c.is_alphanumeric() || " .+-=_:@/".contains(c);
            text.chars().count() <= longest && text.chars().all(allowed)
        };
        if self.tags.len() > 50 {
            findings.fail("config.tags", "must have at most 50 entries");
        }
        if !self.tags.iter().all(|(key, value)| fits(key, 127) && fits(value, 255)) {
            let rule = "must have keys of up to 127 and values of up to 255 letters, digits, \
                        spaces and `.+-=_:@/`";
            findings.fail("config.tags", rule);
        }
    }
}

/// A mark that keeps pods off a node unless they tolerate it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct AzureNodePoolConfigTaint {
    /// Its key.
    key: String,
    /// Its value.
    value: String,
    /// What it does to pods that do not tolerate it.
    #[schemars(transform = IgnoresCase)]
    effect: TaintEffect,
}

choices! {
    /// What a taint does to pods that do not tolerate it.
    enum TaintEffect {
        /// No new one is placed on the node.
        NoSchedule = "NO_SCHEDULE",
        /// New ones go elsewhere if they can.
        PreferNoSchedule = "PREFER_NO_SCHEDULE",
        /// Running ones are evicted too.
        NoExecute = "NO_EXECUTE",
    }
}

/// The limits within which the pool grows and shrinks.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureNodePoolAutoscaling {
    /// The fewest nodes.
    #[schemars(range(min = 1, max = 50))]
    pub min_node_count: i32,
    /// The most nodes.
    #[schemars(range(min = 1, max = 50))]
    pub max_node_count: i32,
}

/// How full a node may get.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureNodePoolMaxPodsConstraint {
    /// The most pods on one node.
    #[schemars(range(min = 1))]
    max_pods_per_node: i32,
}

/// What Google does for the nodes unasked.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureNodePoolManagement {
    /// Whether a node that keeps failing its health checks is replaced.
    #[schemars(extend("default" = false))]
    auto_repair: bool,
}
