//! A stack's state as `pulumi stack export` prints it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value as Json, json};

use crate::json::{self, text};
use crate::resource::{Existing, Value};

const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";
const RESOURCE: &str = "5cf8f73096256a8f31e491e813e4eb8e";

/// A JSON object whose fields stay byte for byte as they were until they are set. Most of a stack's
/// state is not ours, and parsing it would round its numbers.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Fields(BTreeMap<String, Box<RawValue>>);

impl Fields {
    /// A field that is absent or of another type counts as empty.
    pub fn get<T: DeserializeOwned + Default>(&self, key: &str) -> T {
        self.0.get(key).and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }

    pub fn set(&mut self, key: &str, value: impl Serialize) {
        self.0.extend(to_raw_value(&value).ok().map(|raw| (key.to_owned(), raw)));
    }

    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
    }

    pub fn text(&self, key: &str) -> String {
        self.get(key)
    }

    pub fn is(&self, key: &str) -> bool {
        self.get(key)
    }

    pub fn time(&self, key: &str) -> Option<Timestamp> {
        self.text(key).parse().ok()
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// One resource in state.
pub type Entry = Fields;

impl Entry {
    pub fn urn(&self) -> String {
        self.text("urn")
    }

    /// Its name in the program.
    pub fn name(&self) -> String {
        self.urn().splitn(4, "::").last().unwrap_or_default().to_owned()
    }

    pub fn existing(&self) -> Existing {
        let [inputs, outputs] =
            ["inputs", "outputs"].map(|key| Value::Object(decode(self.get(key)).into_entries()));
        Existing { id: self.text("id"), inputs, outputs }
    }

    /// Whether it is a provider that this `provider` field of another entry means.
    pub fn is_provider(&self, reference: &str) -> bool {
        format!("{}::{}", self.urn(), self.text("id")) == reference
    }
}

/// A step that had begun when state was last saved.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pending {
    /// `creating`, `updating`, `deleting`, `reading` or `importing`.
    #[serde(rename = "type")]
    pub step: String,
    /// The resource as the step would have left it. For a delete, it is the resource as it was.
    pub resource: Entry,
}

impl Pending {
    /// As in "creating OksCluster `main`".
    pub fn title(&self) -> String {
        let token = self.resource.text("type");
        let kind = token.rsplit(':').next().unwrap_or_default();
        format!("{} {kind} `{}`", self.step, self.resource.name())
    }

    /// Whether a user who typed this name or URN means it.
    pub fn is_called(&self, name: &str) -> bool {
        name == self.resource.name() || name == self.resource.urn()
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Each comes after all that it depends on.
    pub resources: Vec<Entry>,
    /// The latest run's come first.
    pub pending: Vec<Pending>,
    export: Fields,
}

impl Checkpoint {
    pub fn new(export: Fields) -> Self {
        let deployment: Fields = export.get("deployment");
        let (resources, pending) =
            (deployment.get("resources"), deployment.get("pending_operations"));
        Self { resources, pending, export }
    }

    pub fn saved_at(&self) -> Option<Timestamp> {
        self.export.get::<Fields>("deployment").get::<Fields>("manifest").time("time")
    }

    /// What `pulumi stack import` takes. It would drop pending operations, so there are none.
    pub fn to_import(&self) -> String {
        let (mut export, mut deployment) =
            (self.export.clone(), self.export.get::<Fields>("deployment"));
        deployment.set("resources", &self.resources);
        deployment.remove("pending_operations");
        export.set("deployment", deployment);
        export.to_text()
    }

    /// The position of the entry that an update or delete was about.
    pub fn subject_of(&self, pending: &Pending) -> Option<usize> {
        let resource = &pending.resource;
        // An update may have been renaming the resource, and may not carry its ID yet.
        let (mut urns, id) = (resource.get::<Vec<String>>("aliases"), resource.text("id"));
        urns.insert(0, resource.urn());
        urns.iter().find_map(|urn| {
            self.resources.iter().position(|entry| {
                entry.urn() == *urn
                    && entry.is("delete") == resource.is("delete")
                    && (id.is_empty() || entry.text("id") == id)
            })
        })
    }
}

/// A property of an export that shows secrets, as the engine would send it to a provider.
pub fn decode(json: Json) -> Value {
    match json {
        Json::Array(items) => Value::List(items.into_iter().map(decode).collect()),
        _ if json[SIGNATURE] == SECRET => {
            decode(serde_json::from_str(text(&json["plaintext"])).unwrap_or_default()).into_secret()
        }
        _ if json[SIGNATURE] == RESOURCE => json.get("id").unwrap_or(&json["urn"]).clone().into(),
        Json::Object(entries) => {
            let present = entries.into_iter().filter(|(_, entry)| !entry.is_null());
            Value::object(present.map(|(key, entry)| (key, decode(entry))))
        }
        scalar => scalar.into(),
    }
}

/// The reverse. `pulumi stack import` encrypts each secret.
pub fn encode(value: &Value) -> Json {
    match value {
        Value::Secret(inner) => {
            json!({ SIGNATURE: SECRET, "plaintext": encode(inner).to_string() })
        }
        Value::List(items) => items.iter().map(encode).collect(),
        Value::Object(entries) => json::object(entries.iter().map(|(k, v)| (k.clone(), encode(v)))),
        scalar => scalar.to_json(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_keep_their_marks_at_any_depth() {
        let inner = Value::List(vec![Value::Text("a\"b".into()).into_secret(), Value::Number(1.0)]);
        let value = Value::Object([("key".to_owned(), inner.into_secret())].into());
        assert_eq!(decode(encode(&value)), value);
    }

    #[test]
    fn what_is_not_edited_stays_byte_for_byte() {
        let outputs = r#"{"z":0.30000000000000004441,"a":null}"#;
        let export = format!(r#"{{"deployment":{{"resources":[{{"outputs":{outputs}}}]}}}}"#);
        assert_eq!(Checkpoint::new(serde_json::from_str(&export).unwrap()).to_import(), export);
    }
}
