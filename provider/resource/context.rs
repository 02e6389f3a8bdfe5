//! What resource code can ask of the call that it runs in.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use serde_json::Value as Json;

use super::config::Platforms;
use super::declare::traits::Platform;
use super::run::Run;
use super::value::{Map, Value};
use crate::operation::{Error, Operation, Result, lock};

/// One call's [`Operation`], its clients, and what it has learnt so far.
pub struct Context {
    operation: Operation,
    platforms: Arc<Platforms>,
    id_forms: &'static [&'static str],
    learnt: Arc<Mutex<Learnt>>,
    run: Arc<Mutex<Run>>,
    /// The call is a Create or an Update.
    pub(super) is_writing: bool,
}

/// What must reach state even if the call then fails.
#[derive(Default)]
struct Learnt {
    id: Option<String>,
    recorded: Map,
}

impl Context {
    pub(super) fn new(
        operation: Operation,
        platforms: Arc<Platforms>,
        id_forms: &'static [&'static str],
    ) -> Self {
        let (learnt, run) = Default::default();
        Self { operation, platforms, id_forms, learnt, run, is_writing: false }
    }

    /// The same, for a call in `run`.
    pub(super) fn within(self, run: Arc<Mutex<Run>>) -> Self {
        Self { run, ..self }
    }

    /// The same call under other limits: see [`Operation::limited_to`] and [`Operation::grace`].
    pub fn with_operation(&self, operation: Operation) -> Self {
        let (platforms, learnt) = (self.platforms.clone(), self.learnt.clone());
        Self { operation, platforms, learnt, run: self.run.clone(), ..*self }
    }

    /// The platform's client. All calls share one until the provider is configured again.
    pub fn platform<P: Platform>(&self) -> Result<Arc<P>> {
        self.platforms.get()
    }

    /// The object exists. From here on every failure leaves it in state.
    pub fn created(&self, id: impl Into<String>) {
        let id = id.into();
        // A run that is killed saves nothing, so its log is the only record.
        self.status(format!("created with ID {id}"));
        lock(&self.learnt).id = Some(id).filter(|id| !id.is_empty());
    }

    /// The creation failed and the vendor has removed the object, so there is nothing to save.
    pub fn rolled_back(&self) {
        lock(&self.learnt).id = None;
    }

    /// Sets the output `name`, which has the flag `Recorded`. It is saved even if the call fails.
    pub fn record(&self, name: &str, value: impl Into<Json>) {
        lock(&self.learnt).recorded.insert(name.to_owned(), Value::from(value.into()));
    }

    /// The `Identifies` fields, by path, of each object that the run has so far imported, created
    /// or found unchanged. It is for resources whose objects can overlap.
    pub fn kept(&self) -> Vec<Json> {
        lock(&self.run).all_kept()
    }

    /// Tells the run's later steps what this one plans for `subject`, such as a cluster's version.
    pub fn announce(&self, subject: &str, plan: Json) {
        lock(&self.run).announcements.entry(subject.to_owned()).or_default().push(plan);
    }

    /// What the run's earlier steps have planned for `subject`.
    pub fn announced(&self, subject: &str) -> Vec<Json> {
        lock(&self.run).announcements.get(subject).cloned().unwrap_or_default()
    }

    /// Whether an earlier step could not announce its plan, because that is not known yet.
    pub fn lacks_announcements(&self) -> bool {
        lock(&self.run).has_unknown_plan
    }

    pub(super) fn announce_unknown(&self) {
        lock(&self.run).has_unknown_plan = true;
    }

    /// The error for an ID that has none of the forms in the resource's description.
    pub fn malformed_id(&self) -> Error {
        Error::new(format!("the ID must have the form `{}`", self.id_forms.join("` or `")))
    }

    /// The setting `onMismatch` asks for a warning where an object is not ready, or not as asked.
    pub fn warns_of_mismatch(&self) -> Result<bool> {
        self.platforms.warns_of_mismatch()
    }

    pub(super) fn created_id(&self) -> Option<String> {
        lock(&self.learnt).id.clone()
    }

    pub(super) fn recorded(&self) -> Map {
        lock(&self.learnt).recorded.clone()
    }
}

impl Deref for Context {
    type Target = Operation;

    fn deref(&self) -> &Operation {
        &self.operation
    }
}

/// A write-only input that the coming write needs. Ask before sending anything.
pub fn needed<'a, T>(input: &'a Option<T>, path: &str) -> Result<&'a T> {
    input.as_ref().ok_or_else(|| missing_write_only(path))
}

pub(super) fn missing_write_only(path: &str) -> Error {
    Error::new(format!("`{path}` is required for this change")).with_hint(
        "The API never returns it, so an import cannot fill it in. Set it in the program.",
    )
}
