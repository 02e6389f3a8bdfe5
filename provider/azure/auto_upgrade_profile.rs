//! Upgrades that Azure starts by itself.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MODULE;
use super::arm::{Arm, Collection::AutoUpgradeProfiles};
use super::fields::{
    self, InFleet, fleet_id, id_form, is_strategy_id, own_id, own_name, parent_fleet,
};
use crate::operation::Result;
use crate::resource::Flag::*;
use crate::resource::{
    Change, Context, Description, Findings, Leftovers, Listed, Live, Resource, Saved, Timeouts,
    choices, flags,
};

/// Has Azure create and start an update run whenever AKS publishes a release on a channel.
/// Those runs are not Pulumi's, and go on when the profile is deleted.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetAutoUpgradeProfile {
    /// The profile's name.
    #[schemars(length(max = 50), transform = own_name())]
    name: String,
    /// The ID of the fleet.
    #[schemars(transform = parent_fleet())]
    kubernetes_fleet_manager_id: String,
    /// Which releases start a run.
    #[schemars(transform = Wire("properties.channel"))]
    channel: FleetUpgradeChannel,
    /// The ID of the strategy that the runs follow. Without one, members upgrade one by one.
    #[schemars(transform = flags([Replaces, IgnoresCase, CheckedBy(is_strategy_id), Wire("properties.updateStrategyId")]))]
    update_strategy_id: Option<String>,
    /// Which node images the runs use. Not for the channel `NodeImage`.
    #[schemars(transform = flags([Replaces, Wire("properties.nodeImageSelection")]))]
    node_image_selection: Option<FleetAutoUpgradeImageSelection>,
    /// The minor version to stay on, such as `1.36`. For the channel `TargetKubernetesVersion`.
    #[schemars(regex(pattern = r"^[0-9]+\.[0-9]+$"))]
    #[schemars(transform = flags([AlwaysManaged, Wire("properties.targetKubernetesVersion")]))]
    target_kubernetes_version: Option<String>,
    /// Follows the target version's long-term support releases.
    #[schemars(extend("default" = false), transform = Wire("properties.longTermSupport"))]
    long_term_support: bool,
    /// Pauses the profile. Runs that have begun go on.
    #[schemars(extend("default" = false), transform = Wire("properties.disabled"))]
    disabled: bool,
    /// Limits on how long each operation may take. 30 minutes by default.
    #[schemars(transform = Local)]
    timeouts: Option<Timeouts>,
}

choices! {
    /// A stream of AKS releases.
    open enum FleetUpgradeChannel {
        /// The latest patch of the second-newest minor version.
        Stable = "Stable",
        /// The latest patch of the newest minor version.
        Rapid = "Rapid",
        /// New node images, with no change of Kubernetes version.
        NodeImage = "NodeImage",
        /// The latest patch of `targetKubernetesVersion`.
        TargetKubernetesVersion = "TargetKubernetesVersion",
    }
}

/// Which node images a profile's runs use.
#[derive(Serialize, Deserialize, JsonSchema)]
struct FleetAutoUpgradeImageSelection {
    /// How the images are picked.
    r#type: FleetAutoUpgradeImageSelectionType,
}

choices! {
    /// How a profile's runs pick node images.
    open enum FleetAutoUpgradeImageSelectionType {
        /// The newest in each cluster's region when its turn comes.
        Latest = "Latest",
        /// The newest that all the regions have when the run starts.
        Consistent = "Consistent",
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProfileOutputs {
    /// When the profile last tried to start a run.
    #[schemars(transform = ReadFrom("properties.autoUpgradeProfileStatus.lastTriggeredAt"))]
    last_triggered_at: Option<String>,
    /// How that went: `Succeeded` or `Failed`.
    #[schemars(transform = ReadFrom("properties.autoUpgradeProfileStatus.lastTriggerStatus"))]
    last_trigger_status: Option<String>,
    /// Why it failed, if it did.
    #[schemars(transform = ReadFrom("properties.autoUpgradeProfileStatus.lastTriggerError"))]
    last_trigger_error: Option<String>,
    /// The Kubernetes or node image versions that it was for.
    #[schemars(transform = ReadFrom("properties.autoUpgradeProfileStatus.lastTriggerUpgradeVersions"))]
    last_trigger_upgrade_versions: Vec<String>,
}

#[async_trait]
impl Resource for FleetAutoUpgradeProfile {
    type Outputs = ProfileOutputs;
    type Query = InFleet;

    fn describe() -> Description {
        Description::new(MODULE, "FleetAutoUpgradeProfile")
            .imported_by(&[id_form!("/autoUpgradeProfiles/NAME")])
            .unique_by(&["kubernetesFleetManagerId", "name"])
            .timeout_minutes(30)
            .without_lookup()
            .example(concat!("kubernetesFleetManagerId: ", id_form!(""), "\nchannel: NodeImage"))
    }

    fn check(&self, _old: Option<&Self>, findings: &mut Findings) {
        let mut fail = |path, reason| findings.fail(path, reason).given(&["channel"]);
        let has_target = self.channel == FleetUpgradeChannel::TargetKubernetesVersion;
        if has_target != self.target_kubernetes_version.is_some() {
            fail(
                "targetKubernetesVersion",
                "must be set exactly when `channel` is TargetKubernetesVersion",
            );
        }
        if self.long_term_support && !has_target {
            fail("longTermSupport", "needs the channel TargetKubernetesVersion");
        }
        if self.channel == FleetUpgradeChannel::NodeImage && self.node_image_selection.is_some() {
            fail("nodeImageSelection", "cannot be set with the channel NodeImage");
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let id =
            fleet_id(&self.kubernetes_fleet_manager_id)?.child(AutoUpgradeProfiles, &self.name);
        cx.platform::<Arm>()?.create(cx, &id, &fields::body(self)).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        fields::read(cx, saved, Some(AutoUpgradeProfiles), |live, id| {
            live.inputs.kubernetes_fleet_manager_id = id.fleet_id();
        })
        .await
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let (id, body) = (own_id(cx, &change.id, Some(AutoUpgradeProfiles))?, fields::body(self));
        let differs = body != fields::body(&change.live);
        cx.platform::<Arm>()?.update(cx, &id, &change.raw, &body, differs).await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        fields::delete(cx, &saved.id, Some(AutoUpgradeProfiles)).await
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(fields::leftover(
            &fleet_id(&self.kubernetes_fleet_manager_id)?.child(AutoUpgradeProfiles, &self.name),
        ))
    }

    async fn list(cx: &Context, query: &InFleet) -> Result<Vec<Listed>> {
        fields::list(cx, &query.kubernetes_fleet_manager_id, AutoUpgradeProfiles).await
    }
}
