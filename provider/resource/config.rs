//! The provider's configuration: one object for each platform, in whatever form it arrives.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::Value as Json;

use super::codec::decode;
use super::lifecycle::{Checked, Rejection};
use super::lower::shape_of;
use super::package::{NAME, Package};
use super::path::Path;
use super::shape::{Field, Shape, ValueType, flag_value, has};
use super::value::{Map, Value};
use super::walk::check::check;
use super::walk::compare::same;
use super::walk::secrets::{mark_declared, mask_secrets};
use super::{Differences, Edit, Effect, Flag, Platform, rule};
use crate::net::Http;
use crate::operation::{Error, Result, lock};

/// Keys that the engine adds.
const ENGINE_KEYS: [&str; 3] = ["version", "pluginDownloadURL", "pluginChecksums"];

impl Package {
    pub(super) fn config_shape(&self) -> Shape {
        let platforms = self.settings.iter().map(|(key, shape)| {
            let shape = shape();
            Field::optional(key, shape.doc(), shape.clone())
        });
        Shape::object("", platforms.chain([ca_bundle(), on_mismatch(), after_import()]).collect())
    }
}

fn ca_bundle() -> Field {
    let doc = "Certificate authorities to trust beside the system's: PEM text, or a file's path.";
    let shape = Shape { flags: vec![Flag::Env(&["FLOTILLA_CA_BUNDLE"])], ..Shape::text() };
    Field::optional("caBundle", doc, shape)
}

fn on_mismatch() -> Field {
    let doc = "What happens when an object is not ready, or a read after a write does not show \
               what was written: `fail`, which is the default, or `warn`.";
    let is_known = |text: &str| rule(["fail", "warn"].contains(&text), "must be `fail` or `warn`");
    let flags = vec![Flag::Env(&["FLOTILLA_ON_MISMATCH"]), Flag::CheckedBy(is_known)];
    Field::optional("onMismatch", doc, Shape { flags, ..Shape::text() })
}

fn after_import() -> Field {
    let doc = "What the first update after an import does with the program's secrets and triggers, \
               which no import can read: `write`, which is the default, or `record`.";
    let is_known =
        |text: &str| rule(["write", "record"].contains(&text), "must be `write` or `record`");
    Field::optional(
        "afterImport",
        doc,
        Shape { flags: vec![Flag::CheckedBy(is_known)], ..Shape::text() },
    )
}

/// Returns `config` as it came, with whatever holds a credential marked secret.
pub fn check_config(shape: &Shape, config: Value) -> Checked {
    let decoded = structured(shape, &config);
    let marked = mark_declared(shape, decoded.clone());
    mask_secrets(shape, &decoded);
    let failures = check(shape, &decoded).1.into_iter().filter(|finding| finding.is_failure);
    // No property is named, because the engine would print its value, credentials included.
    let rejections = failures.map(|failure| Rejection {
        property: String::new(),
        reason: format!("the setting `{NAME}:{}` {}", failure.path, failure.reason),
    });
    let inputs = config.into_entries().into_iter().map(|(key, value)| {
        let secret = Path::parse(&key).find(&marked).is_some_and(Value::holds_secret);
        (key, value.secret_if(secret))
    });
    Checked { inputs: Value::object(inputs), rejections: rejections.collect() }
}

/// A change of settings is never a replacement, which would replace every resource on every
/// platform.
pub fn diff_config(shape: &Shape, old: &Value, new: &Value) -> Differences {
    let mut differences = Differences::default();
    let mut changed = |key| differences.add(&Path::parse(key), Edit::Update, Effect::InPlace);
    if old.get("version") != new.get("version") {
        changed("version");
    }
    let (old, new) = (structured(shape, old), structured(shape, new));
    for Field { name, shape, .. } in shape.fields() {
        if !same(shape, old.get(name), new.get(name)) {
            changed(name);
        }
    }
    differences
}

/// Undoes what the engine and the SDKs do to configuration: objects arrive as JSON text, scalars
/// as strings, and `pulumi config set` without `--path` leaves a dotted key.
fn structured(shape: &Shape, config: &Value) -> Value {
    let mut decoded = Value::empty_object();
    for (key, value) in config.entries().iter().filter(|(key, _)| !ENGINE_KEYS.contains(&&***key)) {
        match key.split_once('.').filter(|(platform, _)| shape.field(platform).is_some()) {
            Some((platform, setting)) => {
                let mut settings = decoded.get(platform).cloned().unwrap_or(Value::empty_object());
                settings.set(setting, Some(value.clone()));
                decoded.set(platform, Some(settings));
            }
            None => decoded.set(key, Some(value.clone())),
        }
        decoded = coerced(shape, &decoded);
    }
    decoded
}

/// Also drops secret marks: the engine marks a whole object for one secret in it, and masking its
/// region and endpoint would make errors unreadable.
fn coerced(shape: &Shape, value: &Value) -> Value {
    let value = match (&shape.kind, value.peek()) {
        (
            ValueType::Text { .. } | ValueType::Choice(_),
            scalar @ (Value::Number(_) | Value::Bool(_)),
        ) => Value::Text(scalar.to_json().to_string()),
        (ValueType::Text { .. } | ValueType::Choice(_) | ValueType::Any, other) => other.clone(),
        (ValueType::Bool, Value::Text(text)) => match text.trim().to_lowercase().as_str() {
            "true" | "1" => Value::Bool(true),
            "false" | "0" => Value::Bool(false),
            _ => Value::Text(text.clone()),
        },
        (_, Value::Text(text)) => {
            serde_json::from_str::<Json>(text).map_or_else(|_| value.peek().clone(), Value::from)
        }
        (_, other) => other.clone(),
    };
    shape.map_children(&value, &mut |shape, child| {
        (child.text() != Some("") || has!(shape, SelectsTarget)).then(|| coerced(shape, child))
    })
}

/// `value`, with the environment standing in for what it lacks.
fn with_environment(shape: &Shape, value: Option<&Value>) -> Option<Value> {
    if let (None, Some(names)) = (value, flag_value!(shape, Env)) {
        // `machine::variable` is not used, because it takes spaces for unset, and they can be a
        // password.
        let mut set = names.iter().filter_map(|name| std::env::var(name).ok());
        return set.find(|text| !text.is_empty()).map(|text| coerced(shape, &Value::Text(text)));
    }
    let filled = shape.fields().iter().filter_map(|Field { name, shape, .. }| {
        Some((name.clone(), with_environment(shape, value.and_then(|value| value.get(name)))?))
    });
    match value {
        Some(Value::Object(_)) | None => {
            let mut entries = value.map(Value::entries).cloned().unwrap_or_else(Map::new);
            entries.extend(filled);
            (!entries.is_empty()).then_some(Value::Object(entries))
        }
        other => other.cloned(),
    }
}

/// The clients that one configuration gives, each made on first use.
#[derive(Default)]
pub struct Platforms {
    config: Map,
    http: Http,
    clients: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl Platforms {
    pub fn new(shape: &Shape, config: &Value) -> Self {
        let config = structured(shape, config);
        mask_secrets(shape, &config);
        let Field { name, shape, .. } = ca_bundle();
        let ca_bundle = with_environment(&shape, config.get(&name));
        let http = Http::new(ca_bundle.as_ref().and_then(Value::text).map(str::to_owned));
        Self { config: config.into_entries(), http, clients: Mutex::default() }
    }

    pub fn get<P: Platform>(&self) -> Result<Arc<P>> {
        let mut clients = lock(&self.clients);
        if let Some(Ok(client)) = clients.get(&TypeId::of::<P>()).cloned().map(Arc::downcast) {
            return Ok(client);
        }
        let settings = decode(&self.settings(P::KEY, shape_of::<P::Settings>())?)?;
        let client = Arc::new(P::connect(settings, &self.http)?);
        clients.insert(TypeId::of::<P>(), client.clone());
        Ok(client)
    }

    pub fn records_after_import(&self) -> bool {
        self.config.get(&after_import().name).and_then(Value::text) == Some("record")
    }

    pub fn warns_of_mismatch(&self) -> Result<bool> {
        let Field { name, shape, .. } = on_mismatch();
        let is_set = with_environment(&shape, self.config.get(&name)).is_some();
        Ok(is_set && self.settings(&name, &shape)?.text() == Some("warn"))
    }

    /// One platform's settings. They are checked again here, because Check never sees the
    /// environment or a provider that is loaded from state.
    fn settings(&self, key: &str, shape: &Shape) -> Result<Value> {
        let settings = with_environment(shape, self.config.get(key));
        let settings = settings.unwrap_or_else(Value::empty_object);
        mask_secrets(shape, &settings);
        let Some(failure) = check(shape, &settings).1.into_iter().find(|found| found.is_failure)
        else {
            return Ok(settings);
        };
        let field = shape.field(failure.path.root());
        let variables = flag_value!(field.map_or(shape, |it| &it.shape), Env).unwrap_or_default();
        let or_variables: String = variables.iter().map(|name| format!(" or {name}")).collect();
        let setting = format!("{NAME}:{key}.{}", failure.path);
        let setting = setting.trim_end_matches('.');
        Err(Error::new(format!("the setting `{setting}`{or_variables} {}", failure.reason)))
    }
}
