//! Finds the object that a killed create made, and takes none that is not provably that one.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::checkpoint::{Entry, Pending, encode};
use super::examine::Examiner;
use super::verdict::{REASON, Taken, Verdict};
use crate::operation::{During, Error, Result};
use crate::resource::lifecycle::record::{GeneratedName, Record, Unfinished};
use crate::resource::lifecycle::{ResourceType, Verb};
use crate::resource::shape::has;
use crate::resource::{Checked, Context, Existing, Leftovers, Value};

/// A request that was on its way at the kill may take this long to show.
const SETTLING: SignedDuration = SignedDuration::from_secs(5);

/// An object that the create could have made, as state would hold it.
struct Candidate {
    state: Existing,
    created_at: Option<Timestamp>,
}

impl Examiner<'_> {
    pub async fn create(
        &self,
        resource: &ResourceType,
        cx: &Context,
        pending: &Pending,
        chosen: Option<&str>,
    ) -> Result<Verdict> {
        let (entry, inputs) = (&pending.resource, pending.resource.existing().inputs);
        let leftovers = match chosen {
            Some(id) => Leftovers::Among(vec![id.to_owned()]),
            None => resource.handler.leftovers(cx, &inputs).await?,
        };
        if leftovers == Leftovers::Repeatable {
            return Ok(Verdict::Nothing("the next run can repeat it".into()));
        }
        let mut candidates = self.candidates(resource, cx, &inputs, leftovers).await?;
        if let Some(id) = chosen {
            let missing = format!("{id} does not exist, or this stack holds it already");
            let candidate = candidates.pop().ok_or_else(|| Error::new(missing))?;
            return Ok(self.take(resource, entry, candidate, "you chose it"));
        }
        if let (true, Some(pause)) = (candidates.is_empty(), self.unsettled_for()) {
            cx.sleep(pause).await?;
            let leftovers = resource.handler.leftovers(cx, &inputs).await?;
            candidates = self.candidates(resource, cx, &inputs, leftovers).await?;
        }

        if candidates.is_empty() {
            self.expect_same_account(entry).await?;
        }
        let descriptions = candidates.iter().map(|each| self.describe(each)).collect();
        let has_none = candidates.is_empty();
        let is_random = Record::of(&inputs).generated_name == Some(GeneratedName::Random);
        candidates.retain(|each| is_random || self.is_new(each));
        let proof = if is_random {
            "it has the run's generated name"
        } else {
            "it was made after the run began"
        };
        Ok(match (candidates.pop(), candidates.is_empty()) {
            (Some(only), true) => self.take(resource, entry, only, proof),
            _ if has_none => Verdict::Nothing("it made nothing".into()),
            _ => Verdict::Doubt(descriptions),
        })
    }

    /// Fails if the credentials lead to another account, where finding nothing would prove nothing.
    /// It tells by reading an object that the stack already has on that platform.
    async fn expect_same_account(&self, entry: &Entry) -> Result<()> {
        let module = |entry: &Entry| entry.text("type").split(':').nth(1).map(str::to_owned);
        let is_alike = |other: &&Entry| {
            other.text("provider") == entry.text("provider") && module(other) == module(entry)
        };
        let Some(witness) = self.request.checkpoint.resources.iter().find(is_alike) else {
            return Ok(());
        };
        let (resource, cx) = self.begin(witness, Verb::Read)?;
        let read = resource.handler.read(&cx, &witness.existing(), false).await;
        read.map(drop).during(format!("reading `{}` to be sure of the account", witness.name()))
    }

    fn unsettled_for(&self) -> Option<Duration> {
        let age = Timestamp::now().duration_since(self.request.checkpoint.saved_at()?);
        (SETTLING - age).min(SETTLING).try_into().ok()
    }

    /// Leaves out what the stack holds already, such as the old half of a replacement.
    async fn candidates(
        &self,
        resource: &ResourceType,
        cx: &Context,
        inputs: &Value,
        leftovers: Leftovers,
    ) -> Result<Vec<Candidate>> {
        let ids = match leftovers {
            Leftovers::Among(ids) => ids,
            _ => resource.ids_named_as(cx, inputs).await?,
        };
        let mut candidates = Vec::new();
        for id in ids {
            let given = Existing { id, inputs: inputs.clone(), outputs: Value::empty_object() };
            let Some(found) = resource.handler.read(cx, &given, true).await? else { continue };
            let (id, created_at) = (found.id.clone().unwrap_or(given.id), found.created_at);
            let mut state = Existing { id, ..given };
            state.outputs = resource.outputs_of(cx, &state, found, &[]);
            let key = resource.key_of("", &state);
            let is_held = self.request.checkpoint.resources.iter().any(|entry| {
                !(entry.is("pendingReplacement") || entry.is("external"))
                    && self.is_of_type(entry, resource)
                    && resource.key_of("", &entry.existing()).may_be(&key)
            });
            candidates.extend((!is_held).then_some(Candidate { state, created_at }));
        }
        Ok(candidates)
    }

    /// Some vendors give whole seconds only.
    fn is_new(&self, candidate: &Candidate) -> bool {
        candidate.created_at.is_some_and(|at| match at.subsec_nanosecond() {
            0 => at.as_second() >= self.run_began.as_second(),
            _ => at.as_millisecond() >= self.run_began.as_millisecond(),
        })
    }

    fn describe(&self, Candidate { state, created_at }: &Candidate) -> String {
        let made = created_at.map_or("an unknown time".to_owned(), |at| format!("{at:.0}"));
        format!("{}, made at {made}; the run is known from {:.0}", state.id, self.run_began)
    }

    fn take(
        &self,
        resource: &ResourceType,
        entry: &Entry,
        found: Candidate,
        proof: &str,
    ) -> Verdict {
        // Pulumi keeps a pending create across runs, so it can be older than the object that state
        // holds.
        let checkpoint = &self.request.checkpoint;
        let current = checkpoint.current(&entry.urn()).map(|at| &checkpoint.resources[at]);
        let current = current.filter(|current| !current.is("pendingReplacement"));
        let made_by = found.created_at.unwrap_or(self.run_began).as_second();
        let is_superseded = !self.is_new(&found)
            && current.and_then(|it| it.time("created")).is_some_and(|at| at.as_second() > made_by);

        let identity = format!("{:?}", resource.key_of(&entry.text("type"), &found.state));
        let Existing { id, mut outputs, .. } = found.state;
        for name in entry.get::<Vec<String>>("additionalSecretOutputs") {
            outputs.set(&name, outputs.get(&name).cloned().map(Value::into_secret));
        }
        let has_lost_secret = resource.outputs().fields().iter().any(|field| {
            has!(field.shape, Recorded)
                && has!(field.shape, Secret)
                && outputs.get(&field.name).is_none()
        });
        let reasons = vec![REASON.to_owned()];
        Unfinished { reasons, creating: true, ..Unfinished::default() }.save(&mut outputs);
        let (created_at, proof) = (found.created_at.map(|at| at.to_string()), proof.to_owned());
        let taken =
            Taken { id, identity, outputs: encode(&outputs), created_at, proof, is_superseded };
        if has_lost_secret { Verdict::Revoke(taken) } else { Verdict::Take(taken) }
    }
}

impl ResourceType {
    /// The objects that have the name in `inputs`, in the place that those choose.
    async fn ids_named_as(&self, cx: &Context, inputs: &Value) -> Result<Vec<String>> {
        let mut query = Value::empty_object();
        for field in self.query().fields() {
            query.set(&field.name, inputs.get(&field.name).cloned());
        }
        let query = Checked::arguments(self.query(), &query).map_err(|_| Error::bug())?;
        let name = inputs.get("name").and_then(Value::text).ok_or_else(Error::bug)?;
        let listed = self.list(cx, &query).await?.into_iter();
        Ok(listed.filter(|each| each.name == name).map(|each| each.id).collect())
    }
}
