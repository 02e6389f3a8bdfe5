//! Pulumi's provider protocol in terms of [`Value`], and the package's answers to it.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::config::{Platforms, check_config, diff_config};
use super::lifecycle::{Checked, Existing, Failure, Rejection, ResourceType, State, Verb};
use super::package::{FunctionType, Package, VERSION};
use super::shape::Shape;
use super::value::Value;
use super::walk::secrets::{conceal, protect};
use super::{Autonaming, Context, Differences, Listed, Path};
use crate::operation::{During, Error, Operation, Reporter, Result, Timeout, lock};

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

/// What the protocol layer serves. [`Provider`] is the real one; another can wrap it to translate.
#[async_trait]
pub trait Service: Send + Sync + 'static {
    fn version(&self) -> &str;
    fn schema(&self) -> String;

    fn check_config(&self, config: Value) -> Checked;
    fn diff_config(&self, old: Value, new: Value) -> Differences;
    fn configure(&self, config: Value);

    fn check(&self, call: Call, old: Value, new: Value, naming: Naming) -> Result<Checked>;
    fn diff(&self, call: Call, existing: Existing, wanted: Wanted) -> Result<Differences>;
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
}

pub struct Provider {
    package: Package,
    schema: &'static str,
    config_shape: OnceLock<Shape>,
    platforms: Mutex<Arc<Platforms>>,
    /// Resources in which a refresh has just found drift. Their next Diff runs backwards, only to
    /// display it, and nothing in the request says so.
    drifted: Mutex<HashSet<String>>,
}

impl Provider {
    /// `schema` is the package's, generated beforehand: every run asks for it, and working it out
    /// would take longer than all the rest of starting up.
    pub fn new(package: Package, schema: &'static str) -> Self {
        let (platforms, drifted) = Default::default();
        Self { package, schema, config_shape: OnceLock::new(), platforms, drifted }
    }

    pub fn package(&self) -> &Package {
        &self.package
    }

    fn config_shape(&self) -> &Shape {
        self.config_shape.get_or_init(|| self.package.config_shape())
    }

    fn context(&self, call: &Call, timeout: Timeout, id_forms: &'static [&str]) -> Context {
        let timeout = call.timeout.map_or(timeout, Timeout::Chosen);
        let operation = Operation::new(timeout, call.cancel.clone(), call.reporter.clone());
        Context::new(operation, lock(&self.platforms).clone(), id_forms)
    }

    /// Also has the secrets among `inputs` masked, before anything can fail.
    fn begin(&self, call: &Call, verb: Verb, inputs: &Value) -> Result<(&ResourceType, Context)> {
        let resource = self.package.find_resource(&call.token)?;
        resource.conceal(inputs);
        let timeout = resource.timeout(verb, inputs);
        Ok((resource, self.context(call, timeout, resource.description.id_forms)))
    }
}

impl Call {
    /// Names the step and the resource, as in "creating Database `orders`".
    fn step(&self, doing: &str) -> String {
        let kind = self.token.rsplit(':').next().unwrap_or_default();
        match self.name.as_str() {
            "" => format!("{doing} {kind}"),
            name => format!("{doing} {kind} `{name}`"),
        }
    }
}

#[async_trait]
impl Service for Provider {
    fn version(&self) -> &str {
        VERSION
    }

    fn schema(&self) -> String {
        self.schema.to_owned()
    }

    fn check_config(&self, config: Value) -> Checked {
        check_config(self.config_shape(), config)
    }

    fn diff_config(&self, old: Value, new: Value) -> Differences {
        diff_config(self.config_shape(), &old, &new)
    }

    fn configure(&self, config: Value) {
        *lock(&self.platforms) = Arc::new(Platforms::new(self.config_shape(), &config));
    }

    fn check(&self, call: Call, old: Value, new: Value, naming: Naming) -> Result<Checked> {
        lock(&self.drifted).remove(&call.urn);
        let (resource, cx) = self.begin(&call, Verb::Read, &new)?;
        Ok(resource.check(&cx, &call.name, &old, new, &naming))
    }

    fn diff(&self, call: Call, existing: Existing, wanted: Wanted) -> Result<Differences> {
        let resource = self.package.find_resource(&call.token)?;
        resource.conceal(&wanted.inputs);
        let differences = resource.diff(&call.name, &existing, &wanted);
        if !lock(&self.drifted).remove(&call.urn) {
            resource.allow(&differences, &wanted.inputs).during(call.step("changing"))?;
        }
        Ok(differences)
    }

    async fn create(&self, call: Call, inputs: Value, preview: bool) -> Result<State, Failure> {
        let (resource, cx) = self.begin(&call, Verb::Create, &inputs)?;
        resource.create(&cx, &call.step("creating"), inputs, preview).await
    }

    async fn read(&self, call: Call, existing: Existing) -> Result<Option<State>, Failure> {
        let (resource, cx) = self.begin(&call, Verb::Read, &existing.inputs)?;
        resource.conceal(&existing.outputs);
        let Some(state) = resource.read(&cx, &existing).await.during(call.step("reading"))? else {
            return Ok(None);
        };
        if !existing.outputs.entries().is_empty() && state.inputs != existing.inputs {
            lock(&self.drifted).insert(call.urn);
        }
        state.unless_unfinished().map(Some)
    }

    async fn update(
        &self,
        call: Call,
        existing: Existing,
        wanted: Wanted,
        preview: bool,
    ) -> Result<State, Failure> {
        let (resource, cx) = self.begin(&call, Verb::Update, &wanted.inputs)?;
        resource.conceal(&existing.inputs);
        resource.conceal(&existing.outputs);
        resource.update(&cx, &call.step("updating"), existing, wanted, preview).await
    }

    async fn delete(&self, call: Call, existing: Existing) -> Result<()> {
        let (resource, cx) = self.begin(&call, Verb::Delete, &existing.inputs)?;
        resource.conceal(&existing.outputs);
        resource.handler.delete(&cx, &existing).await.during(call.step("deleting"))
    }

    async fn invoke(&self, call: Call, arguments: Value) -> Result<Result<Value, Vec<Rejection>>> {
        let result = match self.package.find_function(&call.token)? {
            FunctionType::Lookup(token) => {
                let lookup = Call { token: token.clone(), ..call.clone() };
                let (resource, cx) = self.begin(&lookup, Verb::Read, &arguments)?;
                resource.look_up(&cx, &arguments).await
            }
            FunctionType::Declared { arguments: shape, output, call: function, .. } => {
                conceal(shape(), &arguments);
                let cx = self.context(&call, Timeout::Default(Verb::READ_TIMEOUT), &[]);
                match Checked::arguments(shape(), &arguments) {
                    Ok(arguments) => function(&cx, &arguments)
                        .await
                        .map(|result| Ok(protect(output(), result, &arguments, &[]))),
                    Err(rejections) => Ok(Err(rejections)),
                }
            }
        };
        result.during(call.step("calling"))
    }

    async fn list(&self, call: Call, query: Value) -> Result<Vec<Listed>> {
        let (resource, cx) = self.begin(&call, Verb::Read, &query)?;
        let listed = match Checked::arguments(resource.query(), &query) {
            Ok(query) => resource.list(&cx, &query).await,
            Err(rejections) => {
                let reasons: Vec<_> = rejections.into_iter().map(|each| each.reason).collect();
                Err(Error::new(reasons.join("; ")))
            }
        };
        listed.during(call.step("listing"))
    }
}
