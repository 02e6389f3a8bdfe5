//! What state remembers of a write that failed part-way.
//!
//! The engine tells a provider neither that the last write failed nor what it asked for, so both
//! are kept among the outputs, under a key that the engine does not display.

use super::{Failure, State};
use crate::resource::value::{Map, Value};

const KEY: &str = "__unfinished";

#[derive(Default)]
pub struct Unfinished {
    pub reasons: Vec<String>,
    /// The inputs of each failed update since the saved ones. Any may have been applied in part.
    pub attempted: Vec<Value>,
    /// The create has never finished.
    pub creating: bool,
}

impl Unfinished {
    pub fn in_outputs(outputs: &Value) -> Option<Self> {
        let saved = outputs.get(KEY)?;
        let list = |key| saved.get(key).map(Value::items).unwrap_or_default();
        let reasons = list("reasons").iter().filter_map(Value::text).map(str::to_owned);
        let creating = saved.get("creating") == Some(&Value::Bool(true));
        Some(Self { reasons: reasons.collect(), attempted: list("attempted").to_vec(), creating })
    }

    pub fn save(self, outputs: &mut Value) {
        let saved = Map::from([
            ("reasons".into(), Value::List(self.reasons.into_iter().map(Value::Text).collect())),
            ("attempted".into(), Value::List(self.attempted)),
            ("creating".into(), Value::Bool(self.creating)),
        ]);
        outputs.set(KEY, Some(Value::Object(saved)));
    }
}

impl State {
    /// Also for Read, where success would make the engine forget to retry.
    pub(in crate::resource) fn unless_unfinished(self) -> Result<Self, Failure> {
        match Unfinished::in_outputs(&self.outputs) {
            Some(Unfinished { reasons, .. }) => {
                Err(Failure::Partial { state: Box::new(self), reasons })
            }
            None => Ok(self),
        }
    }
}
