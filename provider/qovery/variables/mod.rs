//! The variables and secrets of a project, an environment or a service.
//!
//! Qovery keeps them in one table, which the inputs split into [`LISTS`]. Every step here walks
//! that table, so it serves each owner with whichever lists it declares.

mod lists;
mod plan;
mod scope;
mod standalone;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub use self::lists::{ExternalSecrets, Overrides, OwnerOutputs, Variables};
pub use self::plan::Plan;
pub use self::standalone::EnvironmentVariable;
use super::client::{Collection, Qovery, into_results};
use super::revision;
use crate::json::{items, put, text};
use crate::operation::{During, Operation, Result};
use crate::resource::{Case, Context, Findings, Live, Readiness, Resource};

/// An input, and the variables that belong in it.
#[derive(Debug, PartialEq)]
struct List {
    input: &'static str,
    variable_type: &'static str,
    is_secret: bool,
}

/// Ends the description of a variable that is a resource of its own.
const MARK: &str = "[Pulumi EnvironmentVariable]";
const ALIAS: &str = "ALIAS";
const OVERRIDE: &str = "OVERRIDE";

static LISTS: [List; 10] = [
    List::of("environmentVariables", "VALUE", false),
    List::of("secrets", "VALUE", true),
    List::of("environmentVariableFiles", "FILE", false),
    List::of("secretFiles", "FILE", true),
    List::of("externalSecrets", "EXTERNAL_SECRET", false),
    List::of("externalSecretFiles", "FILE_EXTERNAL_SECRET", false),
    List::of("environmentVariableAliases", ALIAS, false),
    List::of("secretAliases", ALIAS, true),
    List::of("environmentVariableOverrides", OVERRIDE, false),
    List::of("secretOverrides", OVERRIDE, true),
];

impl List {
    const fn of(input: &'static str, variable_type: &'static str, is_secret: bool) -> Self {
        Self { input, variable_type, is_secret }
    }

    fn holds(&self, variable: &Json) -> bool {
        variable["variable_type"] == self.variable_type && is_secret(variable) == self.is_secret
    }
}

fn is_secret(variable: &Json) -> bool {
    variable["is_secret"] == true
}

/// Whether variables of this type refer to another variable, as aliases and overrides do.
fn has_target(variable_type: &str) -> bool {
    matches!(variable_type, ALIAS | OVERRIDE)
}

/// An item of any list.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Item {
    id: Option<String>,
    key: String,
    #[serde(alias = "reference")]
    value: Option<String>,
    description: Option<String>,
    mount_path: Option<String>,
    secret_manager_access_id: Option<String>,
}

#[derive(Clone, PartialEq)]
struct Entry {
    list: &'static List,
    item: Item,
}

/// The items of all the lists in a resource's inputs, each with its position in its list.
fn entries(inputs: &impl Serialize) -> Vec<(usize, Entry)> {
    let inputs = serde_json::to_value(inputs).unwrap_or_default();
    let lists = LISTS.iter().flat_map(|list| {
        let entry = move |item| Entry { list, item: Item::deserialize(item).unwrap_or_default() };
        items(&inputs[list.input]).iter().map(entry).enumerate()
    });
    lists.collect()
}

/// Whether two programs ask for the same variables, in any order.
pub fn are_same<T: Serialize>(a: &T, b: &T) -> bool {
    let [a, b]: [HashSet<_>; 2] = [a, b].map(|inputs| {
        entries(inputs).into_iter().map(|(_, it)| (it.list.input, it.item)).collect()
    });
    a == b
}

/// Checks the keys in a resource's inputs. One that Qovery has taken before is not judged again.
pub fn check<T: Serialize>(inputs: &T, old: Option<&T>, findings: &mut Findings) {
    let known: HashSet<_> =
        old.into_iter().flat_map(entries).map(|(_, old)| old.item.key).collect();
    let entries = entries(inputs);
    let mut lists_by_key = HashMap::new();
    for (at, Entry { list, item }) in entries.iter().filter(|(_, entry)| !entry.item.key.is_empty())
    {
        let path = format!("{}[{at}].key", list.input);
        let first = *lists_by_key.entry(&item.key).or_insert(list.input);
        if first != list.input {
            findings.fail(&path, format!("is in `{first}` too, and a key can be in one list only"));
        }
        if let Some(rule) = broken_rule(&item.key).filter(|_| !known.contains(&item.key)) {
            findings.fail(&path, rule);
        }
    }
}

/// For a project or an environment, whose variables can be the targets of other resources.
pub fn warn_of_lost_dependents<T: Serialize>(inputs: &T, old: &T, findings: &mut Findings) {
    let keys = |inputs| entries(inputs).into_iter().map(|(_, it)| (it.list.input, it.item.key));
    let kept: HashSet<_> = keys(inputs).collect();
    let dropped: Vec<_> = keys(old).filter(|key| !kept.contains(key)).collect();
    for list in LISTS.iter().filter(|list| list.variable_type == "VALUE") {
        let dropped = dropped.iter().filter(|(input, _)| *input == list.input);
        let names: Vec<_> = dropped.map(|(_, key)| format!("`{key}`")).collect();
        if !names.is_empty() {
            let reason = format!(
                "drops {}. Qovery deletes a variable's aliases and overrides with it, in every \
                 scope. `pulumi up --refresh` afterwards restores those that a program declares",
                names.join(", ")
            );
            findings.warn(list.input, reason);
        }
    }
}

fn broken_rule(key: &str) -> Option<&'static str> {
    if key.starts_with("QOVERY_") {
        return Some("must not start with `QOVERY_`, which is kept for built-in variables");
    }
    if key.starts_with("__") {
        return Some("must not start with two underscores");
    }
    let is_identifier = !key.starts_with(|first: char| first.is_ascii_digit())
        && key.chars().all(|each| each.is_ascii_alphanumeric() || each == '_');
    (!is_identifier).then_some("must hold only letters, digits and `_`, with no digit first")
}

/// A project, an environment or a service.
pub struct Owner {
    qovery: Arc<Qovery>,
    scope: &'static str,
    id: String,
    /// Whether it owns the variables that have the [`MARK`], or all the others.
    takes_marked: bool,
}

impl Owner {
    /// `scope` is Qovery's name for its kind, such as `CONTAINER`.
    pub fn new(cx: &Context, scope: &'static str, id: &str) -> Result<Self> {
        Ok(Self { qovery: cx.platform()?, scope, id: id.to_owned(), takes_marked: false })
    }

    fn of_standalone_variables(self) -> Self {
        Self { takes_marked: true, ..self }
    }

    /// Reads an owner that has no other parts. Its `raw` is what [`Self::visible`] gave.
    pub async fn read<R: Resource>(
        &self,
        cx: &Context,
        siblings: &Collection,
    ) -> Result<Option<Live<R>>> {
        let (object, visible) = futures::join!(siblings.find(cx, &self.id), self.visible(cx));
        let Some(mut object) = object? else { return Ok(None) };
        let visible = visible?;
        self.attach(&visible, &mut object);
        let live =
            Live::new(Case::Snake.read(&object)?, Case::Snake.read(&object)?, Readiness::Ready);
        Ok(Some(
            live.with_id(&self.id).with_created_at(&object["created_at"]).with_raw(visible.into()),
        ))
    }

    /// Every variable that it sees: its own, inherited and built-in ones.
    pub async fn visible(&self, op: &Operation) -> Result<Vec<Json>> {
        let request = self.qovery.get(&["variable"]).query("parent_id", &self.id);
        let answer = request.query("scope", self.scope).fetch(op).await;
        answer.and_then(into_results).during("reading the variables")
    }

    /// Adds the lists, the hosts and [`OwnerOutputs`] to its JSON, where declared fields find them.
    pub fn attach(&self, visible: &[Json], object: &mut Json) {
        let own: Vec<_> = visible.iter().filter(|each| self.owns(each)).collect();
        for list in LISTS.iter().filter(|list| own.iter().any(|each| list.holds(each))) {
            let listed = own.iter().copied().filter(|each| list.holds(each));
            put(object, &list.input.to_snake_case(), listed.cloned().collect());
        }

        let is_shown = |each: &&Json| each["scope"] == "BUILT_IN" && !is_secret(each);
        let mut built_ins: Vec<_> = visible.iter().filter(is_shown).collect();
        built_ins.sort_by_cached_key(|each| text(&each["key"]));
        let prefix = self.built_in_prefix();
        for (field, side) in [("internal_host", "INTERNAL"), ("external_host", "EXTERNAL")] {
            let key = format!("{prefix}HOST_{side}");
            let host = built_ins.iter().find(|each| each["key"] == key);
            put(object, field, host.map(|host| host["value"].clone()).into());
        }
        put(object, "built_in_environment_variables", built_ins.into_iter().cloned().collect());
        let revision = revision::initial(object);
        put(object, "revision", revision.into());
    }

    /// What the keys of a service's own built-in variables start with.
    fn built_in_prefix(&self) -> String {
        format!("QOVERY_{}_Z{}_", self.scope, self.id.get(..8).unwrap_or_default().to_uppercase())
    }

    /// Whether the variable is this owner's. One from an outside manager such as Doppler is not.
    fn owns(&self, variable: &Json) -> bool {
        let manager = text(&variable["owned_by"]);
        variable["scope"] == self.scope
            && text(&variable["description"]).ends_with(MARK) == self.takes_marked
            && (manager.is_empty() || manager.eq_ignore_ascii_case("qovery"))
    }
}
