//! What to do about one pending operation, and what that does to state.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::checkpoint::{Checkpoint, Pending};

/// Why the next run must call Update. Pulumi shows it until then.
pub const REASON: &str = "the run was killed before this was done";

#[derive(Clone, Serialize, Deserialize)]
pub enum Verdict {
    /// State needs no change, for this reason.
    Nothing(String),
    /// A create made this object.
    Take(Taken),
    /// A create made this object, which is of no use without a secret that was lost with the run.
    Revoke(Taken),
    /// An update or delete may have done any part of its work. These are the outputs that say so.
    Mark(Json),
    /// A delete has done its work.
    Gone,
    /// A create may have made one of these objects.
    Doubt(Vec<String>),
    Failed(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Taken {
    pub id: String,
    /// Equal for two verdicts that mean the same object.
    pub identity: String,
    pub outputs: Json,
    pub created_at: Option<String>,
    /// Why it is the killed run's.
    pub proof: String,
    /// A later run has made another object for the same resource.
    pub is_superseded: bool,
}

impl Verdict {
    pub fn is_settled(&self) -> bool {
        !matches!(self, Self::Doubt(_) | Self::Failed(_))
    }

    pub fn apply(&self, pending: &Pending, checkpoint: &mut Checkpoint) {
        match (self, checkpoint.subject_of(pending)) {
            (Self::Take(taken), _) => {
                let mut entry = pending.resource.clone();
                entry.set("id", &taken.id);
                entry.set("outputs", &taken.outputs);
                entry.set("initErrors", [REASON]);
                entry.set("delete", taken.is_superseded);
                let now = Timestamp::now().to_string();
                entry.set("created", taken.created_at.as_ref().unwrap_or(&now));
                entry.set("modified", now);
                checkpoint.add(entry);
            }
            (Self::Mark(outputs), Some(at)) => {
                checkpoint.add_dependencies(at, &pending.resource);
                let entry = &mut checkpoint.resources[at];
                entry.set("outputs", outputs);
                entry.set("initErrors", [REASON]);
                // The platform may still delete the object. The next `up` then sees that, and makes
                // another.
                if pending.step == "deleting" {
                    entry.set("refreshBeforeUpdate", true);
                }
            }
            (Self::Gone, Some(at)) => checkpoint.drop_entry(at),
            _ => {}
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing(why) => write!(f, "drop the operation, as {why}"),
            Self::Take(Taken { id, proof, is_superseded: false, .. }) => {
                write!(f, "put {id} into state as unfinished ({proof})")
            }
            Self::Take(Taken { id, proof, .. }) => {
                write!(f, "put {id} into state for deletion, as a later run made another ({proof})")
            }
            Self::Revoke(Taken { id, proof, .. }) => {
                write!(f, "revoke {id}, as its secret was lost with the run ({proof})")
            }
            Self::Mark(_) => f.write_str("mark it as unfinished"),
            Self::Gone => f.write_str("drop it from state, as it is gone"),
            Self::Doubt(candidates) => {
                f.write_str("cannot tell whether the run made one of these:")?;
                candidates.iter().try_for_each(|each| write!(f, "\n      {each}"))
            }
            Self::Failed(error) => write!(f, "error: {}", error.replace('\n', "\n      ")),
        }
    }
}
