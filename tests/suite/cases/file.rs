//! One resource's data file. `docs/testing.md` describes the format.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use harness::values::{map_children, merged};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Value as Json, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Case {
    #[serde(skip)]
    pub module: String,
    #[serde(skip)]
    pub name: String,
    pub inputs: Json,
    #[serde(default)]
    needs: BTreeMap<String, Need>,
    pub change: Option<Json>,
    pub replace: Option<Json>,
    #[serde(default)]
    pub drift: Vec<Call>,
    #[serde(default = "nothing")]
    pub outputs: Json,
    #[serde(default)]
    pub waits: Vec<Verb>,
    #[serde(default = "nothing")]
    pub list: Json,
    pub lookup: Option<Json>,
    pub import_id: Option<Json>,
    pub existing: Option<Json>,
    pub objectless: Option<String>,
    pub unmarked: Option<String>,
    #[serde(default)]
    pub setup: Vec<Call>,
    #[serde(default)]
    pub exempt: BTreeMap<u8, String>,
}

/// These rules are about writing to a platform, or finding an object there.
const NEED_AN_OBJECT: &[u8] = &[33, 34, 35, 37, 40, 41, 43, 44, 45, 46, 47, 50, 51, 56, 57, 58, 59];

fn nothing() -> Json {
    json!({})
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Need {
    Plain(String),
    Patched { like: String, with: Json },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub platform: Option<String>,
    pub method: String,
    pub path: Json,
    #[serde(default)]
    pub body: Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Verb {
    Create,
    Update,
    Delete,
}

impl Case {
    /// `path` is as in `qovery/Project`.
    pub fn load(path: &str) -> Self {
        let file = format!("tests/conformance/{path}.yaml");
        let case = serde_norway::from_str(&harness::read(&file));
        let case: Self = case.unwrap_or_else(|error| panic!("{file}: {error}"));
        let (module, name) = path.split_once('/').unwrap();
        Self { module: module.to_owned(), name: name.to_owned(), ..case }
    }

    /// The path of each resource in the schema.
    pub fn paths() -> Vec<String> {
        let tokens = harness::schema()["resources"].as_object().unwrap().keys();
        tokens.map(|token| token.trim_start_matches("flotilla:").replace(':', "/")).collect()
    }

    pub fn token(&self) -> String {
        format!("flotilla:{}:{}", self.module, self.name)
    }

    pub fn schema(&self) -> &'static Json {
        let schema = harness::schema()["resources"].get(self.token());
        schema.unwrap_or_else(|| panic!("the schema has no {}", self.token()))
    }

    pub fn is_exempt(&self, rule: u8) -> bool {
        self.exempt.contains_key(&rule)
            || (self.objectless.is_some() && NEED_AN_OBJECT.contains(&rule))
    }

    /// Everything that it needs by key, each after what that needs in turn.
    pub fn prerequisites(&self) -> Vec<(String, Self)> {
        let mut ordered = Vec::new();
        self.add_prerequisites(&mut ordered);
        ordered
    }

    fn add_prerequisites(&self, ordered: &mut Vec<(String, Self)>) {
        // A patch may refer to the plain needs beside it.
        let mut needs: Vec<_> = self.needs.iter().collect();
        needs.sort_by_key(|(_, need)| matches!(need, Need::Patched { .. }));
        for (key, need) in needs {
            let (Need::Plain(like) | Need::Patched { like, .. }) = need;
            let mut case = match like.contains('/') {
                true => Self::load(like),
                false => Self::load(&format!("{}/{like}", self.module)),
            };
            if let Need::Patched { with, .. } = need {
                case.inputs = merged(&case.inputs, with);
            }
            case.add_prerequisites(ordered);
            if ordered.iter().all(|(known, _)| known != key) {
                ordered.push((key.clone(), case));
            }
        }
    }
}

/// Replaces each `${reference}` in the texts of `template`. One that stands alone keeps its type.
pub fn substitute(template: &Json, resolve: &dyn Fn(&str) -> Json) -> Json {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{([\w.]+)\}").unwrap());
    let Some(text) = template.as_str() else {
        return map_children(template, |child| substitute(child, resolve));
    };
    if let Some(found) = REFERENCE.captures(text).filter(|found| found[0] == *text) {
        return resolve(&found[1]);
    }
    let spelt = |found: &Captures| match resolve(&found[1]) {
        Json::String(text) => text,
        other => other.to_string(),
    };
    REFERENCE.replace_all(text, spelt).into()
}
