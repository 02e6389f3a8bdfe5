//! A reusable order of upgrade.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MODULE;
use super::arm::{Arm, Collection::UpdateStrategies};
use super::fields::{self, InFleet, fleet_id, id_form, own_id, own_name, parent_fleet};
use super::stages::{self, FleetStage};
use crate::operation::Result;
use crate::resource::Flag::*;
use crate::resource::{
    Change, Context, Description, Findings, Leftovers, Listed, Live, Nothing, Resource, Saved,
    Timeouts,
};

/// The stages in which a fleet is upgraded, for update runs and auto-upgrade profiles to refer to.
/// A run copies them when it is created, so an edit reaches later runs only.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetUpdateStrategy {
    /// The strategy's name.
    #[schemars(length(max = 50), transform = own_name())]
    name: String,
    /// The ID of the fleet.
    #[schemars(transform = parent_fleet())]
    kubernetes_fleet_manager_id: String,
    /// The stages, in the order in which they run.
    #[schemars(length(min = 1), transform = Wire("properties.strategy.stages"))]
    stages: Vec<FleetStage>,
    /// Limits on how long each operation may take. 30 minutes by default.
    #[schemars(transform = Local)]
    timeouts: Option<Timeouts>,
}

#[async_trait]
impl Resource for FleetUpdateStrategy {
    type Outputs = Nothing;
    type Query = InFleet;

    fn describe() -> Description {
        Description::new(MODULE, "FleetUpdateStrategy")
            .imported_by(&[id_form!("/updateStrategies/NAME")])
            .alias("azure:containerservice/fleetUpdateStrategy:FleetUpdateStrategy")
            .unique_by(&["kubernetesFleetManagerId", "name"])
            .timeout_minutes(30)
            .without_lookup()
            .example(concat!(
                "kubernetesFleetManagerId: ",
                id_form!(""),
                "
stages:
  - name: canary
    groups:
      - name: canary
    afterStageWaitInSeconds: 3600
  - name: production
    beforeGates:
      - displayName: Canary looks healthy
    groups:
      - name: europe
      - name: america"
            ))
    }

    fn check(&self, _old: Option<&Self>, findings: &mut Findings) {
        stages::check(&self.stages, findings);
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let id = fleet_id(&self.kubernetes_fleet_manager_id)?.child(UpdateStrategies, &self.name);
        cx.platform::<Arm>()?.create(cx, &id, &fields::body(self)).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        fields::read(cx, saved, Some(UpdateStrategies), |live, id| {
            live.inputs.kubernetes_fleet_manager_id = id.fleet_id();
            stages::drop_defaults(&mut live.inputs.stages);
        })
        .await
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let id = own_id(cx, &change.id, Some(UpdateStrategies))?;
        let differs = !stages::same(&self.stages, &change.live.stages);
        cx.platform::<Arm>()?.update(cx, &id, &change.raw, &fields::body(self), differs).await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        fields::delete(cx, &saved.id, Some(UpdateStrategies)).await
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(fields::leftover(
            &fleet_id(&self.kubernetes_fleet_manager_id)?.child(UpdateStrategies, &self.name),
        ))
    }

    async fn list(cx: &Context, query: &InFleet) -> Result<Vec<Listed>> {
        fields::list(cx, &query.kubernetes_fleet_manager_id, UpdateStrategies).await
    }
}
