//! The private record: what the provider must remember, and the engine would not tell it.
//!
//! It is saved under a key that the engine does not display. Check sees only inputs, and a failed
//! update saves only outputs, so each of the two holds its own part.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Failure, State};
use crate::operation::{Error, Result};
use crate::resource::value::Value;

pub const RECORD_KEY: &str = "__flotilla";
/// The inputs of failed updates can be large, so they are saved beside the record.
pub const ATTEMPTS_KEY: &str = "__flotillaAttempts";
/// The state format, as `docs/architecture.md` lists them.
const FORMAT: u32 = 2;
/// All that format 1 remembered.
const FORMAT_1_KEY: &str = "__unfinished";

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    /// Among the inputs: the program gave no name, so a replacement would get a new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generated_name: Option<GeneratedName>,
    /// Among the inputs: an import wrote them, so no program has asked for them yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<Unfinished>,
    /// What a read said of an object that was still working, or had failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unready: Option<String>,
    /// The addresses of the outputs that are secret because another resource's input is.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub inherited_secrets: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum GeneratedName {
    /// It ends in a suffix that only one run can have drawn.
    Random,
    /// It follows the stack's `pulumi:autonaming`, or its origin is not known.
    Proposed,
}

/// A write that failed part-way.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unfinished {
    pub reasons: Vec<String>,
    /// The inputs of each failed update since the saved ones. Any may have been applied in part.
    #[serde(skip)]
    pub attempted: Vec<Value>,
    /// The create has never finished.
    pub creating: bool,
    /// A delete was killed, so the object may be on its way out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deleting: bool,
}

impl Record {
    /// The record among a resource's inputs or outputs, in either format.
    pub fn of(properties: &Value) -> Self {
        let saved = properties.get(RECORD_KEY).map(Value::to_json);
        let mut record = saved.and_then(|saved| Self::deserialize(saved).ok()).unwrap_or_default();
        let mut attempts = properties.get(ATTEMPTS_KEY);
        if let Some(old) = properties.get(FORMAT_1_KEY) {
            record.unfinished = Some(Unfinished::deserialize(old.to_json()).unwrap_or_default());
            attempts = old.get("attempted");
        }
        if let Some(unfinished) = &mut record.unfinished {
            unfinished.attempted = attempts.map(Value::items).unwrap_or_default().to_vec();
        }
        record
    }

    /// Replaces the record among `properties`. An empty one leaves no trace.
    pub fn save(mut self, properties: &mut Value) {
        let attempts = self.unfinished.as_mut().map(|each| std::mem::take(&mut each.attempted));
        properties.set(ATTEMPTS_KEY, attempts.filter(|all| !all.is_empty()).map(Value::List));
        properties.set(FORMAT_1_KEY, None);
        let saved = (self != Self::default()).then(|| {
            let mut saved = Value::from(serde_json::to_value(self).unwrap_or_default());
            saved.set("version", Some(Value::Number(FORMAT.into())));
            saved
        });
        properties.set(RECORD_KEY, saved);
    }

    pub fn amend(properties: &mut Value, change: impl FnOnce(&mut Self)) {
        let mut record = Self::of(properties);
        change(&mut record);
        record.save(properties);
    }

    /// Refuses what a later release saved, since misreading it could forget an unfinished write.
    pub fn expect_known_format(properties: &Value) -> Result<()> {
        let format = properties.get(RECORD_KEY).and_then(|record| record.get("version"));
        match format.map(Value::peek) {
            Some(Value::Number(format)) if *format > FORMAT.into() => {
                Err(Error::new("a later release of Flotilla wrote its state")
                    .with_hint("Install that release of the plugin, or a newer one."))
            }
            _ => Ok(()),
        }
    }

    /// Why the next `up` has work to do, whatever the program says.
    pub fn outstanding(self) -> Option<Vec<String>> {
        self.unfinished.map(|unfinished| unfinished.reasons).or(self.unready.map(|it| vec![it]))
    }
}

impl Unfinished {
    pub fn save(self, outputs: &mut Value) {
        Record::amend(outputs, |record| record.unfinished = Some(self));
    }
}

impl State {
    /// Turns an unfinished state into a partial failure. Read does this too, because a success
    /// would make the engine forget to retry.
    pub(in crate::resource) fn unless_unfinished(self) -> Result<Self, Failure> {
        match Record::of(&self.outputs).outstanding() {
            Some(reasons) => Err(Failure::Partial { state: Box::new(self), reasons }),
            None => Ok(self),
        }
    }
}
