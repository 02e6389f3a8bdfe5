//! Lenient access to JSON objects, in which null, absent and empty mean the same.

use serde_json::Value;

pub trait Json {
    fn text(&self, key: &str) -> &str;
    fn number(&self, key: &str) -> i64;
    fn flag(&self, key: &str) -> bool;
    fn items(&self, key: &str) -> &[Value];
    /// Whether `key` holds anything but null or empty text.
    fn has(&self, key: &str) -> bool;
    fn remove(&mut self, key: &str) -> Value;
    /// Adds the fields of `other`, leaving out its nulls.
    fn with(self, other: Value) -> Value;
    /// A copy of the fields that `keys` names, separated by spaces.
    fn only(&self, keys: &str) -> Value;
    /// Reverses the list at `key`: Qovery does not keep the order of a set.
    fn reversed(self, key: &str) -> Value;
}

impl Json for Value {
    fn text(&self, key: &str) -> &str {
        self[key].as_str().unwrap_or_default()
    }

    fn number(&self, key: &str) -> i64 {
        self[key].as_i64().unwrap_or_default()
    }

    fn flag(&self, key: &str) -> bool {
        self[key] == true
    }

    fn items(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn has(&self, key: &str) -> bool {
        !self[key].is_null() && self[key] != ""
    }

    fn remove(&mut self, key: &str) -> Value {
        self.as_object_mut().and_then(|fields| fields.remove(key)).unwrap_or_default()
    }

    fn with(mut self, other: Value) -> Value {
        if let (Some(fields), Value::Object(other)) = (self.as_object_mut(), other) {
            fields.extend(other.into_iter().filter(|(_, value)| !value.is_null()));
        }
        self
    }

    fn only(&self, keys: &str) -> Value {
        Value::Object(
            keys.split(' ')
                .filter_map(|key| Some((key.to_owned(), self.get(key)?.clone())))
                .collect(),
        )
    }

    fn reversed(mut self, key: &str) -> Value {
        if let Some(Value::Array(items)) = self.get_mut(key) {
            items.reverse();
        }
        self
    }
}
