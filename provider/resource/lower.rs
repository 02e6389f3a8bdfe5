//! Turns a declared struct into a [`Shape`]. Only this module reads schemars' output.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Mutex;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value as Json;

use super::declare::flag::{self, Flag};
use super::shape::{Bounds, Choice, Field, Object, Pattern, Shape, ValueType, Variant};
use super::value::{LARGEST_INTEGER, Value};
use crate::json::{entries, items, text};
use crate::operation::lock;

/// [`shape_of`] for some type, not called yet.
pub type LazyShape = fn() -> &'static Shape;

/// The shape of `T`, worked out once.
pub fn shape_of<T: JsonSchema + 'static>() -> &'static Shape {
    cached(TypeId::of::<T>(), SchemaGenerator::subschema_for::<T>)
}

fn cached(id: TypeId, generate: fn(&mut SchemaGenerator) -> Schema) -> &'static Shape {
    static SHAPES: Mutex<BTreeMap<TypeId, &'static Shape>> = Mutex::new(BTreeMap::new());
    lock(&SHAPES).entry(id).or_insert_with(|| {
        let mut generator = SchemaGenerator::default();
        let root = generate(&mut generator);
        Box::leak(Box::new(Lowering(generator.definitions()).shape(root.as_value(), "")))
    })
}

/// Holds the definitions that `$ref` points to.
struct Lowering<'a>(&'a serde_json::Map<String, Json>);

impl Lowering<'_> {
    fn shape(&self, schema: &Json, name: &str) -> Shape {
        let reference = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next());
        let alternatives = schema["anyOf"].as_array().map(|alternatives| {
            let present = alternatives.iter().filter(|each| each["type"] != "null");
            present.map(|each| self.shape(each, name)).collect::<Vec<_>>()
        });
        let mut shape = match (reference, alternatives) {
            (Some(name), _) => self.shape(self.0.get(name).unwrap_or(&Json::Null), name),
            (_, Some(mut only)) if only.len() == 1 => only.remove(0),
            (_, Some(several)) => Shape::plain(ValueType::Either(several)),
            _ => Shape::plain(self.kind(schema, name)),
        };
        for flag in flag::declared_on(schema) {
            match (&mut shape.kind, flag) {
                (
                    ValueType::List { item, .. } | ValueType::Map(item),
                    Flag::IgnoresCase | Flag::ComparedBy(_) | Flag::CheckedBy(_),
                ) => item.flags.push(flag),
                _ => shape.flags.push(flag),
            }
        }
        shape
    }

    fn kind(&self, schema: &Json, name: &str) -> ValueType {
        let bounds = |min, max| Bounds { min: schema[min].as_f64(), max: schema[max].as_f64() };
        if let Some(variants) = schema["x-choices"].as_array() {
            return ValueType::Choice(choice(schema, name, variants));
        }
        // An `Option` is `[type, "null"]`.
        match schema["type"].as_str().or(schema["type"][0].as_str()) {
            Some("boolean") => ValueType::Bool,
            Some("integer") => {
                ValueType::Integer(within_type(bounds("minimum", "maximum"), schema))
            }
            Some("number") => ValueType::Number(bounds("minimum", "maximum")),
            Some("string") => ValueType::Text {
                length: bounds("minLength", "maxLength"),
                pattern: schema["pattern"].as_str().map(Pattern::new),
            },
            Some("array") => ValueType::List {
                item: Box::new(self.shape(&schema["items"], "")),
                length: bounds("minItems", "maxItems"),
            },
            Some("object") => match schema.get("additionalProperties") {
                Some(item) if name.is_empty() => ValueType::Map(Box::new(self.shape(item, ""))),
                _ => ValueType::Object(self.object(schema, name)),
            },
            _ => ValueType::Any,
        }
    }

    fn object(&self, schema: &Json, name: &str) -> Object {
        let required = items(&schema["required"]);
        let fields = entries(&schema["properties"]).map(|(name, field)| {
            let shape = self.shape(field, "");
            // `#[serde(default)]` on a collection only avoids an `Option`. It is no default that we
            // manage.
            let default = Some(Value::from(field["default"].clone())).filter(|default| {
                !matches!((&shape.kind, default), (_, Value::Null))
                    && !matches!((&shape.kind, default), (ValueType::List { .. } | ValueType::Map(_), empty)
                        if empty.items().is_empty() && empty.entries().is_empty())
            });
            let required = required.iter().any(|each| each == name);
            Field { required, default, ..Field::optional(name, &doc(field), shape) }
        });
        Object { name: name.to_owned(), doc: doc(schema), fields: fields.collect() }
    }
}

fn choice(schema: &Json, name: &str, variants: &[Json]) -> Choice {
    let variants = variants.iter().map(|variant| {
        let [name, text, doc] = [0, 1, 2].map(|at| text(&variant[at]).trim().into());
        Variant { name, text, doc }
    });
    let open = schema["x-open"] == true;
    Choice { name: name.to_owned(), doc: doc(schema), open, variants: variants.collect() }
}

fn within_type(bounds: Bounds, schema: &Json) -> Bounds {
    let (min, max) = match schema["format"].as_str() {
        Some("int32") => (i32::MIN.into(), i32::MAX.into()),
        Some("uint32") => (0.0, u32::MAX.into()),
        _ => (-LARGEST_INTEGER, LARGEST_INTEGER),
    };
    Bounds { min: bounds.min.or(Some(min)), max: bounds.max.or(Some(max)) }
}

fn doc(schema: &Json) -> String {
    text(&schema["description"]).to_owned()
}
