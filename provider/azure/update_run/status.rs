//! How far a run has come, as outputs and in words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::FleetUpdateState as State;
use super::upgrade::FleetNodeImageVersion;
use crate::resource::Flag::{ReadFrom, StableWhile};
use crate::resource::choices;

/// A status line names this many members, and counts the rest.
const MOST_NAMED: usize = 3;

choices! {
    /// Where a run, or a part of it, stands.
    pub open enum FleetUpdateState {
        /// Its turn has not come.
        NotStarted = "NotStarted",
        /// Under way.
        Running = "Running",
        /// Held by a gate, a maintenance window, or a version that the region does not have yet.
        Pending = "Pending",
        /// Waiting for the upgrades in flight, to end as `Stopped` or `Failed`.
        Stopping = "Stopping",
        /// Stopped on request. It can be resumed.
        Stopped = "Stopped",
        /// Left out on request, or because there was nothing to do.
        Skipped = "Skipped",
        /// A member's upgrade failed. It can be resumed.
        Failed = "Failed",
        /// Done.
        Completed = "Completed",
    }
}

impl State {
    /// State that another package wrote has no `state`, so an update checks again before it writes.
    pub fn has_started(&self) -> bool {
        !matches!(self.as_str(), "" | "NotStarted")
    }

    pub fn is_under_way(&self) -> bool {
        matches!(self, Self::Running | Self::Pending | Self::Stopping)
    }

    pub fn is_done(&self) -> bool {
        // Preview versions of the API have a state for a run that completed with failures.
        matches!(self, Self::Completed | Self::Skipped) || self.as_str() == "PartiallyCompleted"
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunStatus {
    /// What an entry of `skips` or `approvedGates` must give as its `run`, such as `prod@1.36.1`.
    #[schemars(transform = StableWhile("managedClusterUpdate"))]
    pub run_key: String,
    /// Where the run stands.
    #[schemars(transform = ReadFrom("properties.status.status.state"))]
    pub state: State,
    /// When the run started.
    #[schemars(transform = ReadFrom("properties.status.status.startTime"))]
    start_time: Option<String>,
    /// When the run ended.
    #[schemars(transform = ReadFrom("properties.status.status.completedTime"))]
    completed_time: Option<String>,
    /// Why the run failed, if it did.
    #[schemars(transform = ReadFrom("properties.status.status.error"))]
    pub error: Option<String>,
    /// Where each stage, group and member stands.
    #[schemars(transform = ReadFrom("properties.status.stages"))]
    pub stage_statuses: Vec<FleetStageStatus>,
    /// The node images that Azure pinned for the run.
    #[schemars(transform = ReadFrom("properties.status.nodeImageSelection.selectedNodeImageVersions"))]
    selected_node_image_versions: Vec<FleetNodeImageVersion>,
    /// The ID of the auto-upgrade profile that made the run, if one did.
    #[schemars(transform = ReadFrom("properties.autoUpgradeProfileId"))]
    auto_upgrade_profile_id: Option<String>,
}

/// Where a stage stands.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetStageStatus {
    /// The stage's name.
    pub name: String,
    /// The stage's state.
    #[schemars(transform = ReadFrom("status.state"))]
    pub state: State,
    /// The stage's groups.
    pub groups: Vec<FleetGroupStatus>,
    /// The gates before the stage.
    pub before_gates: Vec<FleetGateStatus>,
    /// The gates after the stage.
    pub after_gates: Vec<FleetGateStatus>,
    /// The state of the wait after the stage, if it has one.
    #[schemars(transform = ReadFrom("afterStageWaitStatus.status.state"))]
    pub after_stage_wait_state: Option<State>,
}

/// Where a group stands.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetGroupStatus {
    /// The group's name.
    pub name: String,
    /// The group's state.
    #[schemars(transform = ReadFrom("status.state"))]
    pub state: State,
    /// The members that were in the group when the run was created.
    pub members: Vec<FleetMemberStatus>,
    /// The gates before the group.
    pub before_gates: Vec<FleetGateStatus>,
    /// The gates after the group.
    pub after_gates: Vec<FleetGateStatus>,
}

/// Where a member's upgrade stands.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetMemberStatus {
    /// The member's name.
    pub name: String,
    /// The ID of its cluster.
    #[schemars(transform = ReadFrom("clusterResourceId"))]
    kubernetes_cluster_id: String,
    /// The member's state.
    #[schemars(transform = ReadFrom("status.state"))]
    pub state: State,
    /// When its upgrade started.
    #[schemars(transform = ReadFrom("status.startTime"))]
    start_time: Option<String>,
    /// When its upgrade ended.
    #[schemars(transform = ReadFrom("status.completedTime"))]
    completed_time: Option<String>,
    /// Azure's note, such as why the member is pending or was skipped.
    pub message: Option<String>,
    /// Why its upgrade failed, if it did.
    #[schemars(transform = ReadFrom("status.error"))]
    pub error: Option<String>,
}

/// Where a gate stands.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetGateStatus {
    /// The gate's display name.
    pub display_name: Option<String>,
    /// The gate's ID, once the run has reached it.
    pub gate_id: Option<String>,
    /// The gate's state. `Pending` means that it awaits approval.
    #[schemars(transform = ReadFrom("status.state"))]
    pub state: State,
}

impl RunStatus {
    pub fn groups(&self) -> impl Iterator<Item = &FleetGroupStatus> {
        self.stage_statuses.iter().flat_map(|stage| &stage.groups)
    }

    pub fn members(&self) -> impl Iterator<Item = &FleetMemberStatus> {
        self.groups().flat_map(|group| &group.members)
    }

    /// Such as "stage 2/3 (canary), 2/6 members done, upgrading web-1".
    pub fn progress(&self) -> String {
        let done = self.members().filter(|member| member.state.is_done()).count();
        let mut parts = vec![format!("{done}/{} members done", self.members().count())];
        let mut stages = self.stage_statuses.iter().enumerate();
        if let Some((at, stage)) =
            stages.find(|(_, stage)| !stage.state.is_done() || stage.is_pausing())
        {
            parts.insert(
                0,
                format!("stage {}/{} ({})", at + 1, self.stage_statuses.len(), stage.name),
            );
            parts.extend(stage.is_pausing().then(|| "pausing after the stage".to_owned()));
        }
        let in_flight =
            self.members().filter(|m| matches!(m.state, State::Running | State::Stopping));
        parts.extend(some_of("upgrading", in_flight.map(|member| member.name.clone())));
        let held = self.members().filter(|member| member.state == State::Pending);
        let held = held.filter_map(|m| Some(format!("{} ({})", m.name, m.message.as_ref()?)));
        parts.extend(some_of("holding", held));
        parts.extend((self.state == State::Stopping).then(|| "stopping".to_owned()));
        parts.join(", ")
    }
}

impl FleetStageStatus {
    fn is_pausing(&self) -> bool {
        self.after_stage_wait_state.as_ref().is_some_and(State::is_under_way)
    }
}

pub fn some_of(verb: &str, mut names: impl Iterator<Item = String>) -> Option<String> {
    let mut named: Vec<_> = names.by_ref().take(MOST_NAMED).collect();
    named.extend(Some(names.count()).filter(|rest| *rest > 0).map(|rest| format!("{rest} more")));
    (!named.is_empty()).then(|| format!("{verb} {}", named.join(" and ")))
}
