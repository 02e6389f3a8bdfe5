//! The package's answers to Pulumi's provider protocol.

use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use async_trait::async_trait;

use super::config::{Platforms, check_config, diff_config};
use super::lifecycle::record::{Record, Unfinished};
use super::lifecycle::{Checked, Existing, Failure, Rejection, ResourceType, State, Verb};
use super::package::{FunctionType, Package, VERSION};
use super::run::{Purpose, Run};
use super::shape::Shape;
use super::value::Value;
use super::walk::adopt::{adopt, is_hidden_from_import, partly_hidden};
use super::walk::secrets::{mark_secrets, mask_secrets};
use super::{
    Call, Context, Differences, Effect, Identity, Listed, Moment, Naming, Service, Wanted,
};
use crate::operation::{During, Error, Operation, Result, Timeout, lock};

pub struct Provider {
    /// Describing every type reads most of the binary into memory, which a launch that only asks
    /// for the schema can do without.
    package: LazyLock<Package>,
    schema: &'static str,
    config_shape: OnceLock<Shape>,
    platforms: Mutex<Arc<Platforms>>,
    run: Arc<Mutex<Run>>,
}

impl Provider {
    /// `schema` is the package's, generated beforehand: every run asks for it, and working it out
    /// would take longer than all the rest of starting up.
    pub fn new(package: fn() -> Package, schema: &'static str) -> Self {
        let (platforms, run) = Default::default();
        let package = LazyLock::new(package);
        Self { package, schema, config_shape: OnceLock::new(), platforms, run }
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
        Context::new(operation, lock(&self.platforms).clone(), id_forms).within(self.run.clone())
    }

    /// A context for a command, whose settings come from the environment and the vendors' files.
    pub fn command_context(&self, operation: Operation) -> Context {
        self.configure(Value::empty_object(), None);
        Context::new(operation, lock(&self.platforms).clone(), &[])
    }

    /// Signs in to the platform of `module`, and says as whom.
    pub async fn identity(&self, cx: &Context, module: &str) -> Result<Identity> {
        (self.package.platform_of(module).ok_or_else(Error::bug)?.identity)(cx).await
    }

    /// Also has the secrets among `inputs` masked, before anything can fail.
    pub(super) fn begin(
        &self,
        call: &Call,
        verb: Verb,
        inputs: &Value,
    ) -> Result<(&ResourceType, Context)> {
        let resource = self.package.find_resource(&call.token)?;
        resource.mask_secrets(inputs);
        let timeout = resource.timeout(verb, inputs);
        let mut cx = self.context(call, timeout, resource.description.id_forms);
        cx.is_writing = matches!(verb, Verb::Create | Verb::Update);
        Ok((resource, cx))
    }

    /// Likewise, for a call about an object in state. `inputs` are those that it goes by.
    fn resume(
        &self,
        call: &Call,
        verb: Verb,
        inputs: &Value,
        existing: &Existing,
    ) -> Result<(&ResourceType, Context)> {
        let (resource, cx) = self.begin(call, verb, inputs)?;
        for saved in [&existing.inputs, &existing.outputs] {
            resource.mask_secrets(saved);
            Record::expect_known_format(saved).during(call.step("opening"))?;
        }
        Ok((resource, cx))
    }

    /// With `afterImport: record`, takes the values that an import could not read from the program,
    /// without sending them.
    ///
    /// The engine saves the program's inputs after an import only if an update follows. Without one,
    /// the user's next edit would be taken for the recorded value, and never sent.
    fn adopted(
        &self,
        resource: &ResourceType,
        mut existing: Existing,
        mut wanted: Wanted,
    ) -> (Existing, Wanted) {
        if Record::of(&existing.inputs).imported && lock(&self.platforms).records_after_import() {
            let shape = resource.inputs();
            let filled = adopt(shape, &existing.inputs, &wanted.inputs, is_hidden_from_import);
            wanted.to_record = partly_hidden(shape, &existing.inputs, &filled);
            existing.inputs = filled;
        }
        (existing, wanted)
    }

    /// Makes the object, or finishes the one that this run's last try has left.
    async fn create_once(&self, call: &Call, inputs: Value) -> Result<State, Failure> {
        let (resource, cx) = self.begin(call, Verb::Create, &inputs)?;
        let step = call.step("creating");
        let predecessor = lock(&self.run).take_changing(&call.urn);
        if let Some(old) = predecessor
            && let Err(refusal) = resource.allow_successor(&cx, &old).await
        {
            lock(&self.run).will_change(&call.urn, old);
            return Err(refusal.during(call.step("replacing")).into());
        }
        let Some(mut left) = lock(&self.run).take_failed_create(&call.urn) else {
            return resource.create(&cx, &step, inputs, false).await;
        };
        let wanted = Wanted::new(inputs, Vec::new());
        match resource.update(&cx, &step, left.clone(), wanted, false).await {
            // After a plain error the engine would forget the object.
            Err(Failure::Plain(error)) => {
                let reasons = vec![error.to_string()];
                Unfinished { reasons, creating: true, ..Unfinished::default() }
                    .save(&mut left.outputs);
                left.unless_unfinished()
            }
            outcome => outcome,
        }
    }
}

#[async_trait]
impl Service for Provider {
    fn version(&self) -> &str {
        VERSION
    }

    fn schema(&self) -> String {
        // A third of the file is indentation, and the answer is in memory twice while it is sent.
        let mut compact = String::with_capacity(self.schema.len());
        compact.extend(self.schema.lines().map(str::trim_ascii_start));
        compact
    }

    fn check_config(&self, config: Value) -> Checked {
        check_config(self.config_shape(), config)
    }

    fn diff_config(&self, old: Value, new: Value) -> Differences {
        diff_config(self.config_shape(), &old, &new)
    }

    fn configure(&self, config: Value, engine_address: Option<&str>) {
        *lock(&self.platforms) = Arc::new(Platforms::new(self.config_shape(), &config));
        *lock(&self.run) = Run::of_engine(engine_address);
    }

    fn check(&self, call: Call, old: Value, new: Value, naming: Naming) -> Result<Checked> {
        lock(&self.run).checked(&call.urn, old.entries().is_empty());
        let (resource, cx) = self.begin(&call, Verb::Read, &new)?;
        Ok(resource.check(&cx, &call.name, &old, new, &naming))
    }

    async fn diff(&self, call: Call, existing: Existing, wanted: Wanted) -> Result<Differences> {
        let (resource, cx) = self.resume(&call, Verb::Read, &wanted.inputs, &existing)?;
        let (existing, wanted) = self.adopted(resource, existing, wanted);
        let step = call.step("changing");
        let purpose = lock(&self.run).purpose_of_diff(&call.urn, &wanted.inputs);
        let mut differences = resource.diff(&existing, &wanted).during(&step)?;
        if purpose == Purpose::ShowDrift {
            return Ok(differences);
        }
        if !differences.refusals.is_empty() && !differences.replaces() {
            // If the preflight refuses the same change, its error is better: it lists what the
            // platform offers.
            let preflight =
                resource.preflight(&cx, &wanted.inputs, Some(&existing), Moment::Preview);
            preflight.await.during(&step)?;
        }
        resource.allow(&differences, &wanted.inputs).during(&step)?;
        if purpose == Purpose::Plan {
            differences.warnings.iter().for_each(|warning| cx.warn(warning));
        }
        if purpose == Purpose::Plan && differences.replaces() && !differences.delete_first {
            // Only when it deletes first does the engine ask each dependent whether it may go, and
            // mind `protect`.
            let held = resource.data_within(&cx, &existing).await.during(&step)?;
            differences.delete_first = !held.is_empty();
        }
        if let Some(reason) = Record::of(&existing.outputs).unready {
            differences.has_work_left = true;
            if Record::of(&existing.inputs).imported {
                cx.warn(reason);
            }
        }
        let has_work = Record::of(&existing.outputs).outstanding().is_some();
        if purpose == Purpose::Plan && differences.effect() <= Some(Effect::StateOnly) && !has_work
        {
            resource.handler.unchanged(&cx, &existing).await.during(&step)?;
        }
        let mut run = lock(&self.run);
        if differences.replaces() {
            run.will_replace(&call.urn);
        } else if purpose == Purpose::Plan {
            run.keep(&call.urn, resource.key_of(&call.token, &existing));
        }
        if purpose == Purpose::Plan && differences.effect().is_some() {
            run.will_change(&call.urn, existing);
        }
        Ok(differences)
    }

    async fn create(&self, call: Call, inputs: Value, preview: bool) -> Result<State, Failure> {
        let (resource, cx) = self.begin(&call, Verb::Create, &inputs)?;
        if preview {
            return resource.create(&cx, &call.step("creating"), inputs, true).await;
        }
        let outcome = self.create_once(&call, inputs).await;
        let mut run = lock(&self.run);
        match &outcome {
            Ok(state) => run.keep(&call.urn, resource.key_of(&call.token, state)),
            Err(Failure::Partial { state, .. }) => run.create_failed(&call.urn, *state.clone()),
            Err(Failure::Plain(_)) => {}
        }
        outcome
    }

    async fn read(&self, call: Call, existing: Existing) -> Result<Option<State>, Failure> {
        let (resource, cx) = self.resume(&call, Verb::Read, &existing.inputs, &existing)?;
        let Some(state) = resource.read(&cx, &existing).await.during(call.step("reading"))? else {
            return Ok(None);
        };
        if existing.is_import() {
            lock(&self.run).keep(&call.urn, resource.key_of(&call.token, &state));
            // Recent engines send the same request for `.get`, which must not fail. Diff asks for
            // the update of an object that is not ready.
            return Ok(Some(state));
        }
        if !existing.outputs.entries().is_empty() && state.inputs != existing.inputs {
            lock(&self.run).found_drift(&call.urn, &existing.inputs);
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
        let (resource, cx) = self.resume(&call, Verb::Update, &wanted.inputs, &existing)?;
        let (existing, wanted) = self.adopted(resource, existing, wanted);
        lock(&self.run).take_changing(&call.urn);
        let state = resource.update(&cx, &call.step("updating"), existing, wanted, preview).await?;
        if !preview {
            lock(&self.run).keep(&call.urn, resource.key_of(&call.token, &state));
        }
        Ok(state)
    }

    async fn delete(&self, call: Call, existing: Existing) -> Result<()> {
        let (resource, cx) = self.resume(&call, Verb::Delete, &existing.inputs, &existing)?;
        let step = call.step("deleting");
        if lock(&self.run).is_kept(&resource.key_of(&call.token, &existing)) {
            cx.warn("The object was not deleted, because a resource of this stack still holds it.");
            return Ok(());
        }
        if lock(&self.run).is_replaced(&call.urn) {
            resource.allow_deleting_predecessor(&cx, &existing).await.during(&step)?;
        }
        resource.handler.delete(&cx, &existing).await.during(step)?;
        lock(&self.run).take_changing(&call.urn);
        Ok(())
    }

    async fn invoke(&self, call: Call, arguments: Value) -> Result<Result<Value, Vec<Rejection>>> {
        let result = match self.package.find_function(&call.token)? {
            FunctionType::Lookup(token) => {
                let lookup = Call { token: token.clone(), ..call.clone() };
                let (resource, cx) = self.begin(&lookup, Verb::Read, &arguments)?;
                resource.look_up(&cx, &arguments).await
            }
            FunctionType::Declared { arguments: shape, output, call: function, .. } => {
                mask_secrets(shape(), &arguments);
                let cx = self.context(&call, Timeout::Default(Verb::READ_TIMEOUT), &[]);
                match Checked::arguments(shape(), &arguments) {
                    Ok(arguments) => function(&cx, &arguments)
                        .await
                        .map(|result| Ok(mark_secrets(output(), result, &arguments, &[]))),
                    Err(rejections) => Ok(Err(rejections)),
                }
            }
        };
        result.during(call.step("calling"))
    }

    async fn list(&self, call: Call, query: Value) -> Result<Vec<Listed>> {
        let (resource, cx) = self.begin(&call, Verb::Read, &query)?;
        let listed = match Checked::arguments(resource.query(), &query) {
            _ if !resource.description.has_list => Err(Error::new("this type cannot be listed")),
            Ok(query) => resource.list(&cx, &query).await,
            Err(rejections) => {
                let reasons: Vec<_> = rejections.into_iter().map(|each| each.reason).collect();
                Err(Error::new(reasons.join("; ")))
            }
        };
        listed.during(call.step("listing"))
    }
}
