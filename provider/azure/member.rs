//! A cluster's membership of a fleet.

use std::collections::BTreeMap;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MODULE;
use super::arm::{Arm, Collection::Members};
use super::fields::{
    self, fleet_id, id_form, is_fleet_id, is_name, own_id, own_name, parent_fleet,
};
use crate::operation::Result;
use crate::resource::Flag::*;
use crate::resource::{
    Change, Context, Description, Findings, Leftovers, Listed, Live, Resource, Saved, Timeouts,
    flags, rule,
};

/// Azure labels every member under this prefix.
const AZURES_OWN: &str = "fleet.azure.com/";

/// Joins an AKS or Arc-enabled cluster to a fleet. Deleting the member leaves the cluster running.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetMember {
    /// The member's name in the fleet.
    #[schemars(length(max = 50), transform = own_name())]
    name: String,
    /// The ID of the fleet.
    #[schemars(transform = parent_fleet())]
    kubernetes_fleet_id: String,
    /// The ID of the cluster. A cluster can be in one fleet only.
    #[schemars(transform = flags([Replaces, IgnoresCase, CheckedBy(is_cluster_id), Wire("properties.clusterResourceId")]))]
    kubernetes_cluster_id: String,
    /// The update group, by which a stage selects its members.
    #[schemars(length(max = 50), transform = flags([CheckedBy(is_name), Wire("properties.group")]))]
    group: Option<String>,
    /// Labels, without those that Azure adds under `fleet.azure.com/`.
    #[serde(default)]
    #[schemars(transform = Wire("properties.labels"))]
    labels: BTreeMap<String, String>,
    /// Limits on how long each operation may take. 30 minutes by default.
    #[schemars(transform = Local)]
    timeouts: Option<Timeouts>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemberOutputs {
    /// How Azure's last operation on the member went, such as `Succeeded`.
    #[schemars(transform = ReadFrom("properties.provisioningState"))]
    provisioning_state: String,
}

/// The fleet whose members to list.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemberQuery {
    /// The ID of the fleet.
    #[schemars(transform = flags([Parent("flotilla:azure:Fleet"), CheckedBy(is_fleet_id)]))]
    kubernetes_fleet_id: String,
}

#[async_trait]
impl Resource for FleetMember {
    type Outputs = MemberOutputs;
    type Query = MemberQuery;

    fn describe() -> Description {
        Description::new(MODULE, "FleetMember")
            .imported_by(&[id_form!("/members/NAME")])
            .alias("azure:containerservice/fleetMember:FleetMember")
            .unique_by(&["kubernetesFleetId", "name"])
            .unique_by(&["kubernetesClusterId"])
            .timeout_minutes(30)
            .without_lookup()
            .example(concat!(
                "kubernetesFleetId: ", id_form!(""), "\n",
                "kubernetesClusterId: /subscriptions/SUBSCRIPTION/resourceGroups/GROUP/providers/Microsoft.ContainerService/managedClusters/web\n",
                "group: canary",
            ))
    }

    fn check(&self, _old: Option<&Self>, findings: &mut Findings) {
        if self.labels.keys().any(|key| key.starts_with(AZURES_OWN)) {
            findings
                .fail("labels", format!("cannot have keys under `{AZURES_OWN}`, which Azure sets"));
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let id = fleet_id(&self.kubernetes_fleet_id)?.child(Members, &self.name);
        cx.platform::<Arm>()?.create(cx, &id, &fields::body(self)).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        fields::read(cx, saved, Some(Members), |live, id| {
            live.inputs.kubernetes_fleet_id = id.fleet_id();
            live.inputs.labels.retain(|key, _| !key.starts_with(AZURES_OWN));
            live.inputs.group.take_if(|group| group.is_empty());
        })
        .await
    }

    /// This sends a PUT, because a PATCH can neither clear the group nor drop a label. Azure
    /// restores its own labels.
    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let (id, body) = (own_id(cx, &change.id, Some(Members))?, fields::body(self));
        let differs = body != fields::body(&change.live);
        cx.platform::<Arm>()?.update(cx, &id, &change.raw, &body, differs).await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        fields::delete(cx, &saved.id, Some(Members)).await
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(fields::leftover(&fleet_id(&self.kubernetes_fleet_id)?.child(Members, &self.name)))
    }

    async fn list(cx: &Context, query: &MemberQuery) -> Result<Vec<Listed>> {
        fields::list(cx, &query.kubernetes_fleet_id, Members).await
    }
}

fn is_cluster_id(text: &str) -> Result<(), String> {
    let lower = text.to_lowercase();
    let valid = matches!(
        lower.split('/').collect::<Vec<_>>()[..],
        ["", "subscriptions", _, "resourcegroups", _, "providers", _, "managedclusters" | "connectedclusters", name]
            if !name.is_empty()
    );
    rule(
        valid,
        "must be the ID of an AKS or Arc-enabled cluster, as `az aks show --query id` prints it",
    )
}
