//! An update run: the tree of stages, groups, members and gates, and how it is shown.

mod actions;
mod clusters;
mod machine;

use serde::Serialize;
use serde_json::{Value as Json, json};

pub use self::actions::{act, gates};
pub use self::clusters::Clusters;
pub use self::machine::World;
use super::reply::{Answer, sparse, timestamp};
use super::store::Stored;
use super::strategy::{self, GROUP_CONCURRENCY, STAGE_CONCURRENCY, Strategy};
use crate::platforms::json::Fields;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum State {
    #[default]
    NotStarted,
    Running,
    Pending,
    Stopping,
    Stopped,
    Skipped,
    Failed,
    Completed,
}

#[derive(Default)]
struct Status {
    state: State,
    started: Option<String>,
    completed: Option<String>,
    error: Option<Json>,
    /// The simulated time at which what is running ends.
    ends_at: Option<f64>,
}

pub struct Run {
    fleet: String,
    update: Json,
    status: Status,
    stages: Vec<Stage>,
    /// The simulated time at which an accepted start takes effect.
    starts_at: Option<f64>,
}

/// What stages and groups have in common.
struct Part {
    name: String,
    status: Status,
    concurrency: usize,
    before: Vec<Gate>,
    after: Vec<Gate>,
}

struct Stage {
    part: Part,
    groups: Vec<Group>,
    wait: Option<(i32, Status)>,
}

struct Group {
    part: Part,
    members: Vec<Member>,
}

struct Member {
    name: String,
    cluster: String,
    status: Status,
    message: Option<String>,
}

struct Gate {
    display_name: Option<String>,
    /// Made when the run reaches it.
    name: Option<String>,
    status: Status,
}

impl Status {
    fn set(&mut self, state: State) {
        self.state = state;
        match state {
            State::Running => drop(self.started.get_or_insert_with(timestamp)),
            State::Completed | State::Skipped | State::Failed => {
                (self.completed, self.ends_at) = (Some(timestamp()), None);
            }
            _ => {}
        }
    }

    fn is_done(&self) -> bool {
        matches!(self.state, State::Completed | State::Skipped)
    }

    fn is_under_way(&self) -> bool {
        matches!(self.state, State::Running | State::Pending | State::Stopping)
    }

    fn show(&self) -> Json {
        sparse(json!({
            "state": self.state, "startTime": self.started, "completedTime": self.completed, "error": self.error,
        }))
    }
}

impl Part {
    fn plan(step: &strategy::Step, concurrency: usize) -> Self {
        let gate = |gate: &strategy::Gate| Gate {
            display_name: gate.display_name.clone(),
            name: None,
            status: Status::default(),
        };
        let [before, after] =
            [&step.before_gates, &step.after_gates].map(|gates| gates.iter().map(gate).collect());
        Self { name: step.name.clone(), status: Status::default(), concurrency, before, after }
    }

    /// Its status, with `more` fields.
    fn show(&self, fleet: &str, mut more: Json) -> Json {
        let gate = |gate: &Gate| {
            let id = gate.name.as_ref().map(|name| format!("{fleet}/gates/{name}"));
            sparse(
                json!({ "displayName": gate.display_name, "gateId": id, "status": gate.status.show() }),
            )
        };
        more["name"] = self.name.as_str().into();
        more["status"] = self.status.show();
        more["maxConcurrency"] = self.concurrency.into();
        more["beforeGates"] = self.before.iter().map(gate).collect();
        more["afterGates"] = self.after.iter().map(gate).collect();
        sparse(more)
    }
}

impl Run {
    /// Resolves the fleet's `members` into the run's groups, once and for all.
    pub fn plan<'a>(
        fleet: &str,
        properties: &Json,
        members: impl Iterator<Item = &'a Stored>,
    ) -> Answer<Self> {
        let takes_all = properties["strategy"].is_null();
        let strategy = if takes_all {
            Strategy::one_by_one()
        } else {
            strategy::parse(&properties["strategy"])?
        };
        let members: Vec<_> = members.collect();
        let group = |step: &strategy::Step| {
            let members =
                members.iter().filter(|member| takes_all || member.property("group") == step.name);
            let members: Vec<_> = members.map(|member| Member::plan(member)).collect();
            Group {
                part: Part::plan(step, step.concurrency(GROUP_CONCURRENCY, members.len())),
                members,
            }
        };
        let stage = |step: &strategy::Step| {
            let groups: Vec<_> = step.groups.iter().map(group).collect();
            let size = groups.iter().map(|group| group.members.len()).sum();
            let wait = step.after_stage_wait_in_seconds.filter(|seconds| *seconds > 0);
            let wait = wait.map(|seconds| (seconds, Status::default()));
            Stage {
                part: Part::plan(step, step.concurrency(STAGE_CONCURRENCY, size)),
                groups,
                wait,
            }
        };
        Ok(Self {
            fleet: fleet.to_owned(),
            update: properties["managedClusterUpdate"].clone(),
            status: Status::default(),
            stages: strategy.stages.iter().map(stage).collect(),
            starts_at: None,
        })
    }

    pub fn state(&self) -> State {
        self.status.state
    }

    pub fn show(&self) -> Json {
        let group = |group: &Group| {
            let members: Json = group.members.iter().map(Member::show).collect();
            group.part.show(&self.fleet, json!({ "members": members }))
        };
        let stage = |stage: &Stage| {
            let wait = stage.wait.as_ref();
            let wait = wait.map(|(seconds, status)| json!({ "waitDurationInSeconds": seconds, "status": status.show() }));
            let groups: Json = stage.groups.iter().map(group).collect();
            stage.part.show(&self.fleet, json!({ "groups": groups, "afterStageWaitStatus": wait }))
        };
        let selection = &self.update["nodeImageSelection"];
        let pinned = match selection["type"].as_str().filter(|_| self.status.started.is_some()) {
            Some("Custom") => selection["customNodeImageVersions"].clone(),
            Some("Consistent") => {
                json!([{ "version": "AKSUbuntu-2204gen2containerd-202508.11.0" }])
            }
            _ => Json::Null,
        };
        json!({
            "status": self.status.show(),
            "stages": self.stages.iter().map(stage).collect::<Json>(),
            "nodeImageSelection": sparse(json!({ "selectedNodeImageVersions": pinned })),
        })
    }
}

impl Member {
    fn plan(member: &Stored) -> Self {
        Self {
            name: member.document.text("name").to_owned(),
            cluster: member.property("clusterResourceId").to_owned(),
            status: Status::default(),
            message: None,
        }
    }

    fn show(&self) -> Json {
        sparse(json!({
            "name": self.name, "clusterResourceId": self.cluster, "message": self.message, "status": self.status.show(),
        }))
    }
}
