//! Decides which inputs a written program spells out.

use heck::ToSnakeCase;
use serde_json::Value as Json;

use crate::resource::discover::{Discovered, write_only};
use crate::resource::lifecycle::record::RECORD_KEY;
use crate::resource::shape::{Shape, ValueType, has};
use crate::resource::walk::adopt::{adopt, is_hidden_from_import};
use crate::resource::walk::compare::same;
use crate::resource::walk::secrets::mark_declared;
use crate::resource::{Advice, Value};

/// The live inputs without defaults, and with what only the object's earlier manager knows.
pub fn inputs(shape: &Shape, object: &Discovered, advice: &Advice, has_stack: bool) -> Value {
    let mut inputs = without_defaults(shape, &object.state.inputs);
    for name in advice.vendor_defaults.iter().chain(&[RECORD_KEY]) {
        inputs.set(name, None);
    }
    let known = known_earlier(shape, object);
    let is_unread: fn(&Shape) -> bool = match has_stack {
        true => |shape| is_hidden_from_import(shape) || has!(shape, Local),
        false => |shape| shape.is_unreadable() && !has!(shape, Secret),
    };
    let mut inputs = mark_declared(shape, adopt(shape, &inputs, &known, is_unread));
    for field in shape.fields() {
        let is_sensitive =
            object.earlier.sensitive.iter().any(|it| is_spelling_of(it, &field.name));
        if let Some(value) = inputs.get(&field.name).filter(|_| is_sensitive) {
            inputs.set(&field.name, Some(marked(&field.shape, value)));
        }
    }
    inputs
}

/// The paths of the write-only values that `inputs` lacks, except those that the object's earlier
/// manager is known to have left unset.
pub fn missing(shape: &Shape, object: &Discovered, inputs: &Value) -> Vec<String> {
    let lacking_in = |value: &Value| write_only(shape, value, &Default::default());
    let mut missing = lacking_in(inputs);
    if object.earlier.attributes.is_object() {
        let unset = lacking_in(&known_earlier(shape, object));
        missing.retain(|path| !unset.contains(path));
    }
    missing
}

fn known_earlier(shape: &Shape, object: &Discovered) -> Value {
    without_defaults(shape, &from_snake_case(shape, &object.earlier.attributes))
}

/// Marks the secret parts of a sensitive attribute. Terraform calls a whole set sensitive for one
/// value in it, but keys can stay readable.
fn marked(shape: &Shape, value: &Value) -> Value {
    let holds_values = |shape: &Shape| has!(shape, Secret | SecretOnImport);
    match holds_values(shape) || !shape.any(&holds_values) {
        true => value.clone().into_secret(),
        false => shape.map_children(value, &mut |shape, child| {
            Some(if shape.any(&holds_values) { marked(shape, child) } else { child.clone() })
        }),
    }
}

/// An option that is off and has no default is as good as unset, unless the vendor would choose.
fn without_defaults(shape: &Shape, value: &Value) -> Value {
    let mut tidy =
        shape.map_children(value, &mut |shape, child| Some(without_defaults(shape, child)));
    for field in shape.fields().iter().filter(|field| !field.is_required_input()) {
        let is_off = field.default.is_none()
            && !has!(field.shape, ServerFilled)
            && tidy.get(&field.name) == Some(&Value::Bool(false));
        if is_off || same(&field.shape, tidy.get(&field.name), field.default.as_ref()) {
            tidy.set(&field.name, None);
        }
    }
    tidy
}

/// Pulumi's names for Terraform's lists are often their plurals.
fn is_spelling_of(attribute: &str, field: &str) -> bool {
    field.to_snake_case().strip_prefix(attribute).is_some_and(|rest| ["", "s"].contains(&rest))
}

/// The parts of Terraform's `attributes` that fit `shape`, under its names.
pub fn from_snake_case(shape: &Shape, attributes: &Json) -> Value {
    match (&shape.kind, attributes) {
        (ValueType::Object(_), Json::Object(entries)) => {
            let fields = shape.fields().iter().filter_map(|field| {
                let mut candidates =
                    entries.iter().filter(|(key, _)| is_spelling_of(key, &field.name));
                let value = from_snake_case(&field.shape, candidates.next()?.1);
                (value != Value::Null).then(|| (field.name.clone(), value))
            });
            Value::object(fields)
        }
        // Terraform saves a block as a list of at most one item.
        (ValueType::Object(_), Json::Array(blocks)) => {
            blocks.first().map_or(Value::Null, |block| from_snake_case(shape, block))
        }
        (ValueType::List { item, .. }, Json::Array(items)) => {
            Value::List(items.iter().map(|each| from_snake_case(item, each)).collect())
        }
        (ValueType::Object(_) | ValueType::List { .. }, _) => Value::Null,
        _ => attributes.clone().into(),
    }
}
