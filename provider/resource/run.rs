//! What this run of the engine has done so far, which no single request says.
//!
//! The engine starts a plugin for each run, and configures an attached one anew.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::journal::{Event, Journal};
use super::lifecycle::{Existing, State};
use super::value::Value;

#[derive(Default)]
pub struct Run {
    by_urn: HashMap<String, Steps>,
    /// The URNs that have kept an object, by its type and ID.
    keepers: HashMap<(String, String), Vec<String>>,
    /// What steps have said that they will do, by its subject.
    pub announcements: HashMap<String, Vec<serde_json::Value>>,
    pub has_unknown_plan: bool,
    journal: Option<Journal>,
}

#[derive(Default)]
struct Steps {
    /// Check has been called, so the program has this resource.
    is_in_program: bool,
    /// Check has been called since the last Diff, so the next one plans a step.
    awaits_diff: bool,
    /// Diff has asked for a replacement.
    is_replaced: bool,
    /// A digest of the inputs in which a refresh has just found drift.
    drifted_from: Option<Vec<u8>>,
    kept: Option<ObjectKey>,
    /// The object that the planned step changes, until that step has updated or deleted it.
    changing: Option<Existing>,
    failed_create: Option<State>,
}

/// What tells one object from every other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ObjectKey {
    pub token: String,
    pub id: String,
    pub qualifiers: Qualifiers,
}

/// The fields with the flag `Identifies`, by path. Old state may lack some.
pub type Qualifiers = serde_json::Map<String, serde_json::Value>;

/// Why the engine calls Diff.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To plan the resource's own step.
    Plan,
    /// To see whether it must go before a resource that it depends on is replaced.
    Dependent,
    /// To display drift. This Diff runs backwards, and nothing is done about its answer.
    ShowDrift,
}

impl Run {
    /// Without a home that can be written, each plugin goes by what it has seen itself.
    pub fn of_engine(address: Option<&str>) -> Self {
        let journal = address.map(Journal::open).transpose();
        let journal =
            journal.inspect_err(|error| tracing::warn!("the run has no journal: {error}"));
        Self { journal: journal.ok().flatten(), ..Self::default() }
    }

    fn publish(&mut self, event: impl FnOnce() -> Event) {
        if let Some(Err(error)) = self.journal.as_mut().map(|journal| journal.append(&event())) {
            tracing::warn!("writing the run's journal: {error}");
        }
    }

    /// What the engine's other plugins have seen, as when a resource moves to another provider.
    fn others(&self) -> Vec<Self> {
        let replay = |events: Vec<Event>| {
            let mut run = Self::default();
            for event in events {
                match event {
                    Event::Checked { urn, is_new_object } => run.checked(&urn, is_new_object),
                    Event::Kept { urn, object } => run.keep(&urn, object),
                    Event::Replaced { urn } => run.will_replace(&urn),
                }
            }
            run
        };
        self.journal.iter().flat_map(Journal::of_others).map(replay).collect()
    }

    fn steps(&mut self, urn: &str) -> &mut Steps {
        self.by_urn.entry(urn.to_owned()).or_default()
    }

    /// Check is given no old inputs for a new object, which includes every replacement.
    pub fn checked(&mut self, urn: &str, is_new_object: bool) {
        self.publish(|| Event::Checked { urn: urn.to_owned(), is_new_object });
        let steps = self.steps(urn);
        (steps.is_in_program, steps.awaits_diff) = (true, true);
        (steps.drifted_from, steps.failed_create) = (None, None);
        if is_new_object {
            steps.kept = None;
        }
    }

    pub fn found_drift(&mut self, urn: &str, saved_inputs: &Value) {
        self.steps(urn).drifted_from = Some(digest(saved_inputs));
    }

    /// A refresh's Diff asks the way back to the inputs that were saved. Under
    /// `PULUMI_ENABLE_LEGACY_REFRESH_DIFF` there is none, so the next one may be any other.
    pub fn purpose_of_diff(&mut self, urn: &str, wanted: &Value) -> Purpose {
        let steps = self.steps(urn);
        let drifted_from = steps.drifted_from.take();
        match std::mem::take(&mut steps.awaits_diff) {
            true => Purpose::Plan,
            false if drifted_from.is_some_and(|saved| saved == digest(wanted)) => {
                Purpose::ShowDrift
            }
            false => Purpose::Dependent,
        }
    }

    /// The resource stays in the stack with this object.
    pub fn keep(&mut self, urn: &str, object: ObjectKey) {
        self.publish(|| Event::Kept { urn: urn.to_owned(), object: object.clone() });
        let keepers = self.keepers.entry((object.token.clone(), object.id.clone())).or_default();
        if keepers.iter().all(|keeper| keeper != urn) {
            keepers.push(urn.to_owned());
        }
        self.steps(urn).kept = Some(object);
    }

    pub fn is_kept(&self, object: &ObjectKey) -> bool {
        let keepers = self.keepers.get(&(object.token.clone(), object.id.clone()));
        let mut kept = keepers.into_iter().flatten().filter_map(|urn| self.by_urn.get(urn));
        kept.any(|steps| steps.kept.as_ref().is_some_and(|kept| kept.may_be(object)))
            || self.others().iter().any(|other| other.is_kept(object))
    }

    pub fn all_kept(&self) -> Vec<serde_json::Value> {
        let kept = self.by_urn.values().filter_map(|steps| steps.kept.as_ref());
        let qualified = kept.filter(|kept| !kept.qualifiers.is_empty());
        let own = qualified.map(|kept| kept.qualifiers.clone().into());
        own.chain(self.others().iter().flat_map(Self::all_kept)).collect()
    }

    pub fn will_replace(&mut self, urn: &str) {
        self.publish(|| Event::Replaced { urn: urn.to_owned() });
        let steps = self.steps(urn);
        (steps.is_replaced, steps.kept) = (true, None);
    }

    /// Whether a Delete under this URN removes the old half of a replacement.
    pub fn is_replaced(&self, urn: &str) -> bool {
        self.by_urn.get(urn).is_some_and(|steps| steps.is_replaced || steps.is_in_program)
            || self.others().iter().any(|other| other.is_replaced(urn))
    }

    /// Also for a planned update, which the option `replaceOnChanges` can turn into a replacement.
    pub fn will_change(&mut self, urn: &str, existing: Existing) {
        self.steps(urn).changing = Some(existing);
    }

    pub fn take_changing(&mut self, urn: &str) -> Option<Existing> {
        self.steps(urn).changing.take()
    }

    pub fn create_failed(&mut self, urn: &str, state: State) {
        self.steps(urn).failed_create = Some(state);
    }

    /// An `onError` hook that retries sends Create again, with no Check before it.
    pub fn take_failed_create(&mut self, urn: &str) -> Option<State> {
        self.steps(urn).failed_create.take()
    }
}

impl ObjectKey {
    /// Whether both may be the same object. In doubt they are, because wrongly keeping an object
    /// can be put right and wrongly deleting it cannot.
    pub fn may_be(&self, other: &Self) -> bool {
        let agrees =
            |(path, ours)| other.qualifiers.get::<String>(path).is_none_or(|it| it == ours);
        (&self.token, &self.id) == (&other.token, &other.id) && self.qualifiers.iter().all(agrees)
    }
}

fn digest(inputs: &Value) -> Vec<u8> {
    Sha256::digest(inputs.to_json().to_string()).to_vec()
}
