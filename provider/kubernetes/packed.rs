//! JSON that is kept as text. As a tree, a manifest of small maps takes a hundred times its size.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Json;

use super::yaml::from_float;

/// One level of a map.
pub type Fields = BTreeMap<String, Packed>;

/// A JSON value with sorted keys and no spaces, so that equal values have equal text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packed(Box<str>);

impl Packed {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn unpack(&self) -> Json {
        serde_json::from_str(&self.0).unwrap_or_default()
    }

    /// `None` if it is not a map.
    pub fn fields(&self) -> Option<Fields> {
        serde_json::from_str(&self.0).ok()
    }

    /// `None` if it is not a list.
    pub fn items(&self) -> Option<Vec<Self>> {
        serde_json::from_str(&self.0).ok()
    }

    /// `None` if it is not text.
    pub fn text(&self) -> Option<String> {
        serde_json::from_str(&self.0).ok()
    }

    pub fn is_null(&self) -> bool {
        self.as_str() == "null"
    }

    /// How many levels of lists and maps it has.
    pub fn depth(&self) -> usize {
        let (mut open, mut deepest, mut is_quoted, mut bytes) = (0, 0, false, self.0.bytes());
        while let Some(byte) = bytes.next() {
            match byte {
                b'\\' => drop(bytes.next()),
                b'"' => is_quoted = !is_quoted,
                b'[' | b'{' if !is_quoted => open += 1,
                b']' | b'}' if !is_quoted => open -= 1,
                _ => {}
            }
            deepest = deepest.max(open);
        }
        deepest
    }
}

impl From<&Json> for Packed {
    fn from(value: &Json) -> Self {
        Self(value.to_string().into())
    }
}

impl From<&str> for Packed {
    fn from(text: &str) -> Self {
        Self::from(&Json::from(text))
    }
}

impl From<Fields> for Packed {
    fn from(fields: Fields) -> Self {
        let mut text = String::from("{");
        for (key, value) in fields {
            let separator = if text.len() > 1 { "," } else { "" };
            text.extend([separator, Self::from(key.as_str()).as_str(), ":", value.as_str()]);
        }
        text.push('}');
        Self(text.into())
    }
}

/// A list that is packed as it grows.
#[derive(Default)]
pub struct List(String);

impl List {
    pub fn push(&mut self, item: &Packed) {
        let separator = if self.0.is_empty() { "" } else { "," };
        self.0.extend([separator, item.as_str()]);
    }
}

impl From<List> for Packed {
    fn from(List(items): List) -> Self {
        Self(["[", &items, "]"].concat().into())
    }
}

impl FromIterator<Packed> for Packed {
    fn from_iter<Items: IntoIterator<Item = Packed>>(items: Items) -> Self {
        let mut list = List::default();
        items.into_iter().for_each(|item| list.push(&item));
        list.into()
    }
}

/// Packs while it reads, and spells numbers as the YAML reader does.
impl<'de> Deserialize<'de> for Packed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Packer)
    }
}

struct Packer;

impl<'de> Visitor<'de> for Packer {
    type Value = Packed;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON")
    }

    fn visit_unit<E>(self) -> Result<Packed, E> {
        Ok(Packed::from(&Json::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Packed, E> {
        Ok(Packed::from(&Json::from(value)))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Packed, E> {
        Ok(Packed::from(&Json::from(number)))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Packed, E> {
        Ok(Packed::from(&i64::try_from(number).map_or(from_float(number as f64), Json::from)))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Packed, E> {
        Ok(Packed::from(&from_float(number)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Packed, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Packed, A::Error> {
        std::iter::from_fn(|| items.next_element::<Packed>().transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Packed, A::Error> {
        let mut fields = Fields::new();
        while let Some((key, value)) = entries.next_entry()? {
            fields.insert(key, value);
        }
        Ok(fields.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_value_packs_alike() {
        let packed: Packed =
            serde_json::from_str(r#"{ "b": [1.0, {}], "a": 0, "a": "\"[" }"#).unwrap();
        assert_eq!(packed.as_str(), r#"{"a":"\"[","b":[1,{}]}"#);
        assert_eq!(packed, Packed::from(&packed.unpack()));
        assert_eq!(packed.depth(), 3);
    }
}
