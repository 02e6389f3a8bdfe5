//! The objects in a manifest: which they are, what they mean, and in which order they go in.

use std::collections::HashMap;
use std::fmt;

use serde_json::Value as Json;

use super::{secrets, spelling};
use crate::kubernetes::packed::{Fields, Packed};
use crate::kubernetes::yaml::{self, Malformed};
use crate::kubernetes::{fields, group_of};
use crate::operation::{Error, Result};

const LARGEST_MANIFEST: usize = 8 << 20;
/// No API server takes a larger request.
const LARGEST_OBJECT: usize = 3 << 20;

pub const DEFINITION: &str = "CustomResourceDefinition";
/// Kinds that others depend on, in the order in which they are applied.
const APPLIED_FIRST: [&str; 17] = [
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
const APPLIED_LAST: [&str; 2] = ["admissionregistration.k8s.io", "apiregistration.k8s.io"];

/// What tells one object from another. The API version does not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    pub group: String,
    pub kind: String,
    /// In a document this is never `None`, because only the cluster knows which kinds have no
    /// namespace.
    pub namespace: Option<String>,
    pub name: String,
}

impl Identity {
    /// Lower ranks are applied first and deleted last.
    pub fn rank(&self) -> usize {
        let is_custom = self.group.contains('.') && !self.group.ends_with(".k8s.io");
        match APPLIED_FIRST.iter().position(|kind| *kind == self.kind) {
            _ if APPLIED_LAST.contains(&self.group.as_str()) => APPLIED_FIRST.len() + 2,
            _ if is_custom => APPLIED_FIRST.len() + 1,
            position => position.unwrap_or(APPLIED_FIRST.len()),
        }
    }

    /// Whether the cluster makes it in every namespace, and makes it again if it is deleted.
    pub fn is_provided(&self) -> bool {
        let provided = [("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt")];
        self.group.is_empty() && provided.contains(&(&self.kind, &self.name))
    }
}

/// One object of a manifest, ready to apply.
pub struct Document {
    pub identity: Identity,
    pub api_version: String,
    pub line: usize,
    pub packed: Packed,
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.identity.kind, self.identity.name)
    }
}

impl Document {
    fn new(object: Option<Fields>, line: usize) -> Result<Self, String> {
        let mut object =
            object.ok_or("the document is not an object; give the manifest's text, not a path")?;
        let mut metadata = object.get("metadata").and_then(Packed::fields).unwrap_or_default();
        let field = |path: &str| {
            let value =
                path.strip_prefix("metadata.").map_or(object.get(path), |key| metadata.get(key));
            let Some(value) = value.filter(|value| !value.is_null()) else { return Ok(None) };
            let text =
                value.text().ok_or_else(|| format!("`{path}` must be text; put it in quotes"))?;
            Ok::<_, String>(Some(text).filter(|text| !text.is_empty()))
        };
        let required = |path| field(path)?.ok_or_else(|| format!("the object has no `{path}`"));
        let api_version = required("apiVersion")?;
        let identity = Identity {
            group: group_of(&api_version).to_owned(),
            kind: required("kind")?,
            name: required("metadata.name")?,
            namespace: Some(field("metadata.namespace")?.unwrap_or_else(|| "default".to_owned())),
        };
        metadata.retain(|field, _| !fields::is_server_metadata(field));
        object.insert("metadata".to_owned(), metadata.into());
        if identity.kind == secrets::SECRET && api_version == "v1" {
            secrets::encode_string_data(&mut object);
        }
        let packed = spelling::without_placeholders(&api_version, &identity.kind, object);
        Ok(Self { identity, api_version, line, packed })
    }

    /// This can take a hundred times the document's size, so hold only a few at a time.
    pub fn object(&self) -> Json {
        self.packed.unpack()
    }

    /// Whether it is only a name, so that applying it leaves no field manager on the object.
    pub fn is_bare(&self) -> bool {
        let mut object = self.packed.fields().unwrap_or_default();
        let metadata = object.remove("metadata").and_then(|it| it.fields()).unwrap_or_default();
        object.iter().chain(&metadata).all(|(key, value)| {
            ["apiVersion", "kind", "name", "namespace", "status"].contains(&key.as_str())
                || ["null", "{}"].contains(&value.as_str())
        })
    }

    /// The object in a normal form, which is equal for all ways of writing it.
    pub fn meaning(&self) -> Packed {
        let mut object = self.packed.fields().unwrap_or_default();
        let mut metadata = object.get("metadata").and_then(Packed::fields).unwrap_or_default();
        let namespace = self.identity.namespace.as_deref().unwrap_or_default();
        metadata.insert("namespace".to_owned(), namespace.into());
        object.insert("metadata".to_owned(), metadata.into());
        match self.identity.group.as_str() {
            "" | "apps" | "batch" => spelling::with_quantities_spelt_out(object.into()),
            _ => object.into(),
        }
    }
}

/// In the order in which they were written.
#[derive(Default)]
pub struct Documents(pub Vec<Document>);

impl Documents {
    pub fn parse(manifest: &str) -> Result<Self, Malformed> {
        let (mut documents, mut lines) = (Vec::new(), HashMap::new());
        for yaml::Document { line, value } in yaml::read(manifest)? {
            for object in objects_of(&value) {
                let document =
                    Document::new(object, line).map_err(|why| Malformed::new(line, why))?;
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
        let is_too_large = |each: &&Document| each.packed.as_str().len() > LARGEST_OBJECT;
        if let Some(document @ Document { line, .. }) = documents.0.iter().find(is_too_large) {
            let limit = LARGEST_OBJECT >> 20;
            return Err(Error::new(format!(
                "`manifest`, line {line}: {document} is past the API server's limit of {limit} MiB"
            )));
        }
        documents.secrets().for_each(|secret| secrets::mask(&secret.packed));
        Ok(documents)
    }

    fn secrets(&self) -> impl Iterator<Item = &Document> {
        self.0.iter().filter(|document| document.identity.kind == secrets::SECRET)
    }

    /// The size of the largest, in bytes.
    pub fn largest(&self) -> usize {
        self.0.iter().map(|document| document.packed.as_str().len()).max().unwrap_or(0)
    }

    pub fn in_apply_order(&self) -> Vec<&Document> {
        let mut documents: Vec<_> = self.0.iter().collect();
        documents.sort_by_key(|document| document.identity.rank());
        documents
    }

    pub fn into_meanings(self) -> HashMap<Identity, Packed> {
        self.0.into_iter().map(|document| (document.identity.clone(), document.meaning())).collect()
    }
}

/// The items of a list, as `kubectl get -o yaml` prints one; else the object itself.
fn objects_of(document: &Packed) -> Box<dyn Iterator<Item = Option<Fields>>> {
    let fields = document.fields();
    let list = fields.as_ref().filter(|fields| {
        let name = || fields.get("metadata")?.fields()?.remove("name").filter(|it| !it.is_null());
        let kind = fields.get("kind").and_then(Packed::text).unwrap_or_default();
        kind.ends_with("List") && name().is_none()
    });
    match list.and_then(|list| list.get("items")?.items()) {
        Some(items) => Box::new(items.into_iter().map(|item| item.fields())),
        None => Box::new(std::iter::once(fields)),
    }
}

pub fn is_manifest(manifest: &str) -> Result<(), String> {
    let checked = yaml::check_size(manifest, LARGEST_MANIFEST).and_then(|()| {
        let documents = Documents::parse(manifest)?;
        let is_flawed = |it: &&Document| it.api_version == "v1" && !secrets::has_valid_keys(&it.packed);
        if let Some(secret) = documents.secrets().find(is_flawed) {
            let why = format!(
                "a key of {secret} has a character other than letters, digits, `-`, `_` and `.`; if \
                 a value holds a comma, put it in quotes"
            );
            return Err(Malformed::new(secret.line, why));
        }
        Ok(documents.0.len())
    });
    match checked {
        Ok(0) => Err("holds no object".to_owned()),
        Ok(_) => Ok(()),
        Err(why) => Err(format!("is refused at {why}")),
    }
}

/// Whether the manifest holds a Secret. Text that cannot be parsed is assumed to.
pub fn holds_secret(manifest: &str) -> bool {
    let has_one = |documents: Documents| documents.secrets().next().is_some();
    manifest.contains(secrets::SECRET) && Documents::parse(manifest).map_or(true, has_one)
}

/// The same text for manifests that differ only in layout, order and spelling.
pub fn meaning(manifest: &str) -> String {
    let Ok(Documents(mut documents)) = Documents::parse(manifest) else {
        return manifest.to_owned();
    };
    documents.sort_by(|one, other| one.identity.cmp(&other.identity));
    documents.into_iter().fold(String::new(), |all, document| all + document.meaning().as_str())
}
