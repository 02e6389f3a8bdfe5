//! Converts between protobuf's `Struct` and [`Value`].

use prost_types::value::Kind;
use prost_types::{ListValue, Struct};
use tonic::Status;

use crate::resource::{Map, Value};

/// The key that marks an object as one of the special values below.
const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";
const ASSET: &str = "c44067f5952c0a294b673a41bacd8c17";
const ARCHIVE: &str = "0def7320c3a5731c473e5ecbe6d01bc7";
const RESOURCE: &str = "5cf8f73096256a8f31e491e813e4eb8e";
const OUTPUT: &str = "d0e6a833031e9bbcd3f4e8bde6ca49a4";

/// Pulumi has one marker of an unknown for each type, but does not keep to the types. We send the
/// first.
const UNKNOWNS: [&str; 7] = [
    "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
];

/// Always an object; an empty one for an unset field.
pub fn from_struct(properties: Option<Struct>) -> Result<Value, Status> {
    Ok(Value::Object(object(properties.unwrap_or_default())?.into_entries()))
}

pub fn to_struct(properties: Value) -> Struct {
    let fields = properties.into_entries().into_iter().map(|(key, entry)| (key, to_proto(entry)));
    Struct { fields: fields.collect() }
}

fn from_proto(value: prost_types::Value) -> Result<Value, Status> {
    Ok(match value.kind {
        None | Some(Kind::NullValue(_)) => Value::Null,
        Some(Kind::BoolValue(flag)) => Value::Bool(flag),
        Some(Kind::NumberValue(number)) => Value::Number(number),
        Some(Kind::StringValue(text)) if UNKNOWNS.contains(&text.as_str()) => Value::Unknown,
        Some(Kind::StringValue(text)) => Value::Text(text),
        Some(Kind::ListValue(list)) => {
            Value::List(list.values.into_iter().map(from_proto).collect::<Result<_, _>>()?)
        }
        Some(Kind::StructValue(fields)) => object(fields)?,
    })
}

fn object(object: Struct) -> Result<Value, Status> {
    let has_value = object.fields.contains_key("value");
    let mut entries = Map::new();
    for (key, entry) in object.fields {
        match from_proto(entry)? {
            Value::Null => None,
            // Bridged providers leave this list in every object and map of their state.
            Value::List(_) if key == "__defaults" => None,
            present => entries.insert(key, present),
        };
    }
    let Some(signature) = entries.get(SIGNATURE).cloned() else {
        return Ok(Value::Object(entries));
    };
    match signature.text().unwrap_or_default() {
        SECRET if has_value => Ok(entries.remove("value").map_or(Value::Null, Value::into_secret)),
        OUTPUT if has_value && !entries.contains_key("value") => Ok(Value::Null),
        OUTPUT => {
            let secret = entries.get("secret") == Some(&Value::Bool(true));
            Ok(entries.remove("value").unwrap_or(Value::Unknown).secret_if(secret))
        }
        // A resource stands for its ID, or for its URN if it is a component.
        RESOURCE => Ok(match entries.remove("id").or(entries.remove("urn")) {
            Some(id) if id.text() != Some("") => id,
            _ => Value::Unknown,
        }),
        // The engine drops the contents from saved state, so only the hash can be compared.
        ASSET | ARCHIVE => {
            entries.retain(|key, _| key == SIGNATURE || key == "hash");
            Ok(Value::Object(entries))
        }
        _ => Err(Status::invalid_argument("a property holds a malformed special value")),
    }
}

fn to_proto(value: Value) -> prost_types::Value {
    let kind = match value {
        Value::Null => Kind::NullValue(0),
        Value::Bool(flag) => Kind::BoolValue(flag),
        Value::Number(number) => Kind::NumberValue(number),
        Value::Text(text) => Kind::StringValue(text),
        Value::Unknown => Kind::StringValue(UNKNOWNS[0].to_owned()),
        Value::List(items) => {
            Kind::ListValue(ListValue { values: items.into_iter().map(to_proto).collect() })
        }
        Value::Object(_) => Kind::StructValue(to_struct(value)),
        Value::Secret(inner) => {
            let fields = [(SIGNATURE, Value::Text(SECRET.to_owned())), ("value", *inner)];
            let fields = fields.map(|(key, entry)| (key.to_owned(), to_proto(entry)));
            Kind::StructValue(Struct { fields: fields.into() })
        }
    };
    prost_types::Value { kind: Some(kind) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::resource::tests::arbitrary;

    proptest! {
        #![proptest_config(arbitrary::config(512))]

        #[test]
        fn a_value_survives_the_wire(value in arbitrary::value()) {
            prop_assert_eq!(from_proto(to_proto(value.clone())).unwrap(), value);
        }
    }
}
