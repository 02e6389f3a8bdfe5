//! The Jobs that the controller makes for a Plan, one for each node and hash.

use serde_json::Value as Json;

use crate::json::{items, text};
use crate::kubernetes::{Address, Kind, uid};

/// The label that names the Plan of a Job or pod.
pub const PLAN_LABEL: &str = "upgrade.cattle.io/plan";

pub fn jobs() -> Kind {
    Kind::namespaced("batch/v1", "Job", "jobs")
}

/// The label in which a node or Job holds a Plan's hash.
pub fn progress_label(plan: &str) -> String {
    format!("plan.upgrade.cattle.io/{plan}")
}

pub fn name_of(object: &Json) -> &str {
    text(&object["metadata"]["name"])
}

pub fn label<'a>(object: &'a Json, key: &str) -> &'a str {
    text(&object["metadata"]["labels"][key])
}

/// The condition `name` in `status`, or null.
pub fn condition<'a>(status: &'a Json, name: &str) -> &'a Json {
    items(&status["conditions"]).iter().find(|each| each["type"] == name).unwrap_or(&Json::Null)
}

#[derive(Clone, Copy)]
pub struct Job<'a>(pub &'a Json);

impl<'a> Job<'a> {
    pub fn name(self) -> &'a str {
        name_of(self.0)
    }

    pub fn uid(self) -> &'a str {
        uid(self.0)
    }

    pub fn address(self) -> Address {
        jobs().at(text(&self.0["metadata"]["namespace"]), self.name())
    }

    pub fn node(self) -> &'a str {
        label(self.0, "upgrade.cattle.io/node")
    }

    pub fn hash(self) -> &'a str {
        label(self.0, &progress_label(label(self.0, PLAN_LABEL)))
    }

    /// The condition that says why it has failed, if it has.
    pub fn failure(self) -> Option<&'a Json> {
        Some(condition(&self.0["status"], "Failed")).filter(|failed| failed["status"] == "True")
    }

    pub fn is_complete(self) -> bool {
        condition(&self.0["status"], "Complete")["status"] == "True"
    }

    pub fn is_finished(self) -> bool {
        self.is_complete() || self.failure().is_some()
    }

    /// How many of its pods are `active`, `ready`, `failed` or `succeeded`.
    pub fn pods(self, state: &str) -> u64 {
        self.0["status"][state].as_u64().unwrap_or(0)
    }

    pub fn has_had_a_pod(self) -> bool {
        ["active", "failed", "succeeded"].iter().any(|state| self.pods(state) > 0)
            || self.0["status"]["uncountedTerminatedPods"]
                .as_object()
                .is_some_and(|it| !it.is_empty())
    }
}

/// The nodes of `jobs`, as a list in a sentence.
pub fn nodes_of<'a>(jobs: impl IntoIterator<Item = Job<'a>>) -> String {
    let mut nodes: Vec<_> = jobs.into_iter().map(Job::node).collect();
    nodes.sort_unstable();
    nodes.dedup();
    nodes.join(", ")
}
