//! Pulumi's provider protocol in terms of [`Value`].

use std::time::Duration;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::lifecycle::{Checked, Existing, Failure, Rejection, State};
use super::value::Value;
use super::{Autonaming, Differences, Listed, Path};
use crate::operation::{Reporter, Result, redact};

/// What every call about a resource or function comes with.
#[derive(Clone)]
pub struct Call {
    pub token: String,
    /// Empty for a function or a List, and so is `name`.
    pub urn: String,
    /// The resource's name in the program.
    pub name: String,
    /// From the resource option `customTimeouts`.
    pub timeout: Option<Duration>,
    pub cancel: CancellationToken,
    pub reporter: Reporter,
}

/// What the protocol layer serves. [`super::Provider`] is the real one; another can wrap it to translate.
#[async_trait]
pub trait Service: Send + Sync + 'static {
    fn version(&self) -> &str;
    fn schema(&self) -> String;

    fn check_config(&self, config: Value) -> Checked;
    fn diff_config(&self, old: Value, new: Value) -> Differences;
    /// Begins a run of the engine at that address. A command for people has none.
    fn configure(&self, config: Value, engine_address: Option<&str>);

    fn check(&self, call: Call, old: Value, new: Value, naming: Naming) -> Result<Checked>;
    async fn diff(&self, call: Call, existing: Existing, wanted: Wanted) -> Result<Differences>;
    async fn create(&self, call: Call, inputs: Value, preview: bool) -> Result<State, Failure>;
    /// `None` if the object is gone.
    async fn read(&self, call: Call, existing: Existing) -> Result<Option<State>, Failure>;
    async fn update(
        &self,
        call: Call,
        existing: Existing,
        wanted: Wanted,
        preview: bool,
    ) -> Result<State, Failure>;
    async fn delete(&self, call: Call, existing: Existing) -> Result<()>;

    async fn invoke(&self, call: Call, arguments: Value) -> Result<Result<Value, Vec<Rejection>>>;
    /// Every match, sorted by ID. `query` holds no unknown.
    async fn list(&self, call: Call, query: Value) -> Result<Vec<Listed>>;
}

/// What a generated name follows.
pub struct Naming {
    pub seed: Vec<u8>,
    pub mode: Autonaming,
}

/// What the program now asks of an existing resource.
pub struct Wanted {
    pub inputs: Value,
    /// The resource option `ignoreChanges`.
    pub ignored: Vec<Path>,
    /// The inputs that an import could not read whole, and that state must take from the program.
    pub to_record: Vec<String>,
}

impl Wanted {
    pub fn new(inputs: Value, ignored: Vec<Path>) -> Self {
        Self { inputs, ignored, to_record: Vec::new() }
    }
}

impl Call {
    /// Names the step and the resource, as in "creating Database `orders`".
    pub(super) fn step(&self, doing: &str) -> String {
        let kind = self.token.rsplit(':').next().unwrap_or_default();
        let step = match self.name.as_str() {
            "" => format!("{doing} {kind}"),
            name => format!("{doing} {kind} `{name}`"),
        };
        redact::own_words(&step);
        step
    }
}
