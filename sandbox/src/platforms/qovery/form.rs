//! Request bodies. A list of fields says what a route accepts; whatever else is sent is dropped, and whatever is
//! left out takes its default. Since a PUT is read like a POST, it resets what it omits.

use std::ops::RangeInclusive;

use serde_json::{Map, Value, json};

use super::reply::{Result, refusal, require};

pub struct Field {
    name: &'static str,
    form: Form,
    required: bool,
    default: Option<Value>,
}

enum Form {
    Text,
    Filled,
    Flag,
    Number,
    Integer(RangeInclusive<i64>),
    Choice(&'static str),
    Object(Vec<Field>),
    Map,
    Any,
    List(Box<Form>),
}

fn field(name: &'static str, form: Form) -> Field {
    Field { name, form, required: false, default: None }
}

pub fn text(name: &'static str) -> Field {
    field(name, Form::Text)
}

/// Required text that is not blank.
pub fn filled(name: &'static str) -> Field {
    field(name, Form::Filled).required()
}

pub fn flag(name: &'static str) -> Field {
    field(name, Form::Flag)
}

pub fn integer(name: &'static str, minimum: i64) -> Field {
    field(name, Form::Integer(minimum..=i32::MAX.into()))
}

pub fn number(name: &'static str) -> Field {
    field(name, Form::Number)
}

pub fn port(name: &'static str) -> Field {
    field(name, Form::Integer(1..=65535))
}

/// One of `values`, which are separated by spaces.
pub fn choice(name: &'static str, values: &'static str) -> Field {
    field(name, Form::Choice(values))
}

pub fn object(name: &'static str, fields: impl IntoIterator<Item = Field>) -> Field {
    field(name, Form::Object(fields.into_iter().collect()))
}

/// An object with keys of the caller's choosing.
pub fn map(name: &'static str) -> Field {
    field(name, Form::Map)
}

pub fn any(name: &'static str) -> Field {
    field(name, Form::Any)
}

pub fn description() -> Field {
    text("description").or("")
}

impl Field {
    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub fn or(self, default: impl Into<Value>) -> Self {
        Self { default: Some(default.into()), ..self }
    }

    /// A list of such values, empty by default.
    pub fn list(self) -> Self {
        Self { form: Form::List(Box::new(self.form)), default: Some(json!([])), ..self }
    }
}

pub fn accept(body: &Value, fields: impl IntoIterator<Item = Field>) -> Result<Value> {
    Form::Object(fields.into_iter().collect()).read(body, "body")
}

impl Form {
    fn read(&self, value: &Value, path: &str) -> Result<Value> {
        let expect = |holds: bool, what: &str| {
            require(holds, format!("{path} must be {what}")).map(|()| value.clone())
        };
        match self {
            Self::Any => Ok(value.clone()),
            Self::Text => expect(value.is_string(), "a string"),
            Self::Filled => expect(
                value.as_str().is_some_and(|text| !text.trim().is_empty()),
                "a non-blank string",
            ),
            Self::Flag => expect(value.is_boolean(), "a boolean"),
            Self::Number => expect(value.is_number(), "a number"),
            Self::Map => expect(value.is_object(), "an object"),
            Self::Integer(range) => expect(
                value.as_i64().is_some_and(|number| range.contains(&number)),
                &format!("an integer from {} to {}", range.start(), range.end()),
            ),
            Self::Choice(values) => expect(
                values.split(' ').any(|allowed| value == allowed),
                &format!("one of: {values}"),
            ),
            Self::List(form) => {
                let items = value
                    .as_array()
                    .ok_or_else(|| refusal(400, format!("{path} must be an array")))?;
                items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| form.read(item, &format!("{path}[{index}]")))
                    .collect()
            }
            Self::Object(fields) => {
                require(value.is_object(), format!("{path} must be an object"))?;
                let mut accepted = Map::new();
                for Field { name, form, required, default } in fields {
                    let value = match &value[name] {
                        Value::Null if *required => {
                            return Err(refusal(400, format!("{path}.{name} is required")));
                        }
                        Value::Null => default.clone(),
                        value => Some(form.read(value, &format!("{path}.{name}"))?),
                    };
                    accepted.extend(value.map(|value| ((*name).to_owned(), value)));
                }
                Ok(accepted.into())
            }
        }
    }
}
