//! Reads values through the package's schema.

use harness::values::{is_secret, is_unknown, peek};
use serde_json::{Value as Json, json};

/// A value somewhere inside a bag of properties, with what the schema says about it.
#[derive(Clone)]
pub struct Place {
    /// As Pulumi writes it: `ports[0].name`.
    pub path: String,
    /// As JSON pointer, through values that hold no secret mark.
    pub pointer: String,
    pub value: Json,
    /// The property's or item's type.
    pub spec: &'static Json,
    /// It, or something around it, is `willReplaceOnChanges`.
    pub replaces: bool,
    /// It, or something around it, carries a secret mark.
    pub is_marked: bool,
}

impl Place {
    pub fn root(&self) -> &str {
        root_of(&self.path)
    }

    pub fn is_top_level(&self) -> bool {
        self.root() == self.path
    }

    /// The declaration, if it is an object of a named type.
    pub fn object_type(&self) -> Option<&'static Json> {
        named(self.spec).filter(|declared| declared["type"] == "object")
    }

    /// The values of its enum, if it is one.
    pub fn choices(&self) -> Vec<&'static Json> {
        let declared = self.spec["oneOf"].as_array().into_iter().flatten().filter_map(named);
        let variants = declared.filter_map(|each| each["enum"].as_array()).flatten();
        variants.map(|variant| &variant["value"]).collect()
    }

    pub fn is_free_text(&self) -> bool {
        self.value.is_string() && self.choices().is_empty()
    }

    /// `properties` with `value` here.
    pub fn set(&self, properties: &Json, value: Json) -> Json {
        let mut properties = properties.clone();
        *properties.pointer_mut(&self.pointer).unwrap() = value;
        properties
    }

    fn child(&self, path: String, step: &str, value: &Json, spec: &'static Json) -> Self {
        Self {
            path,
            pointer: format!("{}/{}", self.pointer, step.replace('~', "~0").replace('/', "~1")),
            value: peek(value).clone(),
            spec,
            replaces: self.replaces || spec["willReplaceOnChanges"] == true,
            is_marked: self.is_marked || is_secret(value),
        }
    }

    fn collect(&self, properties: Option<&'static Json>, found: &mut Vec<Self>) {
        let items = self.value.as_array().into_iter().flatten().enumerate().map(|(at, item)| {
            self.child(format!("{}[{at}]", self.path), &at.to_string(), item, &self.spec["items"])
        });
        let entries = self.value.as_object().into_iter().flatten().map(|(key, entry)| {
            let spec = properties.map_or(&self.spec["additionalProperties"], |all| &all[key]);
            self.child(join(&self.path, key), key, entry, spec)
        });
        for child in items.chain(entries).filter(|child| !child.path.starts_with("__")) {
            found.push(child.clone());
            if child.spec["$ref"] != "pulumi.json#/Any" {
                child.collect(child.object_type().map(|object| &object["properties"]), found);
            }
        }
    }
}

/// Every value in `bag`, outermost first. `properties` is the schema's map of them.
pub fn places(properties: &'static Json, bag: &Json) -> Vec<Place> {
    let (path, pointer, value) = (String::new(), String::new(), bag.clone());
    let top = Place { path, pointer, value, spec: &Json::Null, replaces: false, is_marked: false };
    let mut found = Vec::new();
    top.collect(Some(properties), &mut found);
    found
}

pub fn root_of(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap()
}

pub fn join(path: &str, key: &str) -> String {
    match key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        true if path.is_empty() => key.to_owned(),
        true => format!("{path}.{key}"),
        false => format!("{path}[\"{}\"]", key.replace('"', "\\\"")),
    }
}

fn named(spec: &Json) -> Option<&'static Json> {
    harness::schema()["types"].get(spec["$ref"].as_str()?.strip_prefix("#/types/")?)
}

/// Whether `test` holds for `spec` or for any property within it.
pub fn anywhere(spec: &Json, test: &dyn Fn(&Json) -> bool) -> bool {
    let properties = named(spec).and_then(|declared| declared["properties"].as_object());
    let items = ["items", "additionalProperties"].into_iter().filter_map(|key| spec.get(key));
    let mut within = properties.into_iter().flat_map(|all| all.values()).chain(items);
    test(spec) || within.any(|spec| anywhere(spec, test))
}

/// The schema has no field for these facts, so they are read from the documentation.
pub fn says(spec: &Json, phrase: &str) -> bool {
    spec["description"].as_str().is_some_and(|text| text.contains(phrase))
}

pub fn is_write_only(spec: &Json) -> bool {
    says(spec, "The API never returns it")
}

pub fn is_auto_named(spec: &Json) -> bool {
    says(spec, "Generated from the resource's name")
}

pub fn names(list: &Json) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Json::as_str)
}

/// Asserts that `bag` is a complete and known value of `object`, with its secrets marked.
#[track_caller]
pub fn assert_valid(object: &'static Json, bag: &Json) {
    let missing = |object: &Json, value: &Json| -> Option<String> {
        names(&object["required"]).find(|name| value[name].is_null()).map(str::to_owned)
    };
    assert_eq!(missing(object, bag), None, "a required output is missing");
    for place in places(&object["properties"], bag) {
        let Place { path, value, spec, .. } = &place;
        assert!(!spec.is_null(), "the output `{path}` is not in the schema");
        assert!(!is_unknown(value), "the output `{path}` is unknown");
        assert!(fits(spec, value), "the output `{path}` has the wrong type: {value}");
        assert!(spec["secret"] != true || place.is_marked, "the output `{path}` is not secret");
        let absent = place.object_type().and_then(|object| missing(object, value));
        assert_eq!(absent, None, "a required output is missing from `{path}`");
    }
}

pub fn fits(spec: &Json, value: &Json) -> bool {
    match named(spec).unwrap_or(spec)["type"].as_str() {
        Some("string") => value.is_string(),
        Some("boolean") => value.is_boolean(),
        Some("integer") => value.is_i64(),
        Some("number") => value.is_number(),
        Some("array") => value.is_array(),
        Some(_) => value.is_object(),
        None => spec["oneOf"].as_array().is_none_or(|all| all.iter().any(|one| fits(one, value))),
    }
}

/// A value that does not fit `spec`, unless all do.
pub fn misfit(spec: &Json) -> Option<Json> {
    [json!(1.5), json!([[]]), json!(true)].into_iter().find(|value| !fits(spec, value))
}
