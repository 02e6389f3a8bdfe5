//! An upgrade of a fleet: defined, started, followed and resumed.

mod decisions;
mod outcome;
mod preflight;
mod status;
mod steering;
mod upgrade;
mod warnings;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use self::decisions::{Decisions, FleetGateApproval, FleetSkip};
use self::status::{FleetUpdateState as State, RunStatus};
use self::steering::Run;
use self::upgrade::FleetClusterUpdate;
use super::MODULE;
use super::arm::{Arm, ArmId, Collection::UpdateRuns};
use super::fields::{
    self, InFleet, fleet_id, id_form, is_strategy_id, own_id, own_name, parent_fleet,
};
use super::stages::{self, FleetStage};
use crate::json::take;
use crate::operation::{Error, Result};
use crate::readiness::Preflight;
use crate::resource::Flag::*;
use crate::resource::{
    Change, Context, Description, Differences, Findings, Leftovers, Listed, Live, Moment,
    Readiness, Resource, Saved, Timeouts, choices, flags,
};

/// The inputs that Azure stores, and lets nobody edit once the run has started.
const DEFINITION: [&str; 3] = ["managedClusterUpdate", "fleetUpdateStrategyId", "stages"];

/// Upgrades the members of a fleet, stage by stage. With `desiredState: Completed`, `pulumi up`
/// starts the run and returns when every member is upgraded.
///
/// Azure settles which members a run covers when it is created, so make it depend on them. Once it
/// has started, a change to anything but `desiredState`, `skips`, `approvedGates` or `timeouts`
/// replaces it with a new run. Deleting a run stops it first, and rolls nothing back.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetUpdateRun {
    /// The run's name.
    #[schemars(length(max = 50), transform = own_name())]
    name: String,
    /// The ID of the fleet.
    #[schemars(transform = parent_fleet())]
    kubernetes_fleet_manager_id: String,
    /// What to do to each cluster.
    #[schemars(transform = Wire("properties.managedClusterUpdate"))]
    managed_cluster_update: FleetClusterUpdate,
    /// The ID of the strategy whose stages the run copies, in place of `stages`.
    #[schemars(transform = flags([AlwaysManaged, IgnoresCase, CheckedBy(is_strategy_id), Wire("properties.updateStrategyId")]))]
    fleet_update_strategy_id: Option<String>,
    /// The stages, in order. With neither these nor a strategy, members upgrade one by one.
    #[serde(default)]
    #[schemars(transform = flags([AlwaysManaged, Wire("properties.strategy.stages")]))]
    stages: Vec<FleetStage>,
    /// Where `pulumi up` takes the run. When unset, the run is defined but never started or stopped.
    #[schemars(transform = Trigger)]
    desired_state: Option<FleetDesiredState>,
    /// What to leave out of the run. Azure cannot undo a skip, so removing an entry does nothing.
    #[serde(default)]
    #[schemars(transform = flags([Trigger, Set]))]
    skips: Vec<FleetSkip>,
    /// The gates to approve when the run reaches them. No other gate is ever approved.
    #[serde(default)]
    #[schemars(transform = flags([Trigger, Set]))]
    approved_gates: Vec<FleetGateApproval>,
    /// How the members are checked before a new version is rolled out.
    #[schemars(transform = Local)]
    preflight: Option<Preflight>,
    /// Limits on how long each operation may take. 24 hours by default. The run outlasts them.
    #[schemars(transform = Local)]
    timeouts: Option<Timeouts>,
}

choices! {
    /// Where `pulumi up` takes an update run.
    enum FleetDesiredState {
        /// Start or resume it, and return.
        Running = "Running",
        /// Start or resume it, and return when it is done.
        Completed = "Completed",
        /// Stop it, and return when the upgrades in flight have ended.
        Stopped = "Stopped",
    }
}

#[async_trait]
impl Resource for FleetUpdateRun {
    type Outputs = RunStatus;
    type Query = InFleet;

    fn describe() -> Description {
        Description::new(MODULE, "FleetUpdateRun")
            .imported_by(&[id_form!("/updateRuns/NAME")])
            .alias("azure:containerservice/fleetUpdateRun:FleetUpdateRun")
            .unique_by(&["kubernetesFleetManagerId", "name"])
            .timeout_minutes(24 * 60)
            .preflight_on(
                "managedClusterUpdate.upgrade.kubernetesVersion",
                &["kubernetesFleetManagerId", "fleetUpdateStrategyId", "stages", "skips"],
            )
            .preflight_also_on("desiredState")
            .example(concat!(
                "kubernetesFleetManagerId: ",
                id_form!(""),
                "
managedClusterUpdate:
  upgrade:
    type: Full
    kubernetesVersion: 1.36.1
stages:
  - name: canary
    groups:
      - name: canary
  - name: production
    groups:
      - name: europe
desiredState: Completed"
            ))
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        self.managed_cluster_update.check(findings);
        if let Some(old) = old {
            self.managed_cluster_update.warn_of_downgrade(&old.managed_cluster_update, findings);
        }
        stages::check(&self.stages, findings);
        if !self.stages.is_empty() {
            findings.at_most_one(&["fleetUpdateStrategyId", "stages"]);
        }
        self.decisions().check(&self.name, findings);
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        let status = &saved.outputs;
        // An update that edited the run, started it and then failed has left older inputs in state.
        if status.state.has_started() && !self.is_defined_as(&saved.last_seen) {
            DEFINITION.into_iter().for_each(|path| differences.replace_on(path));
        }
        if differences.replaces() {
            // Two runs must not upgrade the same clusters at once, and one that was last seen
            // stopped or failed may have been resumed since.
            if status.state.has_started() && !status.state.is_done() {
                differences.delete_before_replace();
            }
            return;
        }
        // An import knows no `desiredState`, and so cannot have found the run unready.
        if self.desired_state.as_ref().is_some_and(|desired| !desired.is_met_by(&status.state))
            && !differences.changes("desiredState")
        {
            differences.force_update("desiredState");
        }
        if self.desired_state != Some(FleetDesiredState::Stopped)
            && !self.decisions().gates_to_approve(status).is_empty()
            && !differences.changes("approvedGates")
        {
            differences.force_update("approvedGates");
        }
        if let Some(warning) = self.stopped_early_warning(status) {
            differences.warn_if_unchanged(warning);
        }
    }

    async fn preview(&self, cx: &Context, saved: Option<&Saved<Self>>) -> Result<()> {
        saved
            .and_then(|saved| self.stopped_early_warning(&saved.outputs))
            .into_iter()
            .for_each(|it| cx.warn(it));
        Ok(())
    }

    /// A run that was defined earlier is judged again when it is first started.
    async fn preflight(
        &self,
        cx: &Context,
        saved: Option<&Saved<Self>>,
        moment: Moment,
    ) -> Result<()> {
        if saved.is_some_and(|saved| saved.outputs.state.has_started()) {
            return Ok(());
        }
        preflight::run(cx, self, moment).await
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let id = fleet_id(&self.kubernetes_fleet_manager_id)?.child(UpdateRuns, &self.name);
        cx.platform::<Arm>()?.create(cx, &id, &self.body()).await?;
        self.steer(cx, &id).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        fields::read(cx, saved, Some(UpdateRuns), |live, id| {
            let run = &mut live.inputs;
            run.kubernetes_fleet_manager_id = id.fleet_id();
            // azurerm writes "" for what is unset.
            run.fleet_update_strategy_id.take_if(|id| id.is_empty());
            run.managed_cluster_update.upgrade.kubernetes_version.take_if(|text| text.is_empty());
            if run.fleet_update_strategy_id.is_some() {
                run.stages.clear();
            }
            stages::drop_defaults(&mut run.stages);
            live.outputs.run_key = run.key();
            if live.readiness == Readiness::Ready {
                let decisions = Decisions { key: run.key(), ..saved.inputs.decisions() };
                let desired = saved.inputs.desired_state.as_ref();
                live.readiness = outcome::readiness(desired, &live.outputs, &decisions);
            }
        })
        .await
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let id = own_id(cx, &change.id, Some(UpdateRuns))?;
        let (differs, state) = (!self.is_defined_as(&change.live), &change.outputs.state);
        if differs && state.has_started() {
            return Err(Error::new(format!(
                "the run is {state} by now, and can no longer be edited"
            ))
            .with_hint("Run `pulumi up --refresh` to replace it with a new run."));
        }
        cx.platform::<Arm>()?.update(cx, &id, &change.raw, &self.body(), differs).await?;
        self.steer(cx, &id).await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let (arm, id) = (cx.platform::<Arm>()?, own_id(cx, &saved.id, Some(UpdateRuns))?);
        let Some(found) = arm.get(cx, &id).await? else { return Ok(()) };
        // Azure would delete a run that is under way, and its upgrades would go on unseen.
        Run { op: cx, arm: &arm, id: &id }.stop(fields::outputs(&found)?).await?;
        arm.delete(cx, &id).await
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(fields::leftover(
            &fleet_id(&self.kubernetes_fleet_manager_id)?.child(UpdateRuns, &self.name),
        ))
    }

    async fn list(cx: &Context, query: &InFleet) -> Result<Vec<Listed>> {
        fields::list(cx, &query.kubernetes_fleet_manager_id, UpdateRuns).await
    }
}

impl FleetUpdateRun {
    /// What skips and approvals call this run. A name alone can outlive an upgrade.
    fn key(&self) -> String {
        format!("{}@{}", self.name, self.managed_cluster_update.target())
    }

    fn decisions(&self) -> Decisions<'_> {
        Decisions { key: self.key(), skips: &self.skips, approvals: &self.approved_gates }
    }

    /// Whether both agree on the inputs that can be edited only before the run starts.
    fn is_defined_as(&self, other: &Self) -> bool {
        let strategy = |run: &Self| run.fleet_update_strategy_id.as_deref().map(str::to_lowercase);
        self.managed_cluster_update.upgrade == other.managed_cluster_update.upgrade
            && strategy(self) == strategy(other)
            && stages::same(&self.stages, &other.stages)
    }

    fn body(&self) -> Json {
        let mut body = fields::body(self);
        if self.stages.is_empty() {
            take(&mut body, "properties.strategy");
        }
        body
    }

    /// The warning for a run that is stopped before its end, because Pulumi lets its dependents go
    /// ahead.
    fn stopped_early_warning(&self, status: &RunStatus) -> Option<String> {
        let is_held =
            self.desired_state == Some(FleetDesiredState::Stopped) && !status.state.is_done();
        is_held.then(|| {
            format!(
                "The run is {} at {}. With `desiredState: Stopped` that counts as done, so its \
                 dependents will go ahead. To hold them back, make them depend on a Gate that \
                 expects the run's `state`.",
                status.state,
                status.progress()
            )
        })
    }

    async fn steer(&self, cx: &Context, id: &ArmId) -> Result<()> {
        let arm = cx.platform::<Arm>()?;
        let run = Run { op: cx, arm: &arm, id };
        let first_seen = run.steer(self.desired_state.as_ref(), &self.decisions()).await?;
        self.stopped_early_warning(&first_seen).into_iter().for_each(|warning| cx.warn(warning));
        if self.desired_state.as_ref().is_some_and(FleetDesiredState::wants_progress) {
            let is_for_all = self.stages.is_empty() && self.fleet_update_strategy_id.is_none();
            warnings::warn_of_uncovered_members(run, &first_seen, is_for_all).await;
        }
        Ok(())
    }
}

impl FleetDesiredState {
    fn wants_progress(&self) -> bool {
        matches!(self, Self::Running | Self::Completed)
    }

    fn is_met_by(&self, state: &State) -> bool {
        match self {
            Self::Running => state.is_done() || matches!(state, State::Running | State::Pending),
            Self::Completed => state.is_done(),
            Self::Stopped | Self::Other(_) => !state.is_under_way(),
        }
    }
}
