//! A fleet, with or without a hub cluster.

use std::collections::BTreeMap;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::MODULE;
use super::arm::{Arm, ArmId, fleets_path};
use super::fields::{self, id_form, own_id, own_name};
use crate::json::{entries, put};
use crate::operation::Result;
use crate::resource::Flag::*;
use crate::resource::{
    Change, Context, Description, Differences, Findings, Leftovers, Listed, Live, Resource, Saved,
    Timeouts, choices, flags, rule,
};

/// A fleet of Azure Kubernetes Fleet Manager: a set of clusters that are upgraded together.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fleet {
    /// The fleet's name.
    #[schemars(length(max = 63), transform = own_name())]
    name: String,
    /// The resource group, in the provider's subscription.
    #[schemars(length(max = 90), transform = flags([Replaces, InId, NotSent, IgnoresCase, CheckedBy(is_group_name)]))]
    resource_group_name: String,
    /// The region. By default the provider's `location`, or else the resource group's.
    #[schemars(transform = flags([SelectsTarget, Replaces, ServerFilled, ComparedBy(squeezed)]))]
    location: Option<String>,
    /// Tags. Those that others add, such as Azure Policy, are left alone.
    #[serde(default)]
    #[schemars(transform = Shared)]
    tags: BTreeMap<String, String>,
    /// The fleet's managed identity.
    identity: Option<FleetIdentity>,
    /// Gives the fleet a hub cluster, which update runs do not need. A hub can be added in place;
    /// changing or removing it replaces the fleet.
    #[schemars(transform = flags([Replaces, Wire("properties.hubProfile")]))]
    hub_profile: Option<FleetHubProfile>,
    /// Limits on how long each operation may take. 30 minutes by default.
    #[schemars(transform = Local)]
    timeouts: Option<Timeouts>,
}

/// The managed identity of a fleet.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FleetIdentity {
    /// Which kinds of identity the fleet has.
    #[schemars(transform = ComparedBy(squeezed))]
    r#type: FleetIdentityType,
    /// The IDs of the user-assigned identities.
    #[serde(default)]
    #[schemars(transform = flags([Set, IgnoresCase, AlwaysManaged, NotSent]))]
    user_assigned_identities: Vec<String>,
    /// The object ID of the system-assigned identity.
    #[schemars(transform = flags([Output, NotSent, StableWhile("type")]))]
    principal_id: Option<String>,
    /// The tenant of the system-assigned identity.
    #[schemars(transform = flags([Output, NotSent, StableWhile("type")]))]
    tenant_id: Option<String>,
}

choices! {
    /// The kinds of managed identity.
    enum FleetIdentityType {
        /// No identity.
        None = "None",
        /// One that Azure makes for the fleet.
        SystemAssigned = "SystemAssigned",
        /// Those in `userAssignedIdentities`.
        UserAssigned = "UserAssigned",
        /// Both kinds.
        SystemAndUserAssigned = "SystemAssigned, UserAssigned",
    }
}

/// The hub cluster of a fleet.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FleetHubProfile {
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
    /// Keeps the API server off the internet.
    #[schemars(extend("default" = false))]
    enable_private_cluster: bool,
    /// Puts the API server into the subnet `subnetId`.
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

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetOutputs {
    /// How Azure's last operation on the fleet went, such as `Succeeded`.
    #[schemars(transform = ReadFrom("properties.provisioningState"))]
    provisioning_state: String,
}

/// Where to look for fleets.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetQuery {
    /// The subscription, if not the provider's.
    #[schemars(transform = SelectsTarget)]
    subscription_id: Option<String>,
    /// The resource group. All of them by default.
    #[schemars(transform = SelectsTarget)]
    resource_group_name: Option<String>,
}

#[async_trait]
impl Resource for Fleet {
    type Outputs = FleetOutputs;
    type Query = FleetQuery;

    fn describe() -> Description {
        Description::new(MODULE, "Fleet")
            .imported_by(&[id_form!("")])
            .alias("azure:containerservice/kubernetesFleetManager:KubernetesFleetManager")
            .unique_by(&["resourceGroupName", "name"])
            .timeout_minutes(30)
            .example("resourceGroupName: platform\nlocation: westeurope\ntags:\n  team: platform")
    }

    fn check(&self, _old: Option<&Self>, findings: &mut Findings) {
        if let Some(identity) = &self.identity
            && identity.r#type.as_str().contains("UserAssigned")
                == identity.user_assigned_identities.is_empty()
        {
            let reason = "must be set exactly when `type` includes UserAssigned";
            findings.fail("identity.userAssignedIdentities", reason).given(&["identity.type"]);
        }
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        // pulumi-azure saves a `hubProfile` that it never sent, and no `provisioningState`.
        if saved.last_seen.hub_profile.is_none() || saved.outputs.provisioning_state.is_empty() {
            differences.update_on("hubProfile");
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let (arm, id) = (cx.platform::<Arm>()?, self.new_id(cx).await?);
        let mut body = self.body();
        if self.location.is_none() {
            body["location"] = arm.default_location(cx, &id).await?.into();
        }
        arm.create(cx, &id, &body).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        fields::read(cx, saved, None, |live, id| {
            let fleet = &mut live.inputs;
            fleet.resource_group_name.clone_from(&id.resource_group);
            // Azure says "no identity" in two ways. The program's way is kept.
            let is_none = |identity: &FleetIdentity| identity.r#type == FleetIdentityType::None;
            match fleet.identity.as_mut().filter(|identity| !is_none(identity)) {
                Some(identity) => {
                    let assigned = entries(&live.raw["identity"]["userAssignedIdentities"]);
                    identity.user_assigned_identities =
                        assigned.map(|(id, _)| id.clone()).collect();
                }
                None => fleet.identity = saved.inputs.identity.clone().filter(is_none),
            }
        })
        .await
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let (arm, id) = (cx.platform::<Arm>()?, own_id(cx, &change.id, None)?);
        // Azure removes no hub, not even one that a failed update has left.
        let hub_profile = self.hub_profile.as_ref().or(change.live.hub_profile.as_ref()).cloned();
        let (mut body, mut live) =
            (Self { hub_profile, ..self.clone() }.body(), change.live.body());
        let differs = body != live;
        // A PUT would reconcile the hub as well, which takes minutes.
        live["tags"] = json!(self.tags);
        if differs
            && body == live
            && arm.patch(cx, &id, &change.raw, &json!({ "tags": self.tags })).await?
        {
            return Ok(());
        }
        if self.identity.is_none() && change.live.identity.is_some() {
            body["identity"] = json!({ "type": "None" });
        }
        arm.update(cx, &id, &change.raw, &body, differs).await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        fields::delete(cx, &saved.id, None).await
    }

    async fn leftovers(&self, cx: &Context) -> Result<Leftovers> {
        Ok(fields::leftover(&self.new_id(cx).await?))
    }

    async fn list(cx: &Context, query: &FleetQuery) -> Result<Vec<Listed>> {
        let arm = cx.platform::<Arm>()?;
        let subscription = match &query.subscription_id {
            Some(subscription) => subscription,
            None => arm.subscription(cx).await?,
        };
        arm.list(cx, &fleets_path(subscription, query.resource_group_name.as_deref()), None).await
    }
}

impl Fleet {
    async fn new_id(&self, cx: &Context) -> Result<ArmId> {
        Ok(ArmId {
            subscription: cx.platform::<Arm>()?.subscription(cx).await?.to_owned(),
            resource_group: self.resource_group_name.clone(),
            fleet: self.name.clone(),
            child: None,
        })
    }

    fn body(&self) -> Json {
        let mut body = fields::body(self);
        let assigned = self.identity.iter().flat_map(|identity| &identity.user_assigned_identities);
        let assigned: BTreeMap<_, _> = assigned.map(|id| (id, json!({}))).collect();
        if !assigned.is_empty() {
            put(&mut body, "identity.userAssignedIdentities", json!(assigned));
        }
        body
    }
}

/// `West US` is `westus`.
fn squeezed(text: &str) -> String {
    text.replace(' ', "").to_lowercase()
}

fn is_group_name(text: &str) -> Result<(), String> {
    let allowed = |c: char| c.is_alphanumeric() || "-_.()".contains(c);
    let valid = !text.is_empty() && text.chars().all(allowed) && !text.ends_with('.');
    rule(
        valid,
        "must be a resource group's name: letters, digits and -_.(), with no dot at the end",
    )
}
