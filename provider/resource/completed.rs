//! Lets serde read a value in place, with whatever it lacks made up from its shape.

use std::borrow::Cow;

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error as _, IntoDeserializer, Visitor};
use serde_json::{Error, Number, Value as Json};

use super::codec::fits;
use super::shape::{Shape, ValueType};
use super::value::Value;

/// Defaults are applied; what is unknown, mistyped or still missing becomes empty, zero or false.
#[derive(Clone, Copy)]
pub struct Completed<'a>(pub &'a Shape, pub &'a Value);

/// One level of a [`Completed`]. Worked out apart from serde's generics, so it is compiled once.
enum Level<'a> {
    Null,
    Bool(bool),
    Number(Number),
    Text(Cow<'a, str>),
    Items(Vec<Completed<'a>>),
    Entries(Vec<(BorrowedStrDeserializer<'a, Error>, Completed<'a>)>),
}

impl<'a> Completed<'a> {
    fn level(self) -> Level<'a> {
        let Self(shape, value) = self;
        let entry = |key, shape, value| (BorrowedStrDeserializer::new(key), Self(shape, value));
        match (&shape.kind, value.peek()) {
            (ValueType::Object(object), _) => {
                let fields = object.fields.iter().filter_map(|field| {
                    let given = field.value_in(Some(value));
                    let given = given.or(field.required.then_some(&Value::Null))?;
                    Some(entry(&field.name, &field.shape, given))
                });
                Level::Entries(fields.collect())
            }
            (ValueType::List { .. }, _) | (ValueType::Any, Value::List(_)) => {
                Level::Items(value.items().iter().map(|item| Self(shape.item(), item)).collect())
            }
            (ValueType::Map(_), _) | (ValueType::Any, Value::Object(_)) => {
                let entries = value.entries().iter();
                Level::Entries(entries.map(|(key, it)| entry(key, shape.entry(key), it)).collect())
            }
            (ValueType::Either(shapes), _) => {
                let fitting = shapes.iter().find(|shape| fits(shape, value)).or(shapes.first());
                fitting.map_or(Level::Null, |shape| Self(shape, value).level())
            }
            (_, Value::Text(text)) if fits(shape, value) => Level::Text(text.into()),
            _ if fits(shape, value) => match value.to_json() {
                Json::Bool(flag) => Level::Bool(flag),
                Json::Number(number) => Level::Number(number),
                _ => Level::Null,
            },
            // Proto3 JSON spells 64-bit integers as text.
            (ValueType::Integer(_), Value::Text(text)) => {
                Level::Number(text.parse::<i64>().unwrap_or(0).into())
            }
            (ValueType::Integer(_) | ValueType::Number(_), _) => Level::Number(0.into()),
            (ValueType::Bool, _) => Level::Bool(false),
            (_, Value::Number(_) | Value::Bool(_)) => {
                Level::Text(value.to_json().to_string().into())
            }
            _ => Level::Text("".into()),
        }
    }
}

impl<'de> Deserializer<'de> for Completed<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.level() {
            Level::Null => visitor.visit_unit(),
            Level::Bool(flag) => visitor.visit_bool(flag),
            Level::Number(number) => number.deserialize_any(visitor),
            Level::Text(Cow::Borrowed(text)) => visitor.visit_borrowed_str(text),
            Level::Text(Cow::Owned(text)) => visitor.visit_string(text),
            Level::Items(items) => visitor.visit_seq(SeqDeserializer::new(items.into_iter())),
            Level::Entries(entries) => visitor.visit_map(MapDeserializer::new(entries.into_iter())),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match (&self.0.kind, self.1.peek()) {
            (ValueType::Any, Value::Null | Value::Unknown) => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    // The next two spare each struct and list the code for every form that it never has.

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &str,
        _fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let Level::Entries(entries) = self.level() else { return Err(Error::custom("no object")) };
        visitor.visit_map(MapDeserializer::new(entries.into_iter()))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Level::Items(items) = self.level() else { return Err(Error::custom("no list")) };
        visitor.visit_seq(SeqDeserializer::new(items.into_iter()))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Error> for Completed<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
