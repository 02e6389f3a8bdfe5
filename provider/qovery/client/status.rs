//! What Qovery says that an environment, a service or a cluster is doing.

use std::collections::HashSet;
use std::fmt;

use serde_json::Value as Json;

use super::off_contract;
use crate::json::{items, text};
use crate::operation::Result;
use crate::resource::{Readiness, not_understood};

pub(super) const MOST_SERVICES_NAMED: usize = 5;

/// The lists in an environment's statuses, each with the path of its kind of service.
const SERVICE_LISTS: [(&str, &str); 7] = [
    ("agentic_workflows", "agenticWorkflow"),
    ("applications", "application"),
    ("containers", "container"),
    ("databases", "database"),
    ("helms", "helm"),
    ("jobs", "job"),
    ("terraforms", "terraform"),
];

/// A state's name. One that we do not know is neither busy nor settled, so waits go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State(String);

impl State {
    pub fn new(name: &str) -> Self {
        Self(name.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_busy(&self) -> bool {
        self.0.ends_with("QUEUED") || self.0.ends_with("ING")
    }

    pub fn is_failed(&self) -> bool {
        self.0.ends_with("_ERROR") || self.0 == "INVALID_CREDENTIALS"
    }

    pub fn is_running(&self) -> bool {
        matches!(self.as_str(), "DEPLOYED" | "RESTARTED")
    }

    /// Saved, but never deployed.
    pub fn is_new(&self) -> bool {
        self.0 == "READY"
    }

    pub fn is_stopped(&self) -> bool {
        self.0 == "STOPPED"
    }

    pub fn is_deleted(&self) -> bool {
        self.0 == "DELETED"
    }

    pub fn is_cancelled(&self) -> bool {
        self.0 == "CANCELED"
    }

    /// Whether a deletion is under way, or was the last action.
    pub fn is_about_deleting(&self) -> bool {
        self.0.contains("DELET")
    }

    pub fn is_settled(&self) -> bool {
        self.is_failed()
            || self.is_running()
            || self.is_cancelled()
            || matches!(self.as_str(), "READY" | "STOPPED" | "DELETED")
    }

    /// Judges only whether it is busy or has failed. Whether it runs or is stopped is compared as
    /// an input.
    pub fn readiness(&self, noun: &str) -> Readiness {
        let seen = format!("the {noun} is {self}");
        match self {
            _ if self.is_failed() || self.is_cancelled() => Readiness::Failed(seen),
            _ if self.is_settled() => Readiness::Ready,
            _ if self.is_busy() => Readiness::Working(seen),
            _ => {
                not_understood("status");
                Readiness::Working(seen)
            }
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// One look at a cluster, a service, or an environment with its services.
#[derive(Clone, Debug)]
pub struct Status {
    /// For an environment, this sums up all its services, whichever action last touched each.
    pub state: State,
    /// The Kubernetes version that a cluster can be upgraded to.
    pub next_version: Option<String>,
    /// How the latest action has ended.
    pub(super) outcome: State,
    /// The ID and date of the latest action.
    pub(super) run: String,
    /// The ID under which that action's logs are kept.
    pub(super) execution: Option<String>,
    /// Whether a change has been saved since it was last deployed.
    pub is_out_of_date: bool,
    pub is_never_deployed: bool,
    /// Whether Qovery began the latest action by itself, as for a schedule.
    pub is_automatic: bool,
    pub(super) services: Vec<ServiceStatus>,
}

#[derive(Clone, Debug)]
pub(super) struct ServiceStatus {
    /// The first segment of the service's path.
    pub kind: &'static str,
    pub id: String,
    /// Empty unless the watch has listed the services.
    pub name: String,
    pub status: Status,
    pub in_last_run: bool,
}

impl ServiceStatus {
    /// Whether it is made of pods that keep running.
    pub fn is_server(&self) -> bool {
        matches!(self.kind, "application" | "container")
    }
}

impl Status {
    /// Reads a cluster's status, or an environment's statuses.
    pub(super) fn new(answer: &Json) -> Result<Self> {
        if answer["status"].is_string() {
            return Ok(Self::of(answer, "status", "last_execution_id"));
        }
        if !answer["environment"]["state"].is_string() {
            return Err(off_contract("state"));
        }
        let services = SERVICE_LISTS.iter().flat_map(|(list, kind)| {
            items(&answer[*list]).iter().map(|service| ServiceStatus {
                kind,
                id: text(&service["id"]).to_owned(),
                name: String::new(),
                status: Self::of(service, "state", "execution_id"),
                in_last_run: service["is_part_last_deployment"] != false,
            })
        });
        let environment = Self::of(&answer["environment"], "state", "last_deployment_id");
        Ok(Self { services: services.collect(), ..environment })
    }

    fn of(json: &Json, state_field: &str, run_field: &str) -> Self {
        let state = State::new(text(&json[state_field]));
        Self {
            outcome: json["last_deployment_state"].as_str().map_or(state.clone(), State::new),
            state,
            next_version: json["next_k8s_available_version"]
                .as_str()
                .filter(|it| !it.is_empty())
                .map(str::to_owned),
            run: format!("{} {}", json[run_field], json["last_deployment_date"]),
            execution: json[run_field].as_str().map(str::to_owned),
            is_out_of_date: json["service_deployment_status"] == "OUT_OF_DATE",
            is_never_deployed: json["service_deployment_status"] == "NEVER_DEPLOYED",
            is_automatic: json["origin"] == "QOVERY_INTERNAL",
            services: Vec::new(),
        }
    }

    /// The status without the `skipped` services. One that is broken would keep the environment in
    /// error, though no action could mend it.
    pub(super) fn without(mut self, skipped: &HashSet<String>) -> Self {
        let is_failed = |service: &ServiceStatus| service.status.state.is_failed();
        let had_culprit = self.services.iter().any(is_failed);
        self.services.retain(|service| !skipped.contains(&service.id));
        if self.state.is_failed() && had_culprit && !self.services.iter().any(is_failed) {
            let states = self.services.iter().map(|service| &service.status.state);
            let sum = states.max_by_key(|it| (!it.is_settled(), it.is_running(), !it.is_new()));
            self.state = sum.cloned().unwrap_or_else(|| State::new("READY"));
        }
        self
    }

    pub fn of_service(&self, id: &str) -> Option<&Self> {
        self.services.iter().find(|service| service.id == id).map(|service| &service.status)
    }

    pub fn forget_service(&mut self, id: &str) {
        self.services.retain(|service| service.id != id);
    }

    pub fn has_unshipped_change(&self) -> bool {
        self.is_out_of_date || self.is_never_deployed
    }

    /// Whether an action has begun since `before`. Until then Qovery repeats the last outcome.
    pub(super) fn has_new_action_since(&self, before: &Self) -> bool {
        let has_new_outcome = self.state.is_settled() && self.state != before.state;
        self.state.is_busy() || self.run != before.run || has_new_outcome
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let busy: Vec<_> = self.services.iter().filter(|it| it.status.state.is_busy()).collect();
        if busy.is_empty() {
            return write!(f, "{}", self.state);
        }
        let names = busy.iter().map(|it| it.name.as_str()).filter(|name| !name.is_empty());
        let names = Vec::from_iter(names.take(MOST_SERVICES_NAMED)).join(", ");
        // The row is often cut short, so the names come before the count.
        let (space, count, all) =
            (if names.is_empty() { "" } else { " " }, busy.len(), self.services.len());
        write!(f, "{}{space}{names} ({count} of {all} services to go)", self.state)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_is_busy_or_settled_or_neither() {
        let class = |name| (State::new(name).is_busy(), State::new(name).is_settled());
        for name in ["QUEUED", "STOP_QUEUED", "EXECUTING", "WAITING_RUNNING", "CANCELING"] {
            assert_eq!(class(name), (true, false), "{name}");
        }
        for name in ["READY", "RESTARTED", "CANCELED", "DELETE_ERROR", "INVALID_CREDENTIALS"] {
            assert_eq!(class(name), (false, true), "{name}");
        }
        for name in ["RECAP", "UNAVAILABLE", "DRY_RUN", ""] {
            assert_eq!(class(name), (false, false), "{name}");
        }
    }
}
