//! Deployments, stops and deletions. They advance with the clock, whenever the simulator is asked anything.

use std::collections::{HashMap, VecDeque};

use serde_json::{Value, json};

use super::options::Missing;
use super::reply::{Reply, Result, ok, refusal};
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
    execution: Option<String>,
    date: Option<String>,
}

impl Default for Status {
    fn default() -> Self {
        Self { state: "READY".into(), deployed: false, current: false, execution: None, date: None }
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

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Deploy,
    Redeploy,
    Stop,
    Delete,
}

impl Action {
    /// The states of steps 1 to `STEPS`.
    fn states(self, kind: Kind) -> [&'static str; STEPS as usize] {
        match self {
            Self::Deploy | Self::Redeploy if kind == Kind::Cluster => {
                ["DEPLOYMENT_QUEUED", "DEPLOYING", "DEPLOYING", "DEPLOYED"]
            }
            Self::Deploy | Self::Redeploy => ["QUEUED", "BUILDING", "DEPLOYING", "DEPLOYED"],
            Self::Stop => ["STOP_QUEUED", "STOPPING", "STOPPING", "STOPPED"],
            Self::Delete => ["DELETE_QUEUED", "DELETING", "DELETING", "DELETED"],
        }
    }

    /// Whether a run of this action can end, or hang, in `state`.
    fn can_reach(self, state: &str) -> bool {
        match self {
            Self::Stop => state.contains("STOP") && state != "STOPPED",
            Self::Delete => state.contains("DELET"),
            _ => !Self::Stop.can_reach(state) && !Self::Delete.can_reach(state),
        }
    }
}

fn is_settled(state: &str) -> bool {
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

struct Run {
    action: Action,
    /// The services that an environment's run acts on.
    services: Vec<String>,
    started: f64,
    step: u32,
    /// How many more status reads must see the previous status.
    stale_reads: u32,
}

#[derive(Default)]
pub struct Runs {
    queues: HashMap<String, VecDeque<Run>>,
    /// The last status of what has been deleted.
    deleted: HashMap<String, Value>,
}

impl World {
    /// Starts a run, and returns the status from before it.
    pub fn start(&mut self, kind: Kind, id: &str, action: Action) -> Result<Value> {
        let subject = self.find(kind, id)?;
        let running = |id: &str| self.runs.queues.contains_key(id);
        let busy = running(id)
            || running(&subject.parent)
            || self.store.services(id).any(|other| running(&other.id));
        if busy && !self.options.queue_when_busy {
            return Err(refusal(409, "An operation is already in progress"));
        }
        if action == Action::Stop && subject.status.state == "STOPPED" && !busy {
            return Err(refusal(409, format!("{kind:?} is already stopped")));
        }
        let takes_part =
            |service: &&Object| action == Action::Delete || !service.extras.flag("is_skipped");
        let services: Vec<_> =
            self.store.services(id).filter(takes_part).map(|service| service.id.clone()).collect();
        // The answer to an environment's deploy has the form of a service's status.
        let status = if (kind, action) == (Kind::Environment, Action::Deploy) {
            service_status(subject)
        } else {
            status_of(subject)
        };
        let idle = kind == Kind::Environment && services.is_empty() && action != Action::Delete;
        if !idle || self.options.deploy_empty_environments {
            let run = Run {
                action,
                services,
                started: self.now,
                step: 0,
                stale_reads: self.options.stale_reads,
            };
            self.runs.queues.entry(id.to_owned()).or_default().push_back(run);
        }
        Ok(status)
    }

    pub fn cancel(&mut self, id: &str) -> Result {
        let queue = self
            .runs
            .queues
            .remove(id)
            .ok_or_else(|| refusal(409, "No operation is in progress"))?;
        for id in queue.iter().flat_map(|run| &run.services).map(String::as_str).chain([id]) {
            self.store.edit(id, |object| object.status.state = "CANCELED".into());
        }
        Ok(Reply::Json(202, status_of(self.find(Kind::Environment, id)?)))
    }

    pub fn advance(&mut self, now: f64) {
        self.now = now;
        for (id, mut queue) in std::mem::take(&mut self.runs.queues) {
            if queue.front_mut().is_some_and(|run| self.advance_run(&id, run)) {
                queue.pop_front();
                queue.iter_mut().for_each(|next| next.started = self.now);
            }
            if !queue.is_empty() {
                self.runs.queues.insert(id, queue);
            }
        }
    }

    /// Brings one run up to the present, and tells whether it is over.
    fn advance_run(&mut self, id: &str, run: &mut Run) -> bool {
        let elapsed = (self.now - run.started) / LONG_OPERATION;
        let step = (1..=STEPS)
            .rfind(|step| elapsed >= f64::from(*step) / f64::from(STEPS))
            .unwrap_or_default()
            .max(run.step);
        if run.stale_reads > 0 || (step == run.step && step < STEPS) {
            return false;
        }
        let Some(subject) = self.store.get(id) else { return true };
        let services = run.services.iter().filter_map(|id| self.store.get(id));
        let mut states: Vec<_> = services
            .map(|service| (service.id.clone(), self.state_at(service, run.action, step)))
            .collect();
        // An environment's state is that of its slowest service, or else of one that went wrong.
        let usual = self.usual_state(subject.kind, run.action, step);
        let unusual = states.iter().map(|(_, state)| state).filter(|state| **state != usual);
        let summary = unusual.min_by_key(|state| is_settled(state)).cloned();
        let state = summary.unwrap_or_else(|| self.state_at(subject, run.action, step));
        let over = is_settled(&state);
        states.push((id.to_owned(), state));

        let execution = (run.step == 0).then(new_id);
        run.step = step;
        for (id, state) in states {
            self.enter(&id, state, execution.as_deref());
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

    fn state_at(&self, object: &Object, action: Action, step: u32) -> String {
        let scripted =
            [object.name(), "*"].iter().find_map(|name| self.options.outcomes.get(*name));
        let keyless =
            object.kind == Kind::Cluster && !object.fields.has("cloud_provider_credentials");
        match scripted {
            Some(state) if step == STEPS && action.can_reach(state) => state,
            _ if step == STEPS && action == Action::Deploy && keyless => "INVALID_CREDENTIALS",
            _ => self.usual_state(object.kind, action, step),
        }
        .to_owned()
    }

    fn enter(&mut self, id: &str, state: String, execution: Option<&str>) {
        let same_id = self.options.same_deployment_id;
        self.store.edit(id, |Object { status, .. }| {
            if let Some(execution) = execution {
                status.execution = status
                    .execution
                    .take()
                    .filter(|_| same_id)
                    .or_else(|| Some(execution.to_owned()));
                status.date = Some(now());
            }
            if state == "DEPLOYED" || state == "RESTARTED" {
                (status.deployed, status.current) = (true, true);
            }
            status.state = state;
        });
        if let Some(object) = self.store.get(id).filter(|object| object.status.state == "DELETED") {
            self.runs.deleted.insert(id.to_owned(), status_of(object));
            self.store.remove(id);
        }
    }

    fn count_status_read(&mut self, id: &str) {
        if let Some(run) = self.runs.queues.get_mut(id).and_then(VecDeque::front_mut) {
            run.stale_reads = run.stale_reads.saturating_sub(1);
        }
    }

    pub fn status(&mut self, kind: Kind, id: &str) -> Result {
        self.count_status_read(id);
        match self.runs.deleted.get(id) {
            Some(status) if self.options.report_deleted => ok(status.clone()),
            Some(_) if kind == Kind::Cluster && self.options.missing == Missing::BadRequest => {
                Err(refusal(400, "Cannot compute the cluster's status"))
            }
            _ => ok(status_of(self.find(kind, id)?)),
        }
    }

    pub fn statuses(&mut self, id: &str) -> Result {
        self.count_status_read(id);
        let mut statuses = json!({"environment": status_of(self.find(Kind::Environment, id)?)});
        for kind in Kind::SERVICES {
            statuses[format!("{}s", kind.lower())] =
                self.store.children(id, kind).map(service_status).collect();
        }
        ok(statuses)
    }
}

fn status_of(object: &Object) -> Value {
    let Status { state, deployed, execution, date, .. } = &object.status;
    match object.kind {
        Kind::Cluster => json!({
            "cluster_id": object.id, "status": state, "is_deployed": deployed, "reason": "UNSPECIFIED",
            "last_execution_id": execution, "last_deployment_date": date,
        }),
        Kind::Environment => json!({
            "id": object.id, "state": state, "last_deployment_state": state,
            "last_deployment_id": execution, "last_deployment_date": date,
            "deployment_status": object.status.freshness(),
        }),
        _ => service_status(object),
    }
}

fn service_status(object: &Object) -> Value {
    let Status { state, execution, date, .. } = &object.status;
    let progress = match state.as_str() {
        "READY" => "NEVER",
        "CANCELED" => "CANCELED",
        state if state.ends_with("_ERROR") => "ERROR",
        state if is_settled(state) => "SUCCESS",
        _ => "ONGOING",
    };
    let action =
        [("STOP", "STOP"), ("DELET", "DELETE")].into_iter().find(|(stem, _)| state.contains(stem));
    json!({
        "id": object.id, "state": state, "service_deployment_status": object.status.freshness(),
        "is_part_last_deployment": execution.is_some(), "deployment_request_id": null, "deployment_requests_count": 0,
        "status_details": {"action": action.map_or("DEPLOY", |(_, action)| action), "status": progress, "sub_action": "NONE"},
    })
    .with(json!({"execution_id": execution, "last_deployment_date": date}))
}
