//! Property values as the engine sees them: JSON, plus unknowns and secret marks.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value as Json;

use crate::json;

/// A property bag. It holds no nulls: null and absent are alike.
pub type Map = BTreeMap<String, Value>;

/// The largest whole number that a double, and so the protocol, holds exactly.
pub const LARGEST_INTEGER: f64 = 9_007_199_254_740_992.0;

#[derive(Clone, PartialEq)]
pub enum Value {
    /// Occurs in lists only.
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Value>),
    Object(Map),
    Secret(Box<Value>),
    /// To be decided by a step that has not run yet.
    Unknown,
}

impl Value {
    /// Marks this as secret, once.
    pub fn into_secret(self) -> Self {
        if self.is_secret() { self } else { Self::Secret(Box::new(self)) }
    }

    pub fn mark_secret(&mut self) {
        *self = std::mem::replace(self, Self::Null).into_secret();
    }

    pub fn secret_if(self, secret: bool) -> Self {
        if secret { self.into_secret() } else { self }
    }

    pub fn is_secret(&self) -> bool {
        matches!(self, Self::Secret(_))
    }

    /// This value without its outer secret mark. Marks further down stay.
    pub fn peek(&self) -> &Self {
        match self {
            Self::Secret(inner) => inner.peek(),
            _ => self,
        }
    }

    pub fn peek_mut(&mut self) -> &mut Self {
        match self {
            Self::Secret(inner) => inner.peek_mut(),
            _ => self,
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.peek(), Self::Unknown)
    }

    pub fn holds_unknown(&self) -> bool {
        self.any(&|value| matches!(value, Self::Unknown))
    }

    pub fn holds_secret(&self) -> bool {
        self.any(&Self::is_secret)
    }

    fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Secret(inner) => inner.any(test),
                Self::List(items) => items.iter().any(|item| item.any(test)),
                Self::Object(entries) => entries.values().any(|entry| entry.any(test)),
                _ => false,
            }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().get(key)
    }

    pub fn text(&self) -> Option<&str> {
        match self.peek() {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list; none for anything else.
    pub fn items(&self) -> &[Self] {
        match self.peek() {
            Self::List(items) => items,
            _ => &[],
        }
    }

    /// The entries of an object; none for anything else.
    pub fn entries(&self) -> &Map {
        static NONE: Map = Map::new();
        match self.peek() {
            Self::Object(entries) => entries,
            _ => &NONE,
        }
    }

    pub fn into_entries(self) -> Map {
        match self {
            Self::Object(entries) => entries,
            Self::Secret(inner) => {
                inner.into_entries().into_iter().map(|(k, v)| (k, v.into_secret())).collect()
            }
            _ => Map::new(),
        }
    }

    /// Sets or removes one entry of an object.
    pub fn set(&mut self, key: &str, value: Option<Self>) {
        if let Self::Object(entries) = self.peek_mut() {
            match value {
                Some(value) => entries.insert(key.to_owned(), value),
                None => entries.remove(key),
            };
        }
    }

    /// `collect` would compile a sort for each caller's iterator. Through a `Vec`, all share one.
    pub fn object(entries: impl Iterator<Item = (String, Self)>) -> Self {
        Self::Object(Map::from_iter(Vec::from_iter(entries)))
    }

    pub fn empty_object() -> Self {
        Self::Object(Map::new())
    }

    /// Plain JSON: marks are dropped, unknowns become null and whole numbers become integers.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Null | Self::Unknown => Json::Null,
            Self::Bool(flag) => Json::Bool(*flag),
            Self::Number(number) if number.fract() == 0.0 && number.abs() <= LARGEST_INTEGER => {
                Json::from(*number as i64)
            }
            Self::Number(number) => Json::from(*number),
            Self::Text(text) => Json::from(text.as_str()),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Object(entries) => {
                json::object(entries.iter().map(|(k, v)| (k.clone(), v.to_json())))
            }
            Self::Secret(inner) => inner.to_json(),
        }
    }
}

impl From<Json> for Value {
    fn from(json: Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(flag),
            Json::Number(number) => Self::Number(number.as_f64().unwrap_or_default()),
            Json::String(text) => Self::Text(text),
            Json::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Json::Object(entries) => {
                let present = entries.into_iter().filter(|(_, entry)| !entry.is_null());
                Self::object(present.map(|(key, entry)| (key, entry.into())))
            }
        }
    }
}

/// Hides what is marked secret.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Secret(_) => f.write_str("[secret]"),
            Self::Unknown => f.write_str("[unknown]"),
            Self::List(items) => items.fmt(f),
            Self::Object(entries) => entries.fmt(f),
            scalar => write!(f, "{}", scalar.to_json()),
        }
    }
}
