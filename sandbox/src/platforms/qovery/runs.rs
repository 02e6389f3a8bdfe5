//! Deployments, stops and deletions. They advance with the clock, whenever the simulator is asked anything.

use std::collections::HashMap;

use serde_json::Value;

use super::logs::Ended;
use super::store::{Kind, Object, now};
use super::world::World;
use crate::clock::LONG_OPERATION;
use crate::platforms::json::Fields;
use crate::platforms::new_id;

/// A run is this many steps long: still showing the previous status, queued, preparing, working.
const STEPS: u32 = 4;

#[derive(Clone)]
pub struct Status {
    pub state: String,
    /// Whether it has ever been deployed.
    pub deployed: bool,
    /// Whether its saved configuration is the deployed one.
    pub current: bool,
    pub execution: Option<String>,
    pub date: Option<String>,
    /// The commit that it was last deployed at.
    pub commit: Option<String>,
}

impl Default for Status {
    fn default() -> Self {
        Self {
            state: "READY".into(),
            deployed: false,
            current: false,
            execution: None,
            date: None,
            commit: None,
        }
    }
}

impl Status {
    pub fn freshness(&self) -> &'static str {
        match self {
            Self { deployed: false, .. } => "NEVER_DEPLOYED",
            Self { current: false, .. } => "OUT_OF_DATE",
            _ => "UP_TO_DATE",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Deploy,
    Redeploy,
    Restart,
    Stop,
    Delete,
    /// A deployment of a cluster that brings its next Kubernetes version.
    Upgrade,
}

impl Action {
    /// The states of steps 1 to `STEPS`.
    fn states(self, kind: Kind) -> [&'static str; STEPS as usize] {
        match self {
            Self::Deploy | Self::Redeploy | Self::Upgrade if kind == Kind::Cluster => {
                ["DEPLOYMENT_QUEUED", "DEPLOYING", "DEPLOYING", "DEPLOYED"]
            }
            Self::Deploy | Self::Redeploy | Self::Upgrade => {
                ["QUEUED", "BUILDING", "DEPLOYING", "DEPLOYED"]
            }
            Self::Restart => ["RESTART_QUEUED", "RESTARTING", "RESTARTING", "RESTARTED"],
            Self::Stop => ["STOP_QUEUED", "STOPPING", "STOPPING", "STOPPED"],
            Self::Delete => ["DELETE_QUEUED", "DELETING", "DELETING", "DELETED"],
        }
    }

    /// Whether a run of this action can end, or hang, in `state`.
    fn can_reach(self, state: &str) -> bool {
        match self {
            Self::Stop => state.contains("STOP") && state != "STOPPED",
            Self::Delete => state.contains("DELET"),
            Self::Restart => state.contains("RESTART"),
            _ => ![Self::Stop, Self::Delete, Self::Restart].iter().any(|it| it.can_reach(state)),
        }
    }
}

pub fn is_settled(state: &str) -> bool {
    state.ends_with("_ERROR")
        || [
            "READY",
            "DEPLOYED",
            "STOPPED",
            "RESTARTED",
            "DELETED",
            "CANCELED",
            "INVALID_CREDENTIALS",
        ]
        .contains(&state)
}

pub struct Run {
    /// The ID of the request for it.
    pub id: String,
    pub action: Action,
    pub author: String,
    /// The cluster, environment or service that it acts on.
    pub subject: String,
    pub parent: String,
    /// The services that an environment's run acts on.
    pub services: Vec<String>,
    /// By service: the commit that the run deploys.
    pub commits: HashMap<String, String>,
    pub started: f64,
    pub step: u32,
    /// How many more status reads must see the previous status.
    pub stale_reads: u32,
}

impl Run {
    /// Whether this run must end before one on `subject`, in `parent`, can begin.
    pub fn holds_up(&self, subject: &str, parent: &str) -> bool {
        self.subject == subject || self.subject == parent || self.parent == subject
    }
}

#[derive(Default)]
pub struct Runs {
    /// The runs that have not ended, oldest first.
    pub queue: Vec<Run>,
    /// By request: its subject, and the state that its run is in or has ended in.
    pub requests: HashMap<String, (String, String)>,
    /// The environments' runs that have ended, oldest first.
    pub history: Vec<Ended>,
    /// The last status of what has been deleted.
    pub deleted: HashMap<String, Value>,
}

impl World {
    pub fn advance(&mut self, now: f64) {
        self.now = now;
        let mut ahead: Vec<(Run, bool)> = Vec::new();
        for mut run in std::mem::take(&mut self.runs.queue) {
            let is_waiting =
                ahead.iter().any(|(other, _)| other.holds_up(&run.subject, &run.parent));
            if is_waiting {
                run.started = now;
            }
            let is_over = !is_waiting && self.advance_run(&mut run);
            ahead.push((run, is_over));
        }
        self.runs.queue =
            ahead.into_iter().filter(|(_, is_over)| !is_over).map(|(run, _)| run).collect();
    }

    /// Brings one run up to the present, and tells whether it is over.
    fn advance_run(&mut self, run: &mut Run) -> bool {
        let id = &run.subject;
        // Qovery's Terraform provider allows for no lag in a cluster's status.
        let shows_at_once = self.store.get(id).is_some_and(|it| it.kind == Kind::Cluster);
        let elapsed = (self.now - run.started) / LONG_OPERATION;
        let step = (1..=STEPS)
            .rfind(|step| elapsed >= f64::from(*step) / f64::from(STEPS))
            .unwrap_or_default()
            .max(run.step)
            .max(shows_at_once.into());
        if run.stale_reads > 0 || (step == run.step && step < STEPS) {
            return false;
        }
        let Some(subject) = self.store.get(id) else { return true };
        let services = run.services.iter().filter_map(|id| self.store.get(id));
        let mut states: Vec<_> = services
            .map(|service| (service.id.clone(), self.state_at(service, run, step)))
            .collect();
        // An environment's state is that of its slowest service, or else of one that went wrong.
        let usual = self.usual_state(subject.kind, run.action, step);
        let unusual = states.iter().map(|(_, state)| state).filter(|state| **state != usual);
        let summary = unusual.min_by_key(|state| is_settled(state)).cloned();
        let state = summary.unwrap_or_else(|| self.state_at(subject, run, step));
        let over = is_settled(&state);
        self.runs.requests.insert(run.id.clone(), (id.clone(), state.clone()));
        states.push((id.to_owned(), state));

        let execution = (run.step == 0).then(new_id);
        run.step = step;
        for (id, state) in states {
            let shows_commit = state == "DEPLOYED" || self.options.shows_commit_early;
            if let Some(commit) = run.commits.get(&id).filter(|_| shows_commit) {
                self.store.edit(&id, |service| service.status.commit = Some(commit.clone()));
            }
            self.enter(&id, state, run.action, execution.as_deref());
        }
        if over {
            self.note_end(run);
        }
        over
    }

    fn usual_state(&self, kind: Kind, action: Action, step: u32) -> &str {
        match &self.options.pass_through {
            Some(state) if step == STEPS - 1 => state,
            _ if step == STEPS
                && action == Action::Redeploy
                && self.options.redeploy_ends_restarted =>
            {
                "RESTARTED"
            }
            _ => action.states(kind)[step as usize - 1],
        }
    }

    fn state_at(&self, object: &Object, run: &Run, step: u32) -> String {
        let (action, commit) = (run.action, run.commits.get(&object.id).map_or("", String::as_str));
        let scripted =
            [commit, object.name(), "*"].iter().find_map(|name| self.options.outcomes.get(*name));
        let keyless =
            object.kind == Kind::Cluster && !object.fields.has("cloud_provider_credentials");
        match scripted {
            Some(state) if step == STEPS && action.can_reach(state) => state,
            _ if step == STEPS && action == Action::Deploy && keyless => "INVALID_CREDENTIALS",
            _ => self.usual_state(object.kind, action, step),
        }
        .to_owned()
    }

    fn enter(&mut self, id: &str, state: String, action: Action, execution: Option<&str>) {
        let same_id = self.options.same_deployment_id;
        let next_version = self.store.get(id).and_then(super::cluster::next_version);
        self.store.edit(id, |Object { status, fields, .. }| {
            if action == Action::Upgrade && state == "DEPLOYED" {
                fields["version"] = next_version.into();
            }
            if let Some(execution) = execution {
                status.execution = status
                    .execution
                    .take()
                    .filter(|_| same_id)
                    .or_else(|| Some(execution.to_owned()));
                status.date = Some(now());
            }
            if action != Action::Restart && (state == "DEPLOYED" || state == "RESTARTED") {
                (status.deployed, status.current) = (true, true);
            }
            status.state = state;
        });
        if self.store.get(id).is_some_and(|it| it.kind == Kind::Cluster && it.status.current) {
            self.activate_alert_rules(id);
        }
        if let Some(object) = self.store.get(id).filter(|object| object.status.state == "DELETED") {
            self.runs.deleted.insert(id.to_owned(), self.status_of(object));
            self.store.remove(id);
        }
    }

    pub fn count_status_read(&mut self, id: &str) {
        if let Some(run) = self.runs.queue.iter_mut().find(|run| run.subject == id) {
            run.stale_reads = run.stale_reads.saturating_sub(1);
        }
    }
}
