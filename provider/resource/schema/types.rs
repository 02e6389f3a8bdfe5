//! Spells shapes as the schema's properties and named types.

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json, json};

use super::{prose, without_empty};
use crate::resource::package::token;
use crate::resource::shape::{Choice, Field, Shape, ValueType, flag_value, has};
use crate::resource::value::Value;

/// Where a property stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Also a property of a nested type, as one type serves inputs and outputs.
    Input,
    Output,
    /// An argument of `.get`, which needs none.
    Hint,
    /// Its default stays out of the SDKs, where it would win over the environment.
    Setting,
}

impl Role {
    pub fn required(self, fields: &[Field]) -> Vec<&str> {
        let is_required = |field: &&Field| match self {
            Self::Input => field.is_required_input(),
            Self::Output => field.required && !field.shape.is_unreadable(),
            Self::Hint | Self::Setting => false,
        };
        fields.iter().filter(is_required).map(|field| field.name.as_str()).collect()
    }
}

#[derive(Default)]
pub struct Types {
    named: Map<String, Json>,
    problems: BTreeSet<String>,
    /// The start of a type's name, and what to put in its place.
    pub renaming: Option<(&'static str, &'static str)>,
}

impl Types {
    pub fn finish(self) -> (Json, Vec<String>) {
        (self.named.into(), self.problems.into_iter().collect())
    }

    pub fn problem(&mut self, problem: String) {
        self.problems.insert(problem);
    }

    pub fn object(&mut self, module: &str, shape: &Shape, role: Role) -> Json {
        without_empty(json!({
            "type": "object",
            "properties": self.properties(module, shape.fields(), role),
            "required": role.required(shape.fields()),
        }))
    }

    pub fn properties(&mut self, module: &str, fields: &[Field], role: Role) -> Json {
        let mut properties = Map::new();
        for field in fields {
            let property = self.property(module, field, role);
            if properties.insert(field.name.clone(), property).is_some() {
                self.problem(format!("`{}` in {module} is both input and output", field.name));
            }
        }
        properties.into()
    }

    fn property(&mut self, module: &str, field: &Field, role: Role) -> Json {
        if field.doc.is_empty() {
            self.problem(format!("`{}` in {module} needs a doc comment", field.name));
        }
        let shape = &field.shape;
        let mut property = self.reference(module, shape, role);
        property["description"] = prose::property(field, role).into();
        if has!(shape, Secret) {
            property["secret"] = true.into();
        }
        if has!(shape, AlwaysSet) && role == Role::Output {
            // `sdk-gen` reads this. Pulumi passes over a language that it does not know.
            property["language"] = json!({ "alwaysSet": {} });
        }
        if has!(shape, Replaces) && role == Role::Input {
            property["willReplaceOnChanges"] = true.into();
        }
        if let Some(advice) = flag_value!(shape, Deprecated) {
            property["deprecationMessage"] = advice.into();
        }
        if let Some(default @ (Value::Bool(_) | Value::Number(_) | Value::Text(_))) = &field.default
            && role == Role::Input
            // The schema has no such default, because an SDK would send it and the provider could
            // not pick one.
            && !has!(shape, DefaultedBy(_))
            && !matches!(shape.kind, ValueType::Either(_) | ValueType::Any)
        {
            property["default"] = default.to_json();
        }
        property
    }

    fn reference(&mut self, module: &str, shape: &Shape, role: Role) -> Json {
        match &shape.kind {
            ValueType::Bool => json!({ "type": "boolean" }),
            ValueType::Integer(_) => json!({ "type": "integer" }),
            ValueType::Number(_) => json!({ "type": "number" }),
            ValueType::Text { .. } => json!({ "type": "string" }),
            ValueType::Choice(_) if role == Role::Output => json!({ "type": "string" }),
            // An enum also accepts a plain string, so that a vendor's new value needs no new SDK.
            ValueType::Choice(choice) => {
                let named = self.declare(module, &choice.name, enumeration(choice));
                json!({ "type": "string", "oneOf": [{ "type": "string" }, named] })
            }
            ValueType::List { item, .. } => {
                json!({ "type": "array", "items": self.reference(module, item, role) })
            }
            ValueType::Map(item) => {
                let item = self.reference(module, item, role);
                json!({ "type": "object", "additionalProperties": item })
            }
            ValueType::Object(object) => {
                let role = if role == Role::Setting { role } else { Role::Input };
                let module = object.name.split_once(':').map_or(module, |(its_own, _)| its_own);
                let mut declaration = self.object(module, shape, role);
                declaration["description"] = prose::unwrapped(&object.doc).into();
                self.declare(module, &object.name, declaration)
            }
            ValueType::Either(shapes) => {
                let each = shapes.iter().map(|shape| self.reference(module, shape, role));
                json!({ "oneOf": each.collect::<Json>() })
            }
            ValueType::Any => json!({ "$ref": "pulumi.json#/Any" }),
        }
    }

    /// A name such as `index:Timeouts` puts the type in that module.
    fn declare(&mut self, module: &str, name: &str, declaration: Json) -> Json {
        let (module, name) = name.split_once(':').unwrap_or((module, name));
        let renamed =
            self.renaming.and_then(|(from, to)| Some([to, name.strip_prefix(from)?].concat()));
        let token = token(module, renamed.as_deref().unwrap_or(name));
        if declaration["description"] == "" {
            self.problem(format!("{token} needs a doc comment"));
        }
        let reference = json!({ "$ref": format!("#/types/{token}") });
        match self.named.get(&token) {
            Some(known) if *known != declaration => {
                self.problem(format!("{token} names two types"))
            }
            Some(_) => {}
            None => drop(self.named.insert(token, declaration)),
        }
        reference
    }
}

fn enumeration(choice: &Choice) -> Json {
    let variants = choice.variants.iter().map(|variant| {
        without_empty(
            json!({ "name": variant.name, "value": variant.text, "description": variant.doc }),
        )
    });
    json!({ "type": "string", "description": choice.doc, "enum": variants.collect::<Json>() })
}
