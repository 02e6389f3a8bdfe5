//! The objects in a manifest: which they are, what they mean, and in which order they go in.

use std::collections::HashMap;
use std::fmt;

use serde_json::{Value as Json, json};

use super::secrets;
use crate::json::{at, merge, text};
use crate::kubernetes::yaml::{self, Malformed};
use crate::kubernetes::{fields, group_of, quantity};
use crate::operation::{Error, Result};

pub const DEFINITION: &str = "CustomResourceDefinition";
/// Kinds that others depend on, in the order in which they are applied.
const FOUNDATIONS: [&str; 17] = [
    "Namespace",
    DEFINITION,
    "PriorityClass",
    "ResourceQuota",
    "LimitRange",
    "NetworkPolicy",
    "ServiceAccount",
    "Secret",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "ClusterRole",
    "Role",
    "ClusterRoleBinding",
    "RoleBinding",
    "Service",
];
/// These go last, since they can block other writes until the workload behind them is up.
const GATEKEEPERS: [&str; 2] = ["admissionregistration.k8s.io", "apiregistration.k8s.io"];
/// In the built-in workload and core kinds, the maps whose values are quantities.
const QUANTITY_MAPS: [&str; 9] = [
    "limits",
    "requests",
    "overhead",
    "hard",
    "capacity",
    "min",
    "max",
    "default",
    "defaultRequest",
];

/// What tells one object from another. The API version does not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    pub group: String,
    pub kind: String,
    /// A document's is never `None`, because only the cluster knows which kinds have none.
    pub namespace: Option<String>,
    pub name: String,
}

impl Identity {
    /// Lower ranks are applied first and deleted last.
    pub fn rank(&self) -> usize {
        let is_custom = self.group.contains('.') && !self.group.ends_with(".k8s.io");
        match FOUNDATIONS.iter().position(|kind| *kind == self.kind) {
            _ if GATEKEEPERS.contains(&self.group.as_str()) => FOUNDATIONS.len() + 2,
            _ if is_custom => FOUNDATIONS.len() + 1,
            position => position.unwrap_or(FOUNDATIONS.len()),
        }
    }
}

/// One object of a manifest, ready to apply.
pub struct Document {
    pub identity: Identity,
    pub object: Json,
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.identity.kind, self.identity.name)
    }
}

impl Document {
    fn new(mut object: Json) -> Result<Self, String> {
        if !object.is_object() {
            return Err(
                "the document is not an object; give the manifest's text, not a path".into()
            );
        }
        let field = |path: &str| match at(&object, path) {
            Json::String(text) if !text.is_empty() => Ok(Some(text.clone())),
            Json::String(_) | Json::Null => Ok(None),
            _ => Err(format!("`{path}` must be text; put it in quotes")),
        };
        let required = |path| field(path)?.ok_or_else(|| format!("the object has no `{path}`"));
        let identity = Identity {
            group: group_of(&required("apiVersion")?).to_owned(),
            kind: required("kind")?,
            name: required("metadata.name")?,
            namespace: Some(field("metadata.namespace")?.unwrap_or_else(|| "default".to_owned())),
        };
        fields::remove_server_metadata(&mut object);
        secrets::encode_string_data(&mut object);
        Ok(Self { identity, object })
    }

    pub fn api_version(&self) -> &str {
        text(&self.object["apiVersion"])
    }

    /// One spelling for all the ways of writing this object.
    pub fn meaning(&self) -> Json {
        let mut object = self.object.clone();
        merge(&mut object, &json!({ "metadata": { "namespace": self.identity.namespace } }));
        if ["", "apps", "batch"].contains(&self.identity.group.as_str()) {
            spell_out_quantities(&mut object, false);
        }
        object
    }
}

fn spell_out_quantities(value: &mut Json, is_quantity: bool) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(|item| spell_out_quantities(item, false)),
        Json::Object(entries) if is_quantity => {
            for entry in entries.values_mut() {
                let written = entry.as_str().map_or_else(|| entry.to_string(), str::to_owned);
                if let Some(nanos) = quantity::nanos(&written) {
                    *entry = format!("{nanos}n").into();
                }
            }
        }
        Json::Object(entries) => {
            for (key, entry) in entries {
                spell_out_quantities(entry, QUANTITY_MAPS.contains(&key.as_str()));
            }
        }
        _ => {}
    }
}

/// In the order in which they were written.
#[derive(Default)]
pub struct Documents(pub Vec<Document>);

impl Documents {
    pub fn parse(manifest: &str) -> Result<Self, Malformed> {
        let (mut documents, mut lines) = (Vec::new(), HashMap::new());
        for yaml::Document { line, value } in yaml::read(manifest)? {
            for object in unpacked(value) {
                let document = Document::new(object).map_err(|why| Malformed::new(line, why))?;
                if let Some(first) = lines.insert(document.identity.clone(), line) {
                    return Err(Malformed::new(line, format!("line {first} has the same object")));
                }
                documents.push(document);
            }
        }
        Ok(Self(documents))
    }

    /// For a manifest that is about to be sent. Its secrets are masked from here on.
    pub fn load(manifest: &str) -> Result<Self> {
        let documents =
            Self::parse(manifest).map_err(|why| Error::new(format!("`manifest`, {why}")))?;
        secrets::mask(manifest, &documents);
        Ok(documents)
    }

    pub fn in_apply_order(&self) -> Vec<&Document> {
        let mut documents: Vec<_> = self.0.iter().collect();
        documents.sort_by_key(|document| document.identity.rank());
        documents
    }

    pub fn meanings(&self) -> HashMap<Identity, Json> {
        self.0.iter().map(|document| (document.identity.clone(), document.meaning())).collect()
    }
}

/// The items of a list, as `kubectl get -o yaml` prints one; else the object itself.
fn unpacked(mut document: Json) -> Vec<Json> {
    let is_list =
        text(&document["kind"]).ends_with("List") && document["metadata"]["name"].is_null();
    match document.get_mut("items") {
        Some(Json::Array(items)) if is_list => std::mem::take(items),
        _ => vec![document],
    }
}

pub fn is_manifest(manifest: &str) -> Result<(), String> {
    match Documents::parse(manifest) {
        Ok(documents) if documents.0.is_empty() => Err("holds no object".to_owned()),
        Ok(_) => Ok(()),
        Err(why) => Err(format!("is refused at {why}")),
    }
}

/// The same text for manifests that differ only in layout, order and spelling.
pub fn meaning(manifest: &str) -> String {
    let Ok(Documents(mut documents)) = Documents::parse(manifest) else {
        return manifest.to_owned();
    };
    documents.sort_by(|one, other| one.identity.cmp(&other.identity));
    documents.iter().map(|document| document.meaning().to_string()).collect()
}
