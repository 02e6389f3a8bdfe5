//! The values of a Helm release: maps in the inputs, ordered lists in Qovery.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::json::{at, entries, items, put, remove, rename, take, text};
use crate::qovery::service::git::{self, GitBranch};
use crate::resource::Flag::*;
use crate::resource::{Findings, rule};

pub const GIT: &str = "values_override.file.git.git_repository";
const GIT_PATHS: &str = "values_override.file.git.paths";
const GIT_INPUT: &str = "values_override.file.git_repository";
const GIT_PATHS_INPUT: &str = "values_override.file.git_repository.paths";
const FILES: &str = "values_override.file.raw.values";
const FILES_INPUT: &str = "values_override.file.raw";
const SETS: [&str; 3] =
    ["values_override.set", "values_override.set_string", "values_override.set_json"];

/// The values that take the place of a chart's own.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HelmValues {
    /// Single values, as for `--set`.
    #[serde(default)]
    #[schemars(transform = SecretOnImport)]
    set: BTreeMap<String, String>,
    /// Single values that stay text, as for `--set-string`.
    #[serde(default)]
    #[schemars(transform = SecretOnImport)]
    set_string: BTreeMap<String, String>,
    /// Single values in JSON, as for `--set-json`.
    #[serde(default)]
    #[schemars(transform = SecretOnImport)]
    set_json: BTreeMap<String, String>,
    /// Whole files of values.
    file: Option<HelmValueFiles>,
}

/// Files of values.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct HelmValueFiles {
    /// Files by name. They apply in the order of their names, so the last one wins. Another order
    /// that was set in the console is kept, with new files last.
    #[serde(default)]
    raw: BTreeMap<String, HelmValueFile>,
    /// Files in a Git repository.
    git_repository: Option<HelmValuesInGit>,
}

/// A file of values.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct HelmValueFile {
    /// Its YAML.
    #[schemars(transform = SecretOnImport)]
    content: String,
}

/// Files of values in a Git repository.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct HelmValuesInGit {
    #[serde(flatten)]
    branch: GitBranch,
    /// The files' paths, each starting with `/`. They apply in this order, so the last one wins.
    #[schemars(length(min = 1), transform = CheckedBy(is_absolute))]
    paths: Vec<String>,
}

fn is_absolute(path: &str) -> Result<(), String> {
    rule(path.starts_with('/'), "must start with `/`")
}

impl HelmValues {
    pub fn check(&self, findings: &mut Findings) {
        if let Some(git) = self.file.as_ref().and_then(|file| file.git_repository.as_ref()) {
            git.branch.check("valuesOverride.file.gitRepository", findings);
        }
    }

    /// A `file` with nothing in it is the same as none.
    pub fn as_asked(&mut self, asked: &Self) {
        if self.file.is_none() && asked.file.is_some() {
            self.file = Some(HelmValueFiles::default());
        }
    }
}

pub fn from_answer(answer: &mut Json) {
    for path in SETS {
        into_map(answer, path, path, |pair| (text(&pair[0]), pair[1].clone()));
    }
    into_map(answer, FILES, FILES_INPUT, |file| {
        (text(&file["name"]), json!({ "content": file["content"] }))
    });
    // The repository is copied and not moved, because `git::add_provider` reads it from its usual
    // place.
    let repository = at(answer, GIT).clone();
    put(answer, GIT_INPUT, repository);
    rename(answer, GIT_PATHS, GIT_PATHS_INPUT);
    // `file` is there, with nothing in it, when a release has no files.
    if entries(at(answer, FILES_INPUT)).count() == 0 && at(answer, GIT_INPUT).is_null() {
        remove(answer, &["values_override.file"]);
    }
}

pub fn to_request(body: &mut Json, live: &Json) {
    for path in SETS {
        into_list(body, live, path, path, |key, value| json!([key, value]));
    }
    into_list(
        body,
        live,
        FILES_INPUT,
        FILES,
        |name, file| json!({ "name": name, "content": file["content"] }),
    );
    remove(body, &["values_override.file.git"]);
    rename(body, GIT_PATHS_INPUT, GIT_PATHS);
    rename(body, GIT_INPUT, GIT);
    git::to_request(body, GIT);
    remove(body, &["listed", "order"]);
}

/// The list is kept too, under `listed`, and its keys under `order`, because the last value wins.
fn into_map(answer: &mut Json, list: &str, map: &str, entry: fn(&Json) -> (&str, Json)) {
    let listed = take(answer, list);
    put(answer, map, items(&listed).iter().map(entry).collect());
    put(answer, &format!("order.{list}"), items(&listed).iter().map(|it| entry(it).0).collect());
    put(answer, &format!("listed.{list}"), listed);
}

/// Sorted by key, unless Qovery has another order. That one is kept, with new keys last.
fn into_list(body: &mut Json, live: &Json, map: &str, list: &str, item: fn(&str, &Json) -> Json) {
    let wanted = take(body, map);
    let mut order: Vec<_> = items(at(live, &format!("order.{list}"))).iter().map(text).collect();
    if order.is_sorted() {
        order.clear();
    }
    let places: HashMap<_, _> = order.into_iter().zip(0..).collect();
    let mut sorted: Vec<_> = entries(&wanted).collect();
    sorted.sort_by_key(|&(key, _)| (places.get(key.as_str()).copied().unwrap_or(usize::MAX), key));
    let listed = match wanted == *at(live, map) {
        _ if sorted.is_empty() => return,
        true => at(live, &format!("listed.{list}")).clone(),
        false => sorted.into_iter().map(|(key, value)| item(key, value)).collect(),
    };
    put(body, list, listed);
}
