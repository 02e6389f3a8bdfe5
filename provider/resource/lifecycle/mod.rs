//! The life of a resource, written once: each verb strings together the pure walks and the
//! resource's own calls.

mod check;
mod conclude;
mod diff;
mod lookup;
mod preflight;
mod read;
pub(super) mod record;
mod replace;
mod write;

use std::sync::OnceLock;
use std::time::Duration;

pub use check::{Checked, Rejection};

use super::erased::Handler;
use super::lower::LazyShape;
use super::shape::Shape;
use super::value::Value;
use super::walk::naming::NameField;
use super::walk::secrets::mask_secrets;
use super::{Description, Flag, parse_duration};
use crate::operation::{Error, Timeout};

/// A resource as the engine has saved it. On import, `inputs` is null and `outputs` is empty.
#[derive(Clone, Debug)]
pub struct Existing {
    pub id: String,
    pub inputs: Value,
    pub outputs: Value,
}

/// A resource as the engine is to save it. It takes the `inputs` from Read only.
pub type State = Existing;

#[derive(Debug)]
pub enum Failure {
    /// State stays as it was.
    Plain(Error),
    /// The object exists but is not as asked. It is saved, and the next `up` calls Update.
    Partial { state: Box<State>, reasons: Vec<String> },
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Plain(error)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Create,
    Read,
    Update,
    Delete,
}

impl Verb {
    pub const READ_TIMEOUT: Duration = Duration::from_secs(5 * 60);

    fn key(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Read => "read",
            Self::Update => "update",
            Self::Delete => "delete",
        }
    }
}

/// One registered resource.
pub struct ResourceType {
    pub description: Description,
    pub handler: Box<dyn Handler>,
    inputs: LazyShape,
    outputs: LazyShape,
    query: LazyShape,
    state: OnceLock<Shape>,
    name_field: OnceLock<Option<NameField>>,
}

impl ResourceType {
    pub fn new(
        description: Description,
        [inputs, outputs, query]: [LazyShape; 3],
        handler: Box<dyn Handler>,
    ) -> Self {
        let (state, name_field) = Default::default();
        Self { description, handler, inputs, outputs, query, state, name_field }
    }

    pub fn inputs(&self) -> &'static Shape {
        (self.inputs)()
    }

    /// What the resource returns beside its inputs.
    pub fn outputs(&self) -> &'static Shape {
        (self.outputs)()
    }

    pub fn query(&self) -> &'static Shape {
        (self.query)()
    }

    /// What Pulumi calls the outputs: the inputs and our outputs together.
    pub fn state(&self) -> &Shape {
        self.state.get_or_init(|| {
            let outputs = self.outputs().fields().iter().cloned().map(|mut field| {
                field.shape.flags.push(Flag::Output);
                field
            });
            let fields = self.inputs().fields().iter().cloned().chain(outputs);
            Shape::object(self.inputs().doc(), fields.collect())
        })
    }

    pub(super) fn name_field(&self) -> Option<&NameField> {
        self.name_field.get_or_init(|| NameField::of(self.inputs())).as_ref()
    }

    pub fn mask_secrets(&self, properties: &Value) {
        mask_secrets(self.state(), properties);
    }

    /// The limit that applies when the resource option `customTimeouts` sets none.
    pub fn timeout(&self, verb: Verb, inputs: &Value) -> Timeout {
        let given = inputs.get("timeouts").and_then(|timeouts| timeouts.get(verb.key()));
        match given.and_then(Value::text).and_then(parse_duration) {
            Some(limit) if !limit.is_zero() => Timeout::Chosen(limit),
            _ if verb == Verb::Read => Timeout::Default(Verb::READ_TIMEOUT),
            _ => Timeout::Default(self.description.write_timeout),
        }
    }
}
