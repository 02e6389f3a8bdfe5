//! Lenient access to JSON objects, in which null, absent and empty mean the same.

use serde_json::Value as Json;

pub trait Fields {
    fn text(&self, key: &str) -> &str;
    fn number(&self, key: &str) -> i64;
    fn flag(&self, key: &str) -> bool;
    fn items(&self, key: &str) -> &[Json];
    /// Whether `key` holds anything but null or empty text.
    fn has(&self, key: &str) -> bool;
    fn remove(&mut self, key: &str) -> Json;
    /// Adds the fields of `other`, leaving out its nulls.
    fn with(self, other: Json) -> Json;
    /// A copy of the fields that `keys` names, separated by spaces.
    fn only(&self, keys: &str) -> Json;
    /// Reverses the list at `key`, for an API that does not keep the order of a set.
    fn reversed(self, key: &str) -> Json;
}

impl Fields for Json {
    fn text(&self, key: &str) -> &str {
        self[key].as_str().unwrap_or_default()
    }

    fn number(&self, key: &str) -> i64 {
        self[key].as_i64().unwrap_or_default()
    }

    fn flag(&self, key: &str) -> bool {
        self[key] == true
    }

    fn items(&self, key: &str) -> &[Json] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn has(&self, key: &str) -> bool {
        !self[key].is_null() && self[key] != ""
    }

    fn remove(&mut self, key: &str) -> Json {
        self.as_object_mut().and_then(|fields| fields.remove(key)).unwrap_or_default()
    }

    fn with(mut self, other: Json) -> Json {
        if let (Some(fields), Json::Object(other)) = (self.as_object_mut(), other) {
            fields.extend(other.into_iter().filter(|(_, value)| !value.is_null()));
        }
        self
    }

    fn only(&self, keys: &str) -> Json {
        Json::Object(
            keys.split(' ')
                .filter_map(|key| Some((key.to_owned(), self.get(key)?.clone())))
                .collect(),
        )
    }

    fn reversed(mut self, key: &str) -> Json {
        if let Some(Json::Array(items)) = self.get_mut(key) {
            items.reverse();
        }
        self
    }
}
