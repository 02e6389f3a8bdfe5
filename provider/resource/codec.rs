//! Carries values across the line between the framework and typed resource code.

use serde::Deserialize;
use serde_json::Value as Json;

use super::completed::Completed;
use super::declare::traits::Model;
use super::lower::shape_of;
use super::shape::{Shape, ValueType};
use super::value::Value;
use super::walk::check::check;
use crate::operation::{Error, Result};

/// Decodes leniently, because vendors omit "required" fields and old state lacks new ones.
pub fn decode<T: Model>(value: &Value) -> Result<T> {
    let shape = shape_of::<T>();
    T::deserialize(Completed(shape, value)).map_err(|_| undecodable(shape, value))
}

/// The error for a value that cannot be decoded. serde's own text would quote the value, which may
/// be a secret.
fn undecodable(shape: &Shape, value: &Value) -> Error {
    let failures = check(shape, value).1.into_iter().filter(|finding| finding.is_failure);
    let reasons: Vec<_> = failures.map(|each| format!("`{}` {}", each.path, each.reason)).collect();
    Error::new(format!("a value is out of range ({})", reasons.join("; ")))
}

pub fn encode<T: Model>(model: &T) -> Value {
    serde_json::to_value(model).unwrap_or_default().into()
}

/// `value` with an empty stand-in for each required field that it lacks.
pub fn with_required(shape: &Shape, value: &Value) -> Value {
    let stand_ins = Json::deserialize(Completed(shape, &Value::Null)).unwrap_or_default();
    let mut entries = Value::from(stand_ins).into_entries();
    entries.extend(value.entries().clone());
    Value::Object(entries)
}

/// Whether `value` is of the shape's type. Its children are not looked at.
pub fn fits(shape: &Shape, value: &Value) -> bool {
    match (&shape.kind, value.peek()) {
        (ValueType::Either(shapes), _) => shapes.iter().any(|shape| fits(shape, value)),
        (ValueType::Integer(_), Value::Number(number)) => number.fract() == 0.0,
        (ValueType::Number(_), Value::Number(number)) => number.is_finite(),
        (ValueType::Any, _)
        | (ValueType::Bool, Value::Bool(_))
        | (ValueType::Text { .. } | ValueType::Choice(_), Value::Text(_))
        | (ValueType::List { .. }, Value::List(_))
        | (ValueType::Map(_) | ValueType::Object(_), Value::Object(_)) => true,
        _ => false,
    }
}
