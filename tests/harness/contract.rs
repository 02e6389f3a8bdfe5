//! Holds logged requests and answers against a vendor's own description of its API.

use std::collections::BTreeSet;
use std::path::Path;

use boon::{Compiler, Draft, ValidationError};
use regex::Regex;
use serde_json::{Value as Json, json};

use crate::Exchange;
use crate::values::map_children;

const DOCUMENT: &str = "urn:description";

/// A JSON or YAML file, given from the repository's root.
pub fn load(path: impl AsRef<Path>) -> Json {
    let text = crate::read(path);
    serde_json::from_str(&text).unwrap_or_else(|_| serde_norway::from_str(&text).unwrap())
}

/// Fails on any violation that no `(regular expression, reason)` of `known_errors` excuses.
#[track_caller]
pub fn assert_conforms(violations: &BTreeSet<String>, known_errors: &[(&str, &str)]) {
    let excuses = regex::RegexSet::new(known_errors.iter().map(|(pattern, _)| pattern)).unwrap();
    let unexcused = violations.iter().filter(|each| !excuses.is_match(each));
    let unexcused: Vec<_> = unexcused.map(String::as_str).collect();
    assert!(unexcused.is_empty(), "against the vendor's description:\n{}", unexcused.join("\n"));
}

/// A document that holds JSON schemas, in OpenAPI 3.0's dialect or the current one.
pub struct Contract {
    document: Json,
    compiler: Compiler,
    compiled: boon::Schemas,
}

impl Contract {
    pub fn new(document: Json) -> Self {
        let mut compiler = Compiler::new();
        compiler.set_default_draft(Draft::V2020_12);
        compiler.add_resource(DOCUMENT, modernized(&document)).unwrap();
        Self { document, compiler, compiled: boon::Schemas::new() }
    }

    /// How `value` departs from the schema at the JSON pointer `at`, undeclared properties included.
    pub fn violations(&mut self, at: &str, value: &Json) -> BTreeSet<String> {
        let fragment = at.replace('{', "%7B").replace('}', "%7D");
        let schema = self.compiler.compile(&format!("{DOCUMENT}#{fragment}"), &mut self.compiled);
        let schema = schema.unwrap_or_else(|error| panic!("{at} does not compile: {error:#}"));
        let mut found = BTreeSet::new();
        if let Err(error) = self.compiled.validate(value, schema) {
            leaves(&error, &mut found);
        }
        self.undeclared(vec![self.document.pointer(at).unwrap()], value, "", &mut found);
        found
    }

    /// How the exchanges depart from an OpenAPI document whose paths follow `prefix`, each as in
    /// `POST /projects request /name: want string, but got number`. Injected answers are left out,
    /// and so are errors that the document does not describe.
    pub fn openapi_violations(&mut self, prefix: &str, log: &[Exchange]) -> BTreeSet<String> {
        assert!(!log.is_empty(), "there is no request to check");
        let placeholder = Regex::new(r"\\\{[^}]*\}").unwrap();
        let routes = self.document["paths"].as_object().unwrap().keys().map(|template| {
            let pattern = placeholder.replace_all(&regex::escape(template), "[^/]+").into_owned();
            (template.clone(), Regex::new(&format!("^{prefix}{pattern}$")).unwrap())
        });
        let mut routes: Vec<_> = routes.collect();
        routes.sort_by_key(|(template, _)| template.matches('{').count());
        let mut found = BTreeSet::new();
        for exchange in log {
            let method = exchange.method.to_lowercase();
            let route = routes.iter().find(|(template, pattern)| {
                self.document["paths"][template][&method].is_object()
                    && pattern.is_match(&exchange.path)
            });
            let Some((template, _)) = route else {
                found.insert(format!("{}: no such route", exchange.line()));
                continue;
            };
            let path = format!("/paths/{}", template.replace('/', "~1"));
            let operation = format!("{path}/{method}");
            let mut faults = self.query_violations(&[&path, &operation], exchange);
            faults.extend(self.request_violations(&operation, exchange));
            faults.extend(self.answer_violations(&operation, exchange));
            found.extend(
                faults.iter().map(|fault| format!("{} {template} {fault}", exchange.method)),
            );
        }
        found
    }

    fn query_violations(&self, owners: &[&str], exchange: &Exchange) -> Vec<String> {
        let lists =
            owners.iter().filter_map(|at| self.document.pointer(at)?["parameters"].as_array());
        let parameters = lists.flatten().map(|each| self.resolved(each));
        let declared: Vec<_> = parameters.filter(|each| each["in"] == "query").collect();
        let unknown =
            exchange.query.keys().filter(|sent| declared.iter().all(|d| d["name"] != **sent));
        let unknown = unknown.map(|name| format!("query {name}: not declared"));
        let required = declared.iter().filter(|each| each["required"] == true);
        let required = required.filter_map(|each| each["name"].as_str());
        let missing = required.filter(|name| !exchange.query.contains_key(*name));
        unknown.chain(missing.map(|name| format!("query {name}: missing"))).collect()
    }

    fn request_violations(&mut self, operation: &str, exchange: &Exchange) -> Vec<String> {
        let at = format!("{operation}/requestBody");
        match (self.document.pointer(&at), exchange.body.is_null()) {
            (None, false) => vec!["request: no body is declared".to_owned()],
            (Some(body), true) if body["required"] == true => vec!["request: no body".to_owned()],
            (_, true) => Vec::new(),
            (Some(_), false) => self.body_violations(&at, "request", &exchange.body),
        }
    }

    fn answer_violations(&mut self, operation: &str, exchange: &Exchange) -> Vec<String> {
        let Some(status) = exchange.status.filter(|_| exchange.fault.is_none()) else {
            return Vec::new();
        };
        let (at, label) = (format!("{operation}/responses/{status}"), format!("answer {status}"));
        match self.document.pointer(&at) {
            Some(_) => self.body_violations(&at, &label, &exchange.answer),
            None if status < 400 => vec![format!("{label}: not declared")],
            None => Vec::new(),
        }
    }

    fn body_violations(&mut self, at: &str, label: &str, body: &Json) -> Vec<String> {
        let reference = self.document.pointer(at).and_then(|body| body["$ref"].as_str());
        let at = reference.map_or(at, |target| &target[1..]);
        let at = format!("{at}/content/application~1json/schema");
        if self.document.pointer(&at).is_none() {
            return Vec::new();
        }
        self.violations(&at, body).iter().map(|fault| format!("{label} {fault}")).collect()
    }

    fn resolved<'a>(&'a self, node: &'a Json) -> &'a Json {
        let target = node["$ref"].as_str().and_then(|target| self.document.pointer(&target[1..]));
        target.map_or(node, |target| self.resolved(target))
    }

    /// JSON Schema lets any extra property through, and so would let a misspelt one.
    fn undeclared<'a>(
        &'a self,
        mut pending: Vec<&'a Json>,
        value: &Json,
        path: &str,
        found: &mut BTreeSet<String>,
    ) {
        let mut schemas: Vec<&Json> = Vec::new();
        while let Some(schema) = pending.pop().map(|schema| self.resolved(schema)) {
            if !schemas.iter().any(|seen| std::ptr::eq(*seen, schema)) {
                let parts = ["allOf", "oneOf", "anyOf"].map(|key| schema[key].as_array());
                pending.extend(parts.into_iter().flatten().flatten());
                schemas.push(schema);
            }
        }
        for item in value.as_array().into_iter().flatten() {
            let items = schemas.iter().filter_map(|schema| schema.get("items")).collect();
            self.undeclared(items, item, &format!("{path}/*"), found);
        }
        let lists_properties = schemas.iter().any(|schema| schema["properties"].is_object());
        for (key, child) in value.as_object().into_iter().flatten() {
            let declared = schemas.iter().filter_map(|schema| {
                schema["properties"].get(key).or(schema.get("additionalProperties"))
            });
            let (declared, path) = (declared.collect::<Vec<_>>(), format!("{path}/{key}"));
            if declared.is_empty() && lists_properties {
                found.insert(format!("{path}: not declared"));
            }
            self.undeclared(declared, child, &path, found);
        }
    }
}

fn leaves(error: &ValidationError, found: &mut BTreeSet<String>) {
    if error.causes.is_empty() {
        let steps = error.instance_location.tokens.iter().map(|step| match step {
            boon::InstanceToken::Prop(name) => format!("/{name}"),
            boon::InstanceToken::Item(_) => "/*".to_owned(),
        });
        found.insert(format!("{}: {}", steps.collect::<String>(), error.kind));
    }
    error.causes.iter().for_each(|cause| leaves(cause, found));
}

/// Rewrites OpenAPI 3.0's `nullable` and boolean bounds in today's JSON Schema.
fn modernized(node: &Json) -> Json {
    let mut node = map_children(node, modernized);
    let Some(schema) = node.as_object_mut() else { return node };
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if schema.get(exclusive).is_some_and(Json::is_boolean)
            && schema.remove(exclusive) == Some(true.into())
            && let Some(limit) = schema.remove(bound)
        {
            schema.insert(exclusive.to_owned(), limit);
        }
    }
    if node["nullable"] == true { json!({ "if": { "type": "null" }, "else": node }) } else { node }
}
