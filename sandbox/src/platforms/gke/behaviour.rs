//! What the control API can change about the service. `docs/sandbox/gke.md` describes each.

use serde::{Deserialize, Serialize};

use super::operation::Verb;
use super::status::Code;

/// The points on which Google's documents leave the service's behaviour open.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Behaviour {
    pub accepts_project_ids: bool,
    pub names_hold_project_ids: bool,
    pub shows_updates_early: bool,
    pub failed_creates_vanish: bool,
    pub respells_answers: bool,
    /// How a write is refused while another operation runs.
    pub conflict: Code,
    pub service: Availability,
}

impl Default for Behaviour {
    fn default() -> Self {
        Self {
            accepts_project_ids: false,
            names_hold_project_ids: false,
            shows_updates_early: false,
            failed_creates_vanish: false,
            respells_answers: false,
            conflict: Code::FailedPrecondition,
            service: Availability::Enabled,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Availability {
    Enabled,
    Disabled,
    ShutDown,
}

/// Makes the next matching operation fail.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Failure {
    verb: Verb,
    /// The last part of the target's name. If unset, any target matches.
    name: Option<String>,
    pub message: String,
}

impl Failure {
    pub fn strikes(&self, verb: Verb, target: &str) -> bool {
        let is_named = |name: &String| target.rsplit('/').next() == Some(name);
        self.verb == verb && self.name.as_ref().is_none_or(is_named)
    }
}
