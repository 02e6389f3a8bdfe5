//! A fleet's hub cluster: its settings, what they need, and joining the members to a new one.

use futures::{StreamExt, TryStreamExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::arm::{Arm, ArmId, Collection::Members};
use crate::json::{remove, text};
use crate::operation::{During, Operation, Result};
use crate::resource::Flag::*;
use crate::resource::{Findings, flags};

const PARALLEL_JOINS: usize = 16;

/// The hub cluster of a fleet.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetHubProfile {
    /// What the hub's host name starts with.
    #[schemars(length(max = 54), regex(pattern = "^[a-zA-Z0-9]([-a-zA-Z0-9]*[a-zA-Z0-9])?$"))]
    dns_prefix: Option<String>,
    /// How the hub's API server is reached.
    api_server_access_profile: Option<FleetApiServerAccessProfile>,
    /// The hub's node.
    agent_profile: Option<FleetAgentProfile>,
    /// The host name of the hub's API server.
    #[schemars(transform = flags([Output, NotSent, Stable]))]
    fqdn: Option<String>,
    /// The host name that the Azure portal uses.
    #[schemars(transform = flags([Output, NotSent, Stable]))]
    portal_fqdn: Option<String>,
    /// The hub's Kubernetes version, which Azure keeps current.
    #[schemars(transform = flags([Output, NotSent, Stable]))]
    kubernetes_version: Option<String>,
}

/// How a hub's API server is reached.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FleetApiServerAccessProfile {
    /// Keeps the API server off the internet. It needs `agentProfile.subnetId`, on which Fleet's
    /// service principal must be Network Contributor.
    #[schemars(extend("default" = false))]
    enable_private_cluster: bool,
    /// Puts the API server into the subnet `subnetId`. It needs a user-assigned identity.
    #[schemars(extend("default" = false))]
    enable_vnet_integration: bool,
    /// The ID of the API server's subnet.
    #[schemars(transform = IgnoresCase)]
    subnet_id: Option<String>,
}

/// The node of a hub.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FleetAgentProfile {
    /// The ID of the node's subnet. Azure makes one by default.
    #[schemars(transform = IgnoresCase)]
    subnet_id: Option<String>,
    /// The node's size, such as `Standard_D2s_v5`. Azure picks one by default.
    #[schemars(transform = flags([IgnoresCase, ServerFilled]))]
    vm_size: Option<String>,
}

impl FleetHubProfile {
    /// Checks Azure's rules for a new hub in preview, because Azure takes minutes to refuse one.
    pub fn check(&self, has_user_identity: bool, findings: &mut Findings) {
        const PRIVATE: &str = "hubProfile.apiServerAccessProfile.enablePrivateCluster";
        const INTEGRATED: &str = "hubProfile.apiServerAccessProfile.enableVnetIntegration";
        const SUBNET: &str = "hubProfile.agentProfile.subnetId";
        let Some(access) = &self.api_server_access_profile else { return };
        let has_subnet = self.agent_profile.as_ref().is_some_and(|agent| agent.subnet_id.is_some());
        if access.enable_private_cluster && !has_subnet {
            findings.fail(SUBNET, "is required for a private hub").given(&[PRIVATE]);
        } else if access.enable_private_cluster {
            let need = "needs the service principal \"Azure Kubernetes Service - Fleet RP\" to be \
                        Network Contributor on the agent's subnet, which a preview cannot check";
            findings.warn(PRIVATE, need);
        }
        if access.enable_vnet_integration && !has_user_identity {
            findings.fail(INTEGRATED, "needs a user-assigned `identity`").given(&["identity"]);
        }
    }
}

/// Members that are older than the hub join it only when they are written again, unchanged.
pub async fn join_members(op: &Operation, arm: &Arm, fleet: &ArmId) -> Result<()> {
    let members = arm.items(op, &fleet.path_of(Members)).await?;
    let joins: Vec<_> = members.iter().map(|member| join(op, arm, fleet, member)).collect();
    futures::stream::iter(joins).buffer_unordered(PARALLEL_JOINS).try_collect().await
}

async fn join(op: &Operation, arm: &Arm, fleet: &ArmId, listed: &Json) -> Result<()> {
    let id = fleet.child(Members, text(&listed["name"]));
    // The member is read again, because a long time may have passed since it was listed.
    let Some(member) = arm.at_rest_or_gone(op, &id).await? else { return Ok(()) };
    let mut body = json!({ "properties": member["properties"] });
    remove(&mut body, &["properties.status", "properties.provisioningState"]);
    let joined = arm.update(op, &id, &member, &body, true).await;
    joined.during(format!("joining the member {} to the hub", id.name()))
}
