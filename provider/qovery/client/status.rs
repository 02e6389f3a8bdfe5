//! What Qovery says that an environment, a service or a cluster is doing.

use std::fmt;

use serde_json::Value as Json;

use crate::json::{items, text};

/// The lists in an environment's statuses, each with the path of its kind of service.
const SERVICE_LISTS: [(&str, &str); 6] = [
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

    pub fn is_settled(&self) -> bool {
        self.is_failed()
            || self.is_running()
            || matches!(self.as_str(), "READY" | "STOPPED" | "DELETED" | "CANCELED")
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
    pub state: State,
    /// The ID and date of the latest action.
    run: String,
    pub(super) services: Vec<ServiceStatus>,
}

#[derive(Clone, Debug)]
pub(super) struct ServiceStatus {
    /// The first segment of the service's path.
    pub kind: &'static str,
    pub id: String,
    pub status: Status,
    pub in_last_run: bool,
}

impl Status {
    /// Reads a cluster's status, or an environment's statuses.
    pub(super) fn new(answer: &Json) -> Self {
        if answer["environment"].is_null() {
            return Self::of(answer, "status", "last_execution_id");
        }
        let services = SERVICE_LISTS.iter().flat_map(|(list, kind)| {
            items(&answer[*list]).iter().map(|service| ServiceStatus {
                kind,
                id: text(&service["id"]).to_owned(),
                status: Self::of(service, "state", "execution_id"),
                in_last_run: service["is_part_last_deployment"] != false,
            })
        });
        let environment = Self::of(&answer["environment"], "state", "last_deployment_id");
        Self { services: services.collect(), ..environment }
    }

    fn of(json: &Json, state_field: &str, run_field: &str) -> Self {
        let run = format!("{} {}", json[run_field], json["last_deployment_date"]);
        Self { state: State::new(text(&json[state_field])), run, services: Vec::new() }
    }

    /// Whether an action has begun since `before`. Until then Qovery repeats the last outcome.
    pub(super) fn has_moved_on_from(&self, before: &Self) -> bool {
        let has_new_outcome = self.state.is_settled() && self.state != before.state;
        self.state.is_busy() || self.run != before.run || has_new_outcome
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = self.services.len();
        match self.services.iter().filter(|service| service.status.state.is_busy()).count() {
            0 => write!(f, "{}", self.state),
            busy => write!(f, "{} ({busy} of {all} services to go)", self.state),
        }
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
