//! The outputs of a preview: what is certain now, and unknowns for the rest.

use super::compare::{Members, is_blank, same};
use crate::resource::shape::{Field, Shape, ValueType, flag_value, has};
use crate::resource::value::Value;

/// What an update starts from. Both are `None` for a create.
#[derive(Clone, Copy, Default)]
pub struct Before<'a> {
    pub inputs: Option<&'a Value>,
    pub outputs: Option<&'a Value>,
    /// Nothing will be sent to the vendor, so every output stays as it is.
    pub state_only: bool,
}

/// `shape` covers the inputs and the outputs.
pub fn predict(shape: &Shape, wanted: &Value, before: Before) -> Value {
    let predicted = match (&shape.kind, wanted.peek()) {
        (ValueType::Object(object), Value::Object(_)) => {
            let fields = object.fields.iter().filter_map(|field| {
                let mut within = before.map(|side| side.get(&field.name));
                let source = flag_value!(field.shape, StableWhile).and_then(|it| shape.field(it));
                within.state_only |= source.is_some_and(|source| {
                    same(
                        &source.shape,
                        source.value_in(before.inputs),
                        source.value_in(Some(wanted)),
                    )
                });
                let predicted = match wanted.get(&field.name).filter(|_| !has!(field.shape, Output))
                {
                    Some(wanted) => predict(&field.shape, wanted, within),
                    None => unset_field(field, within)?,
                };
                Some((field.name.clone(), predicted))
            });
            Value::object(fields)
        }
        (ValueType::List { item, .. }, Value::List(items)) => {
            let [inputs, outputs] = [before.inputs, before.outputs].map(|s| Members::of(shape, s));
            let items = items.iter().enumerate().map(|(at, each)| {
                let within = match shape.is_set() {
                    true => {
                        Before { inputs: inputs.find(each), outputs: outputs.find(each), ..before }
                    }
                    false => before.map(|side| side.items().get(at)),
                };
                predict(item, each, within)
            });
            Value::List(items.collect())
        }
        (ValueType::Map(item), Value::Object(entries)) => {
            let entries = entries.iter().map(|(key, entry)| {
                (key.clone(), predict(item, entry, before.map(|side| side.get(key))))
            });
            Value::object(entries)
        }
        (_, other) => other.clone(),
    };
    predicted.secret_if(wanted.is_secret())
}

fn unset_field(field: &Field, before: Before) -> Option<Value> {
    let shape = &field.shape;
    let saved = before.outputs.filter(|saved| !field.required || !is_blank(shape, Some(saved)));
    let kept = match () {
        () if shape.is_unreadable() => return None,
        () if has!(shape, Output) => before.state_only || has!(shape, Stable),
        () if has!(shape, ServerFilled) => true,
        // The program has dropped this input, or has never set it.
        () => {
            return saved
                .filter(|_| before.inputs.is_none() && !has!(shape, AlwaysManaged))
                .cloned();
        }
    };
    Some(saved.filter(|_| kept).cloned().unwrap_or(Value::Unknown))
}

impl<'a> Before<'a> {
    fn map(self, part: impl Fn(&'a Value) -> Option<&'a Value>) -> Self {
        let outputs = self.outputs.and_then(&part);
        Self { inputs: self.inputs.and_then(&part), outputs, ..self }
    }
}
