//! Keeps the secret mark on outputs that have it from another resource's input.
//!
//! A run under `--target` never sees that resource, so the marks come from the private record.

use std::collections::BTreeSet;

use super::compare::identity;
use crate::resource::shape::{Shape, has};
use crate::resource::value::Value;

/// Marks the values of `outputs` at `addresses`, and adds the address of each that is marked already.
pub fn sync_inherited(shape: &Shape, outputs: &mut Value, addresses: &mut BTreeSet<String>) {
    visit(shape, outputs, "", addresses);
}

/// An item of a set is addressed by its key, which stays the same when its position does not.
fn visit(shape: &Shape, value: &mut Value, address: &str, addresses: &mut BTreeSet<String>) {
    if has!(shape, SecretWhen(_)) {
        if value.is_secret() {
            addresses.insert(address.to_owned());
        } else if addresses.contains(address) {
            value.mark_secret();
        }
    }
    // The walk stops at a secret: its contents are marked already, and a path into it could reveal
    // a key.
    match value {
        Value::List(items) if may_inherit(shape) => {
            for (at, item) in items.iter_mut().enumerate() {
                let key =
                    if has!(shape, KeyedBy(_)) { identity(shape, item) } else { at.to_string() };
                visit(shape.item(), item, &format!("{address}/{key}"), addresses);
            }
        }
        Value::Object(entries) => {
            for (key, entry) in entries.iter_mut().filter(|(key, _)| may_inherit(shape.entry(key)))
            {
                visit(shape.entry(key), entry, &format!("{address}/{key}"), addresses);
            }
        }
        _ => {}
    }
}

fn may_inherit(shape: &Shape) -> bool {
    shape.any(&|inner| has!(inner, SecretWhen(_)))
}
