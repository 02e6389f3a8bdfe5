//! A fleet, with or without a hub cluster.

use std::collections::BTreeMap;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::MODULE;
use super::arm::{Arm, ArmId, fleets_path};
use super::fields::{self, id_form, own_id, own_name};
use super::hub::{self, FleetHubProfile};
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
    #[schemars(transform = flags([SelectsTarget, Replaces, ServerFilled, ComparedBy(normalized_location)]))]
    location: Option<String>,
    /// Tags. Those that others add, such as Azure Policy, are left alone.
    #[serde(default)]
    #[schemars(transform = Shared)]
    tags: BTreeMap<String, String>,
    /// The fleet's managed identity.
    identity: Option<FleetIdentity>,
    /// Gives the fleet a hub cluster, which update runs do not need. A hub can be added in place;
    /// changing or removing it replaces the fleet.
    //
    // Azure keeps the hub of a failed update, so reverting that cannot be verified.
    #[schemars(transform = flags([Replaces, ResetsToVendorDefault, Wire("properties.hubProfile")]))]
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
    #[schemars(transform = ComparedBy(normalized_location))]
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

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        if let Some(hub) = &self.hub_profile
            && old.is_none_or(|old| old.hub_profile != self.hub_profile)
        {
            let assigned = self.identity.iter().flat_map(|it| &it.user_assigned_identities);
            hub.check(assigned.count() > 0, findings);
        }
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
            // Azure has two spellings of "no identity", so the program's spelling is kept.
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
        self.write(cx, &arm, &id, change).await?;
        // The saved inputs lack the hub until an update has seen every member join it.
        let lacks_hub = |fleet: &Self| fleet.hub_profile.is_none();
        if !lacks_hub(&change.program)
            && (lacks_hub(&change.live) || change.earlier.first().is_some_and(lacks_hub))
        {
            hub::join_members(cx, &arm, &id).await?;
        }
        Ok(())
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

    async fn write(
        &self,
        cx: &Context,
        arm: &Arm,
        id: &ArmId,
        change: &Change<Self>,
    ) -> Result<()> {
        // Azure never removes a hub, not even one that a failed update has left.
        let hub_profile = self.hub_profile.as_ref().or(change.live.hub_profile.as_ref()).cloned();
        let (mut body, mut live) =
            (Self { hub_profile, ..self.clone() }.body(), change.live.body());
        let differs = body != live;
        // A PUT would reconcile the hub as well, which takes minutes.
        live["tags"] = json!(self.tags);
        if differs
            && body == live
            && arm.patch(cx, id, &change.raw, &json!({ "tags": self.tags })).await?
        {
            return Ok(());
        }
        if self.identity.is_none() && change.live.identity.is_some() {
            body["identity"] = json!({ "type": "None" });
        }
        arm.update(cx, id, &change.raw, &body, differs).await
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

/// Normalises a location, so that `West US` equals `westus`.
fn normalized_location(text: &str) -> String {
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
