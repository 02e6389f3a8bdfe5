//! What the plugin's answers mean to the engine.

use std::collections::BTreeMap;
use std::fmt;

use prost::Message;
use serde_json::Value as Json;
use tonic::Status;

use crate::protocol::*;
use crate::values::from_struct;

/// A resource in the stack's state.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub id: String,
    pub inputs: Json,
    pub outputs: Json,
    /// Why its last create or update did not finish. The next `up` then calls Update.
    pub init_errors: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub struct Failure {
    /// What the user would read.
    pub message: String,
    /// Set by a partial failure: the object exists, and belongs in state.
    pub partial: Option<Box<State>>,
}

impl Failure {
    pub(crate) fn plain(message: impl Into<String>) -> Self {
        Self { message: message.into(), partial: None }
    }

    /// Asserts that the message holds all of `phrases`.
    #[track_caller]
    pub fn mentions(&self, phrases: &[&str]) {
        for phrase in phrases {
            assert!(self.message.contains(phrase), "no {phrase:?} in: {}", self.message);
        }
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.partial.is_some() { "partial failure" } else { "failure" };
        write!(formatter, "{kind}: {}", self.message)
    }
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        let envelope = google::Status::decode(status.details()).unwrap();
        let type_url = "type.googleapis.com/pulumirpc.ErrorResourceInitFailed";
        let detail = envelope.details.iter().find(|detail| detail.type_url == type_url);
        // The engine's gRPC library drops details whose code is not the status's own.
        let Some(detail) = detail.filter(|_| envelope.code == status.code() as i32) else {
            return Self::plain(status.message());
        };
        let detail = ErrorResourceInitFailed::decode(&*detail.value).unwrap();
        let message = detail.reasons.join("\n");
        let (inputs, outputs) = (from_struct(detail.inputs), from_struct(detail.properties));
        let state = State { id: detail.id, inputs, outputs, init_errors: detail.reasons };
        Self { message, partial: Some(state.into()) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Checked {
    pub inputs: Json,
    pub failures: Vec<CheckFailure>,
}

impl Checked {
    pub(crate) fn new(inputs: Option<prost_types::Struct>, failures: Vec<CheckFailure>) -> Self {
        Self { inputs: from_struct(inputs), failures }
    }

    /// The inputs, or the failures with one on each line.
    pub fn accepted(self) -> Result<Json, Failure> {
        let lines = self.failures.iter().map(|each| format!("{}: {}", each.property, each.reason));
        let lines: Vec<_> = lines.collect();
        if lines.is_empty() { Ok(self.inputs) } else { Err(Failure::plain(lines.join("\n"))) }
    }
}

impl From<CheckResponse> for Checked {
    fn from(response: CheckResponse) -> Self {
        Self::new(response.inputs, response.failures)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Diff {
    /// Each changed path with its kind, such as `UPDATE` or `ADD_REPLACE`.
    pub kinds: BTreeMap<String, &'static str>,
    pub response: DiffResponse,
}

impl Diff {
    pub fn paths(&self) -> Vec<&str> {
        self.kinds.keys().map(String::as_str).collect()
    }

    pub fn changes(&self) -> bool {
        self.response.changes() == diff_response::DiffChanges::DiffSome
    }

    pub fn replaces(&self) -> bool {
        let by_kind = self.kinds.values().any(|kind| kind.ends_with("_REPLACE"));
        self.changes() && (by_kind || !self.response.replaces.is_empty())
    }

    pub fn deletes_first(&self) -> bool {
        self.response.delete_before_replace
    }
}

impl From<DiffResponse> for Diff {
    fn from(response: DiffResponse) -> Self {
        let kinds = response.detailed_diff.iter();
        let kinds = kinds.map(|(path, diff)| (path.clone(), diff.kind().as_str_name())).collect();
        Self { kinds, response }
    }
}
