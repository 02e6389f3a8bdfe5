//! Maps declared fields to and from a vendor's JSON, so that a plain field needs no code.
//!
//! A field goes under its own name in the vendor's [`Case`], unless the flags `Wire` or `ReadFrom`
//! give a path. Map keys are never renamed. `NotSent`, `Local` and `Trigger` fields are not
//! written, and nor is an `Output` at the top level; inside a list item it is, as its identity.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::codec::{decode, encode};
use super::declare::traits::Model;
use super::lower::shape_of;
use super::oddities;
use super::shape::{Field, Shape, ValueType, flag_value, has};
use super::value::Value;
use super::walk::compare::identity;
use crate::json::{self, at, put, take};
use crate::operation::Result;

/// How a vendor spells `minRunningNodes`.
#[derive(Clone, Copy, Debug)]
pub enum Case {
    Camel,
    Snake,
}

impl Case {
    /// Reads the fields of `T` from an answer. Missing ones get their default, or are empty.
    pub fn read<T: Model>(self, answer: &Json) -> Result<T> {
        if oddities::are_wanted() {
            self.inspect(shape_of::<T>(), answer, "");
        }
        decode(&self.lift(shape_of::<T>(), answer))
            .map_err(|error| error.during("reading the API's answer"))
    }

    /// The request body for `model`.
    pub fn body<T: Model>(self, model: &T) -> Json {
        self.overlay(model, Json::Null)
    }

    /// `base` with the declared fields set as in `model`, or removed where that has none.
    /// Whatever `T` does not declare stays, also inside the items of keyed sets.
    pub fn overlay<T: Model>(self, model: &T, base: Json) -> Json {
        let (shape, mut value) = (shape_of::<T>(), encode(model));
        for field in shape.fields().iter().filter(|field| has!(field.shape, Output)) {
            value.set(&field.name, None);
        }
        self.lay(shape, &value, base)
    }

    fn path(self, field: &Field) -> &str {
        match (flag_value!(field.shape, Wire), self) {
            (Some(path), _) => path,
            (None, Self::Camel) => &field.name,
            (None, Self::Snake) => &field.snake_name,
        }
    }

    fn lift(self, shape: &Shape, json: &Json) -> Value {
        match (&shape.kind, json) {
            (ValueType::Object(object), _) => {
                let readable = object.fields.iter().filter(|field| !field.shape.is_unreadable());
                let fields = readable.filter_map(|field| {
                    let path = flag_value!(field.shape, ReadFrom).unwrap_or(self.path(field));
                    let found = at(json, path);
                    (!found.is_null()).then(|| (field.name.clone(), self.lift(&field.shape, found)))
                });
                Value::object(fields)
            }
            (ValueType::List { item, .. }, Json::Array(items)) => {
                Value::List(items.iter().map(|each| self.lift(item, each)).collect())
            }
            (ValueType::Map(item), Json::Object(entries)) => {
                Value::object(entries.iter().map(|(k, v)| (k.clone(), self.lift(item, v))))
            }
            _ => json.clone().into(),
        }
    }

    /// Notes all that [`Self::lift`] would misread. A map's keys are the user's, and stay out of it.
    fn inspect(self, shape: &Shape, json: &Json, path: &str) {
        let below =
            |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
        match (&shape.kind, json) {
            (ValueType::Object(object), Json::Object(_)) => {
                for field in object.fields.iter().filter(|field| !field.shape.is_unreadable()) {
                    let wire = flag_value!(field.shape, ReadFrom).unwrap_or(self.path(field));
                    for (end, _) in wire.match_indices('.') {
                        let outer = at(json, &wire[..end]);
                        if !outer.is_null() && !outer.is_object() {
                            oddities::mistyped(&below(&wire[..end]), outer, "an object");
                        }
                    }
                    self.inspect(&field.shape, at(json, wire), &below(wire));
                }
            }
            (ValueType::List { item, .. }, Json::Array(items)) => {
                items.iter().for_each(|each| self.inspect(item, each, &format!("{path}[*]")));
            }
            (ValueType::Map(item), Json::Object(entries)) => {
                entries.values().for_each(|each| self.inspect(item, each, &below("*")));
            }
            _ => oddities::inspect(shape, json, path),
        }
    }

    fn lay(self, shape: &Shape, value: &Value, mut base: Json) -> Json {
        match &shape.kind {
            ValueType::Object(object) => {
                if !base.is_object() {
                    base = Json::Object(serde_json::Map::new());
                }
                for field in &object.fields {
                    if has!(field.shape, NotSent | Local | Trigger) {
                        continue;
                    }
                    let path = self.path(field);
                    let old = take(&mut base, path);
                    if let Some(new) = value.get(&field.name) {
                        put(&mut base, path, self.lay(&field.shape, new, old));
                    }
                }
                base
            }
            ValueType::List { item, .. } => {
                let old_items = match base {
                    Json::Array(items) if has!(shape, KeyedBy(_)) => items,
                    _ => Vec::new(),
                };
                let key_of = |old: &Json| identity(shape, &self.lift(item, old));
                let mut old: HashMap<_, _> =
                    old_items.into_iter().map(|v| (key_of(&v), v)).collect();
                let lay = |new| self.lay(item, new, old.remove(&identity(shape, new)).into());
                value.items().iter().map(lay).collect()
            }
            ValueType::Map(item) => {
                let entries = value.entries().iter();
                json::object(entries.map(|(key, entry)| (key, self.lay(item, entry, Json::Null))))
            }
            _ => value.to_json(),
        }
    }
}
