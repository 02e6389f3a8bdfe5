//! Fills in the values that an import cannot read.

use super::compare::Members;
use crate::resource::shape::{Shape, ValueType, has};
use crate::resource::value::Value;

/// `imported`, with what `source` has in the places that `is_unread` picks and `imported` lacks.
/// No item is added to a list, so an item that only `source` has still counts as new.
pub fn adopt(
    shape: &Shape,
    imported: &Value,
    source: &Value,
    is_unread: fn(&Shape) -> bool,
) -> Value {
    if let ValueType::List { item, .. } = &shape.kind {
        let members = Members::of(shape, Some(source));
        let items = imported.items().iter().enumerate().map(|(at, each)| {
            let twin = if shape.is_set() { members.find(each) } else { source.items().get(at) };
            twin.map_or_else(|| each.clone(), |twin| adopt(item, each, twin, is_unread))
        });
        return Value::List(items.collect()).secret_if(imported.is_secret());
    }
    let mut filled = imported.clone();
    for field in shape.fields() {
        let Some(given) = source.get(&field.name) else { continue };
        let value = match (imported.get(&field.name), &field.shape.kind) {
            (Some(known), _) => Some(adopt(&field.shape, known, given, is_unread)),
            (None, _) if is_unread(&field.shape) => Some(given.clone()),
            // A block of nothing but write-only values is not imported at all.
            (None, ValueType::Object(_)) => {
                let block = adopt(&field.shape, &Value::empty_object(), given, is_unread);
                Some(block).filter(|block| !block.entries().is_empty())
            }
            (None, _) => None,
        };
        filled.set(&field.name, value);
    }
    filled
}

/// The names of the fields in which `imported` lacks a hidden value, whether or not [`adopt`] has
/// put one into `filled`.
pub fn partly_hidden(shape: &Shape, imported: &Value, filled: &Value) -> Vec<String> {
    let fields = shape.fields().iter().filter(|field| {
        let read = imported.get(&field.name);
        filled.get(&field.name) != read || lacks_hidden(&field.shape, read)
    });
    fields.map(|field| field.name.clone()).collect()
}

fn lacks_hidden(shape: &Shape, imported: Option<&Value>) -> bool {
    match (imported, &shape.kind) {
        (None, _) => is_hidden_from_import(shape),
        (Some(list), ValueType::List { item, .. }) => {
            list.items().iter().any(|each| lacks_hidden(item, Some(each)))
        }
        (Some(value), _) => {
            shape.fields().iter().any(|field| lacks_hidden(&field.shape, value.get(&field.name)))
        }
    }
}

/// A secret that an import lacks is one that the API hides, whatever its flags say.
pub fn is_hidden_from_import(shape: &Shape) -> bool {
    has!(shape, WriteOnly | Trigger | Secret)
}
