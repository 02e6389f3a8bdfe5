//! Turns the difference between two sets of variables into requests.

use std::collections::{HashMap, HashSet};

use futures::future::{BoxFuture, join_all};
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::{ALIAS, Entry, MARK, OVERRIDE, Owner, entries, has_target, is_secret};
use crate::json::{items, text};
use crate::net::write_once;
use crate::operation::{During, Error, Operation, Result, absent_if};
use crate::qovery::client::may_be_missing;
use crate::resource::needed;

/// With fewer, the bulk import saves too little to be worth its vaguer errors.
const FEWEST_TO_IMPORT: usize = 3;
const WRITES_AT_ONCE: usize = 8;
/// A setting of files that only the console offers.
const INTERPOLATION: &str = "enable_interpolation_in_file";

/// The writes that are due. It is made before anything is sent, so a refusal changes nothing.
#[derive(Default)]
pub struct Plan {
    deletes: Vec<Entry>,
    edits: Vec<Entry>,
    creates: Vec<Entry>,
    /// The aliases that need no write, as long as their targets stay.
    kept_aliases: Vec<Entry>,
    interpolation_by_id: HashMap<String, Json>,
}

impl Plan {
    /// `wanted` and `live` are a resource's inputs, in which an item that exists has its ID.
    /// `visible` is what [`Owner::visible`] gave for `live`.
    pub fn new<T: Serialize>(wanted: &T, live: Option<&T>, visible: &[Json]) -> Result<Self> {
        let live = live.into_iter().flat_map(entries);
        let mut live: HashMap<_, _> = live.map(|(_, old)| (old.item.id.clone(), old)).collect();
        let mut plan = Self::default();
        let mut kept_aliases = Vec::new();
        for (_, new) in entries(wanted) {
            match live.remove(&new.item.id) {
                None => plan.creates.push(new),
                Some(old) if old == new && new.is(ALIAS) => kept_aliases.push(new),
                Some(old) if old == new => {}
                // Neither an alias's target nor a file's path can be edited.
                Some(old) if new.is(ALIAS) || old.item.mount_path != new.item.mount_path => {
                    plan.deletes.push(old);
                    plan.creates.push(new);
                }
                Some(_) => plan.edits.push(new),
            }
        }
        plan.deletes.extend(live.into_values());
        plan.restore_aliases(kept_aliases, visible)?;

        for entry in plan.edits.iter().chain(&plan.creates) {
            let path = format!("{}[key={}].value", entry.list.input, entry.item.key);
            needed(&entry.item.value, &path)?;
        }
        let settings = visible.iter().filter(|variable| variable[INTERPOLATION].is_boolean());
        plan.interpolation_by_id = settings
            .map(|variable| (text(&variable["id"]).to_owned(), variable[INTERPOLATION].clone()))
            .collect();
        Ok(plan)
    }

    /// Qovery deletes a variable's aliases with it. Those that are to stay must be made again.
    fn restore_aliases(&mut self, aliases: Vec<Entry>, visible: &[Json]) -> Result<()> {
        let deleted: HashSet<_> = self.deletes.iter().map(Entry::id).collect();
        let is_deleted = |variable: &Json| deleted.contains(text(&variable["id"]));
        let orphaned = visible.iter().filter(|alias| is_deleted(&alias["aliased_variable"]));
        let orphaned: HashSet<_> = orphaned.map(|alias| text(&alias["id"])).collect();
        let staying = visible.iter().filter(|each| can_be_target(each) && !is_deleted(each));
        let coming = self.creates.iter().map(|entry| entry.item.key.as_str());
        let targets: HashSet<_> = staying.map(|each| text(&each["key"])).chain(coming).collect();

        let (orphans, kept): (Vec<_>, _) =
            aliases.into_iter().partition(|it| orphaned.contains(it.id()));
        if let Some(lost) = orphans.iter().find(|alias| !targets.contains(alias.target_key())) {
            let (alias, target) = (&lost.item.key, lost.target_key());
            return Err(Error::new(format!(
                "deleting `{target}` would delete its alias `{alias}`"
            ))
            .with_hint("Remove the alias too, or keep the variable."));
        }
        self.creates.extend(orphans);
        self.kept_aliases = kept;
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.deletes.is_empty() && self.edits.is_empty() && self.creates.is_empty()
    }

    /// Deletes come first, so that a key can move from one list to another.
    pub async fn apply(&self, op: &Operation, owner: &Owner) -> Result<()> {
        let (mut dependents, values): (Vec<_>, Vec<_>) =
            self.creates.iter().partition(|entry| has_target(entry.list.variable_type));
        let deletes: Vec<_> = self.deletes.iter().collect();
        let edits: Vec<_> = self.edits.iter().collect();
        in_batches(&deletes, "deleting", |entry| Box::pin(delete(op, owner, entry))).await?;
        in_batches(&edits, "changing", |entry| Box::pin(self.edit(op, owner, entry))).await?;
        let values = import(op, owner, values).await?;
        in_batches(&values, "creating", |entry| Box::pin(self.create(op, owner, entry, None)))
            .await?;
        // Saving a service can remove a built-in of its own, such as its external host.
        let own_prefix = owner.built_in_prefix();
        let at_risk =
            self.kept_aliases.iter().filter(|it| it.target_key().starts_with(&own_prefix));
        let at_risk: Vec<_> = at_risk.collect();
        if dependents.is_empty() && at_risk.is_empty() {
            return Ok(());
        }

        // Variables are listed again, because a target may have just been made or be a built-in of
        // a new port.
        let visible = owner.visible(op).await?;
        let is_gone = |alias: &&Entry| !visible.iter().any(|each| each["id"] == alias.id());
        dependents.extend(at_risk.into_iter().filter(is_gone));
        let mut targets: Vec<_> = visible.iter().filter(|each| can_be_target(each)).collect();
        // If two variables share a key, the one with the narrower scope sorts last and wins.
        targets.sort_by_key(|each| (each["scope"] == owner.scope, each["scope"] == "ENVIRONMENT"));
        let targets: HashMap<_, _> = targets.into_iter().map(|v| (text(&v["key"]), v)).collect();
        in_batches(&dependents, "creating", |entry| {
            let target = entry.target_among(&targets);
            Box::pin(async move { self.create(op, owner, entry, Some(&target?)).await })
        })
        .await
    }

    async fn edit(&self, op: &Operation, owner: &Owner, entry: &Entry) -> Result<()> {
        let item = &entry.item;
        let mut body = json!({ "key": item.key, "value": item.value });
        self.add_settings(entry, &mut body);
        owner.qovery.put(&["variable", entry.id()]).json(&body).send(op).await.map(drop)
    }

    async fn create(
        &self,
        op: &Operation,
        owner: &Owner,
        entry: &Entry,
        target_id: Option<&str>,
    ) -> Result<()> {
        let (Entry { list, item }, Owner { scope, id, .. }) = (entry, owner);
        let (path, mut body) = match target_id {
            Some(target) if entry.is(ALIAS) => (
                vec!["variable", target, "alias"],
                json!({ "key": item.key, "alias_scope": scope, "alias_parent_id": id }),
            ),
            Some(target) => (
                vec!["variable", target, "override"],
                json!({ "value": item.value, "override_scope": scope, "override_parent_id": id }),
            ),
            None => (
                vec!["variable"],
                json!({
                    "key": item.key,
                    "value": item.value,
                    "mount_path": item.mount_path,
                    "is_secret": list.is_secret,
                    "variable_scope": scope,
                    "variable_parent_id": id,
                }),
            ),
        };
        self.add_settings(entry, &mut body);
        let send = || async { owner.qovery.post(&path).json(&body).send(op).await.map(drop) };
        let find = |op: Operation| async move {
            let is_it = |v: &Json| v["key"] == item.key && owner.owns(v) && list.holds(v);
            Ok(owner.visible(&op).await?.iter().any(is_it).then_some(()))
        };
        write_once(op, send, find).await
    }

    fn add_settings(&self, entry: &Entry, body: &mut Json) {
        body["description"] = entry.item.description.clone().into();
        if let Some(access) = &entry.item.secret_manager_access_id {
            body["secret_manager_access_id"] = access.as_str().into();
        }
        if let Some(interpolation) = self.interpolation_by_id.get(entry.id()) {
            body[INTERPOLATION] = interpolation.clone();
        }
    }
}

/// Creates a service's simple variables with one request, and returns the `entries` that are left.
/// Any that Qovery did not import is among them, so that a request of its own can tell why.
async fn import<'a>(
    op: &Operation,
    owner: &Owner,
    entries: Vec<&'a Entry>,
) -> Result<Vec<&'a Entry>> {
    let is_simple = |entry: &&Entry| {
        entry.is("VALUE") && entry.item.description.as_deref().is_none_or(str::is_empty)
    };
    let simple: Vec<_> = entries.iter().copied().filter(is_simple).collect();
    if simple.len() < FEWEST_TO_IMPORT || ["PROJECT", "ENVIRONMENT"].contains(&owner.scope) {
        return Ok(entries);
    }
    let variables = simple.iter().map(|Entry { list, item }| {
        json!({ "name": item.key, "value": item.value, "scope": owner.scope, "is_secret": list.is_secret })
    });
    // This import overwrites nothing, so it can be sent twice.
    let body = json!({ "overwrite": false, "vars": variables.collect::<Json>() });
    let request = owner.qovery.post(&["variable", "import"]).query("service_id", &owner.id);
    let request = request.query("service_type", owner.scope).json(&body).repeatable(true);
    let answer = absent_if(request.send(op).await, |it| matches!(it.status(), Some(400 | 409)));
    let answer = answer.during("importing the variables")?.map(|it| it.json).unwrap_or_default();
    let imported = items(&answer["successful_imported_variables"]).iter();
    let mut made: HashSet<_> = imported.map(|it| text(&it["name"]).to_owned()).collect();
    if simple.iter().any(|entry| !made.contains(&entry.item.key)) {
        // An earlier try, whose answer was lost, may have made these variables.
        let visible = owner.visible(op).await?;
        let own = visible.iter().filter(|it| owner.owns(it));
        made = own.map(|it| text(&it["key"]).to_owned()).collect();
    }
    Ok(entries.into_iter().filter(|it| !is_simple(it) || !made.contains(&it.item.key)).collect())
}

async fn delete(op: &Operation, owner: &Owner, entry: &Entry) -> Result<()> {
    match owner.qovery.delete(&["variable", entry.id()]).send(op).await {
        Ok(_) => Ok(()),
        // An alias or override may have been deleted together with its target.
        Err(error) if may_be_missing(&error) => {
            let is_there = owner.visible(op).await?.iter().any(|each| each["id"] == entry.id());
            if is_there { Err(error) } else { Ok(()) }
        }
        Err(error) => Err(error),
    }
}

/// Each batch runs to its end, so that no write is in flight when an error is reported.
async fn in_batches<'a>(
    entries: &[&'a Entry],
    step: &str,
    write: impl Fn(&'a Entry) -> BoxFuture<'a, Result<()>>,
) -> Result<()> {
    for batch in entries.chunks(WRITES_AT_ONCE) {
        let writes: Vec<_> = batch.iter().copied().map(&write).collect();
        for (entry, outcome) in batch.iter().zip(join_all(writes).await) {
            outcome
                .during(format_args!("{step} `{}` of `{}`", entry.item.key, entry.list.input))?;
        }
    }
    Ok(())
}

fn can_be_target(variable: &Json) -> bool {
    !has_target(text(&variable["variable_type"]))
}

impl Entry {
    fn is(&self, variable_type: &str) -> bool {
        self.list.variable_type == variable_type
    }

    fn id(&self) -> &str {
        self.item.id.as_deref().unwrap_or_default()
    }

    fn target_key(&self) -> &str {
        if self.is(OVERRIDE) { &self.item.key } else { self.item.value.as_deref().unwrap_or("") }
    }

    /// The ID of the variable that this alias or override stands on.
    fn target_among(&self, targets: &HashMap<&str, &Json>) -> Result<String> {
        let key = self.target_key();
        let Some(target) = targets.get(key) else {
            return Err(Error::new(format!("there is no variable `{key}` to refer to")).with_hint(
                "Check the spelling. An alias cannot refer to another alias, and only a service \
                 with a public port has an external host. If another resource brings the variable, \
                 name that one in the option `dependsOn`.",
            ));
        };
        // Secrecy follows the target: a secret override of a plain variable would be readable.
        if is_secret(target) != self.list.is_secret {
            let (what, prefix) = match is_secret(target) {
                true => ("a secret", "secret"),
                false => ("not a secret", "environmentVariable"),
            };
            let suffix = if self.is(ALIAS) { "Aliases" } else { "Overrides" };
            let is_standalone = self.item.description.as_ref().is_some_and(|it| it.ends_with(MARK));
            return Err(Error::new(format!("`{key}` is {what}")).with_hint(match is_standalone {
                true => "Override a secret with `secretValue`, and any other with `value`.".into(),
                false => format!("Move the item to `{prefix}{suffix}`."),
            }));
        }
        Ok(text(&target["id"]).to_owned())
    }
}
