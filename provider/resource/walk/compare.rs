//! When two values mean the same, and which items of two lists are the same item.

use std::collections::HashMap;

use serde_json::Value as Json;

use crate::json;
use crate::resource::shape::{Shape, ValueType, flag_value, has};
use crate::resource::value::Value;

/// Whether both mean the same. Secret marks, set order, spelling and `Output` fields do not count.
pub fn same(shape: &Shape, a: Option<&Value>, b: Option<&Value>) -> bool {
    let known = |value: Option<&Value>| !value.is_some_and(Value::holds_unknown);
    known(a) && known(b) && (a == b || meaning(shape, a) == meaning(shape, b))
}

/// Whether the value counts as absent. An empty struct does not, because its presence can switch
/// something on.
pub fn is_blank(shape: &Shape, value: Option<&Value>) -> bool {
    match (&shape.kind, value.map(Value::peek)) {
        (_, None | Some(Value::Null)) => true,
        (_, Some(Value::Text(text))) => text.is_empty(),
        (_, Some(Value::List(items))) => items.is_empty(),
        (ValueType::Map(_), Some(Value::Object(entries))) => entries.is_empty(),
        _ => false,
    }
}

/// The value in a normal form, which is equal for all values that are the [`same`].
fn meaning(shape: &Shape, value: Option<&Value>) -> Json {
    let Some(value) = value.filter(|_| !is_blank(shape, value)) else { return Json::Null };
    match (&shape.kind, value.peek()) {
        (ValueType::Object(object), Value::Object(_)) => {
            let inputs = object.fields.iter().filter(|field| !has!(field.shape, Output));
            inputs.map(|field| meaning(&field.shape, field.value_in(Some(value)))).collect()
        }
        (ValueType::List { item, .. }, Value::List(items)) => {
            let mut items: Vec<_> = items.iter().map(|each| meaning(item, Some(each))).collect();
            if shape.is_set() {
                items.sort_by_cached_key(Json::to_string);
                items.dedup();
            }
            items.into()
        }
        (ValueType::Map(item), Value::Object(entries)) => json::object(
            entries.iter().map(|(key, entry)| (key.clone(), meaning(item, Some(entry)))),
        ),
        (_, Value::Text(text)) => {
            let text = flag_value!(shape, ComparedBy).map_or_else(|| text.clone(), |f| f(text));
            let text = if has!(shape, IgnoresCase) { text.to_lowercase() } else { text };
            Some(text).filter(|text| !text.is_empty()).into()
        }
        _ => value.to_json(),
    }
}

/// What identifies `item` in the set `list`: its key fields, or else all of it.
pub fn identity(list: &Shape, item: &Value) -> String {
    let ValueType::List { item: shape, .. } = &list.kind else { return String::new() };
    let Some(keys) = flag_value!(list, KeyedBy) else {
        return meaning(shape, Some(item)).to_string();
    };
    let keys = keys.iter().filter_map(|key| shape.field(key));
    keys.map(|key| meaning(&key.shape, key.value_in(Some(item)))).collect::<Json>().to_string()
}

/// Whether an unknown hides which item of the set this is.
pub fn is_unidentified(list: &Shape, item: &Value) -> bool {
    match flag_value!(list, KeyedBy) {
        Some(keys) if !item.is_unknown() => {
            keys.iter().filter_map(|key| item.get(key)).any(Value::holds_unknown)
        }
        _ => item.holds_unknown(),
    }
}

/// The items of a set, by identity.
pub struct Members<'a> {
    list: &'a Shape,
    by_identity: HashMap<String, (usize, &'a Value)>,
}

impl<'a> Members<'a> {
    pub fn of(list: &'a Shape, set: Option<&'a Value>) -> Self {
        let items = set.map(Value::items).unwrap_or_default().iter().enumerate().rev();
        Self { list, by_identity: items.map(|(at, v)| (identity(list, v), (at, v))).collect() }
    }

    /// The first member with the identity of `item`, and its position.
    pub fn locate(&self, item: &Value) -> Option<(usize, &'a Value)> {
        let found = self.by_identity.get(&identity(self.list, item));
        found.copied().filter(|_| !is_unidentified(self.list, item))
    }

    pub fn find(&self, item: &Value) -> Option<&'a Value> {
        self.locate(item).map(|(_, member)| member)
    }
}
