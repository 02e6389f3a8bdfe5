//! Carries values across the line between the framework and typed resource code.

use serde_json::Value as Json;

use super::declare::traits::Model;
use super::lower::shape_of;
use super::shape::{Kind, Shape};
use super::value::Value;
use super::walk::check::check;
use crate::operation::{Error, Result};

/// Decodes leniently, because vendors omit "required" fields and old state lacks new ones.
/// Defaults are applied; what is unknown, mistyped or still missing becomes empty, zero or false.
pub fn decode<T: Model>(value: &Value) -> Result<T> {
    let shape = shape_of::<T>();
    serde_json::from_value(completed(shape, value)).map_err(|_| undecodable(shape, value))
}

/// serde's own text would quote the value, which may be a secret.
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
    let mut entries = Value::from(completed(shape, &Value::Null)).into_entries();
    entries.extend(value.entries().clone());
    Value::Object(entries)
}

fn completed(shape: &Shape, value: &Value) -> Json {
    match (&shape.kind, value.peek()) {
        (Kind::Object(object), _) => {
            let fields = object.fields.iter().filter_map(|field| {
                let given = field.value_in(Some(value));
                let given = given.or(field.required.then_some(&Value::Null))?;
                Some((field.name.clone(), completed(&field.shape, given)))
            });
            fields.collect()
        }
        (Kind::List { item, .. }, _) => value.items().iter().map(|v| completed(item, v)).collect(),
        (Kind::Map(item), _) => {
            value.entries().iter().map(|(key, v)| (key.clone(), completed(item, v))).collect()
        }
        (Kind::Either(shapes), _) => {
            let fitting = shapes.iter().find(|shape| fits(shape, value)).or(shapes.first());
            fitting.map_or(Json::Null, |shape| completed(shape, value))
        }
        _ if fits(shape, value) => value.to_json(),
        // Proto3 JSON spells 64-bit integers as text.
        (Kind::Integer(_), Value::Text(text)) => text.parse::<i64>().unwrap_or(0).into(),
        (Kind::Integer(_) | Kind::Number(_), _) => 0.into(),
        (Kind::Bool, _) => false.into(),
        (_, Value::Number(_) | Value::Bool(_)) => value.to_json().to_string().into(),
        _ => "".into(),
    }
}

/// Whether `value` is of the shape's type. Its children are not looked at.
pub fn fits(shape: &Shape, value: &Value) -> bool {
    match (&shape.kind, value.peek()) {
        (Kind::Either(shapes), _) => shapes.iter().any(|shape| fits(shape, value)),
        (Kind::Integer(_), Value::Number(number)) => number.fract() == 0.0,
        (Kind::Number(_), Value::Number(number)) => number.is_finite(),
        (Kind::Any, _)
        | (Kind::Bool, Value::Bool(_))
        | (Kind::Text { .. } | Kind::Choice(_), Value::Text(_))
        | (Kind::List { .. }, Value::List(_))
        | (Kind::Map(_) | Kind::Object(_), Value::Object(_)) => true,
        _ => false,
    }
}
