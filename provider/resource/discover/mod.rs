//! Finds everything in an account, from parents down to children, for an import file or a program.

mod names;
mod plan;
pub mod program;

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::{StreamExt, stream};
use serde_json::{Value as Json, json};
use tokio_util::sync::CancellationToken;

pub use self::plan::Search;
pub(super) use self::plan::{Listing, Plan};
use super::path::Path;
use super::shape::{Shape, ValueType, has};
use super::{Call, Existing, Failure, Listed, Provider, Service, Value};
use crate::operation::{Error, Result};

const CALLS_AT_ONCE: usize = 8;

pub struct Discovery {
    pub objects: Vec<Discovered>,
    /// What could not be listed or read. `objects` lacks it, and whatever is below it.
    pub errors: Vec<Error>,
}

pub struct Discovered {
    pub token: String,
    /// Readable, and unique in the discovery.
    pub logical_name: String,
    pub import_id: String,
    /// The paths of inputs that the API never returns.
    pub write_only: Vec<String>,
    /// Its name at the vendor, and then those of its parents.
    lineage: Vec<String>,
    /// As an import would save it.
    state: Existing,
    /// The ID of the object that it was listed under.
    parent_id: Option<String>,
    earlier: Earlier,
    /// Whether its ID is another object's ID, given as an input.
    borrows_id: bool,
}

/// What another tool has saved of an object.
#[derive(Default)]
pub struct Earlier {
    /// Its properties, in snake case.
    pub attributes: Json,
    /// The names of the attributes that hold a secret.
    pub sensitive: Vec<String>,
    /// The logical names of the objects that it depended on.
    pub dependencies: Vec<String>,
}

/// An object that another tool knows of.
pub struct Known {
    pub token: String,
    pub import_id: String,
    pub logical_name: String,
    pub earlier: Earlier,
}

impl Discovered {
    fn type_name(&self) -> &str {
        self.token.rsplit(':').next().unwrap_or_default()
    }
}

impl Discovery {
    pub fn import_file(&self) -> Json {
        let entry = |each: &Discovered| json!({ "type": each.token, "name": each.logical_name, "id": each.import_id });
        json!({ "resources": self.objects.iter().map(entry).collect::<Json>() })
    }

    /// The types whose objects go by the IDs of others that were found. Pulumi's generated code
    /// refers to a resource only if no other in the same import has its ID.
    pub fn types_sharing_ids(&self) -> BTreeSet<&str> {
        let (borrowers, owners): (Vec<_>, Vec<_>) =
            self.objects.iter().partition(|each| each.borrows_id);
        let owned: BTreeSet<_> = owners.iter().map(|each| &each.state.id).collect();
        let sharing = borrowers.into_iter().filter(|each| owned.contains(&each.state.id));
        sharing.map(Discovered::type_name).collect()
    }
}

/// Only reads. Settings come from the environment and the vendors' files.
pub async fn discover(provider: &Provider, search: &Search, tell: fn(&str)) -> Result<Discovery> {
    let plan = Plan::new(provider.package(), search, tell)?;
    provider.configure(Value::empty_object(), None);
    let walk = Walk { provider, tell };
    let mut discovery = Discovery { objects: Vec::new(), errors: Vec::new() };
    let mut listings = plan.roots();
    while !listings.is_empty() {
        let mut level = Vec::new();
        let mut results = stream::iter(listings).map(|each| walk.run(each)).buffered(CALLS_AT_ONCE);
        while let Some(found) = results.next().await {
            for each in found {
                match each {
                    Ok(object) => level.push(object),
                    Err(error) => discovery.errors.push(error),
                }
            }
        }
        listings =
            level.iter().flat_map(|it| plan.below(&it.token, &it.state.id, &it.lineage)).collect();
        discovery.objects.extend(level.into_iter().filter(|each| plan.wants(&each.token)));
    }
    names::assign(&mut discovery.objects);
    Ok(discovery)
}

/// Reads each of `known`. Also gives the logical names of those that no longer exist.
pub async fn read_known(
    provider: &Provider,
    known: Vec<Known>,
    tell: fn(&str),
) -> (Discovery, Vec<String>) {
    provider.configure(Value::empty_object(), None);
    let walk = &Walk { provider, tell };
    let reads =
        stream::iter(known).map(|Known { token, import_id, logical_name, earlier }| async move {
            let listing =
                Listing { token, query: Value::empty_object(), only: None, lineage: Vec::new() };
            let found =
                walk.read(&listing, Listed { id: import_id, name: logical_name.clone() }).await;
            (found, logical_name, earlier)
        });
    let (mut discovery, mut gone) =
        (Discovery { objects: Vec::new(), errors: Vec::new() }, Vec::new());
    let mut seen = BTreeSet::new();
    for (found, logical_name, earlier) in reads.buffered(CALLS_AT_ONCE).collect::<Vec<_>>().await {
        match found {
            Ok(Some(object)) if seen.insert((object.token.clone(), object.state.id.clone())) => {
                discovery.objects.push(Discovered { logical_name, earlier, ..object });
            }
            Ok(Some(_)) => {
                tell(&format!("leaving out {logical_name}: another name has the same object"))
            }
            Ok(None) => gone.push(logical_name),
            Err(error) => discovery.errors.push(error.during(logical_name)),
        }
    }
    (discovery, gone)
}

struct Walk<'a> {
    provider: &'a Provider,
    tell: fn(&str),
}

impl Walk<'_> {
    async fn run(&self, listing: Listing) -> Vec<Result<Discovered>> {
        let listed = match listing.only.clone() {
            Some(id) => Ok(vec![Listed { id, name: String::new() }]),
            None => self.provider.list(self.call(&listing.token), listing.query.clone()).await,
        };
        let listed = match listed {
            Ok(listed) => listed,
            Err(error) => return vec![Err(error)],
        };
        let reads = stream::iter(listed).map(|each| self.read(&listing, each));
        let found: Vec<_> = reads.buffered(CALLS_AT_ONCE).collect().await;
        found.into_iter().filter_map(Result::transpose).collect()
    }

    /// Reads it as an import does, so that the file holds nothing that cannot be read.
    async fn read(&self, listing: &Listing, listed: Listed) -> Result<Option<Discovered>> {
        // The query is passed to Read, as in a look-up, because it may say where the object is.
        let [inputs, outputs] = [listing.query.clone(), listing.query.clone()];
        let existing = Existing { id: listed.id.clone(), inputs, outputs };
        let state = match self.provider.read(self.call(&listing.token), existing).await {
            Ok(Some(state)) => state,
            Err(Failure::Partial { state, .. }) => *state,
            Err(Failure::Plain(error)) => return Err(error),
            Ok(None) if listing.only.is_none() => return Ok(None),
            Ok(None) => return Err(Error::new(format!("no {} is `{}`", listing.token, listed.id))),
        };
        let name = match state.inputs.get("name").and_then(Value::text) {
            Some(name) if listed.name.is_empty() => name.to_owned(),
            _ => listed.name,
        };
        (self.tell)(&format!("found {} {name:?}", listing.token));
        let resource = self.provider.package().find_resource(&listing.token)?;
        let (shape, mut filters) = (resource.inputs(), resource.query().fields().iter());
        let parent = filters.find(|field| has!(field.shape, Parent(_)));
        let parent_id = parent.and_then(|field| listing.query.get(&field.name)?.text());
        Ok(Some(Discovered {
            token: listing.token.clone(),
            logical_name: String::new(),
            import_id: listed.id,
            write_only: write_only(shape, &state.inputs, &Path::default()),
            lineage: [name].into_iter().chain(listing.lineage.iter().cloned()).collect(),
            borrows_id: state.inputs.entries().values().any(|it| it.text() == Some(&state.id)),
            parent_id: parent_id.map(str::to_owned),
            earlier: Earlier::default(),
            state,
        }))
    }

    fn call(&self, token: &str) -> Call {
        let tell = self.tell;
        Call {
            token: token.to_owned(),
            urn: String::new(),
            name: String::new(),
            timeout: None,
            cancel: CancellationToken::new(),
            reporter: Arc::new(move |_, message| tell(&message)),
        }
    }
}

fn write_only(shape: &Shape, value: &Value, path: &Path) -> Vec<String> {
    if let ValueType::List { item, .. } = &shape.kind {
        let items = value.items().iter().enumerate();
        return items.flat_map(|(at, each)| write_only(item, each, &path.index(at))).collect();
    }
    let fields = shape.fields().iter().flat_map(|field| match value.get(&field.name) {
        Some(child) => write_only(&field.shape, child, &path.key(&field.name)),
        None if has!(field.shape, WriteOnly) => vec![path.key(&field.name).to_string()],
        None => Vec::new(),
    });
    fields.collect()
}
