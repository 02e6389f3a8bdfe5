//! The command `doctor`: a first contact with an account, which cannot change it.

mod rehearsal;
mod report;
mod resets;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::future::join_all;
use futures::{StreamExt, stream};
use tokio_util::sync::CancellationToken;

use self::rehearsal::Rehearsal;
pub use self::report::Report;
use self::report::Section;
use self::resets::Comparison;
use super::discover::{Listing, Plan, Search};
use super::lifecycle::{ResourceType, Verb};
use super::oddities::noticing;
use super::package::PlatformType;
use super::{Call, Context, Existing, Provider, Readiness, Service, Value};
use crate::net::read_only::{self, Transcript, transcribe};
use crate::operation::{During, Error, Result};

const CALLS_AT_ONCE: usize = 4;

/// Reads at most `sample` objects of each type. `tell` gets what must stay out of the report.
pub async fn doctor(
    provider: &Provider,
    mut config: Value,
    search: &Search,
    sample: usize,
    tell: fn(&str),
) -> Result<Report> {
    read_only::enter();
    let plan = Plan::new(provider.package(), search, tell)?;
    let platform = provider.package().platform_of(&search.module).ok_or_else(Error::bug)?;
    // A filter such as `context` also chooses who signs in.
    for (key, text) in
        search.filters.iter().filter(|(key, _)| (platform.settings)().field(key).is_some())
    {
        config.set(&format!("{}.{key}", platform.key), Some(Value::Text(text.clone())));
    }
    provider.configure(config, None);
    let doctor = Doctor { provider, platform, sample };

    let mut report = Report { module: search.module.clone(), types: BTreeMap::new() };
    let mut listings = plan.roots();
    let Some(first) = listings.first().map(|listing| listing.token.as_str()) else {
        return Err(Error::new(
            "none of the chosen types can be listed, so there is nothing to read",
        ));
    };
    let identity =
        provider.identity(&doctor.begin(first)?.1, &search.module).await.during("signing in")?;
    tell(&format!("Signed in as {}, with {}.\n", identity.principal, identity.source));

    for token in plan.wanted() {
        report.types.entry(doctor.begin(token)?.0.description.name).or_default();
    }
    while !listings.is_empty() {
        let mut by_type = BTreeMap::<_, Vec<_>>::new();
        for listing in std::mem::take(&mut listings) {
            by_type.entry(listing.token.clone()).or_default().push(listing);
        }
        let visits = stream::iter(&by_type).map(|(token, each)| doctor.visit(token, each));
        let visits: Vec<_> = visits.buffered(CALLS_AT_ONCE).collect().await;
        for (token, visit) in by_type.keys().zip(visits) {
            let (section, ids) = visit?;
            report.types.insert(doctor.begin(token)?.0.description.name, section);
            listings.extend(ids.iter().flat_map(|id| plan.below(token, id, &[])));
        }
    }
    Ok(report)
}

struct Doctor<'a> {
    provider: &'a Provider,
    platform: &'a PlatformType,
    sample: usize,
}

impl Doctor<'_> {
    /// A call whose progress messages are dropped, because they name objects.
    fn call(token: &str) -> Call {
        Call {
            token: token.to_owned(),
            urn: String::new(),
            name: String::new(),
            timeout: None,
            cancel: CancellationToken::new(),
            reporter: Arc::new(|_, _| ()),
        }
    }

    fn begin(&self, token: &str) -> Result<(&ResourceType, Context)> {
        self.provider.begin(&Self::call(token), Verb::Read, &Value::empty_object())
    }

    /// Checks one type, and gives the IDs of the objects that were read.
    async fn visit(&self, token: &str, listings: &[Listing]) -> Result<(Section, Vec<String>)> {
        let mut section = Section::default();
        let mut listed = Vec::new();
        for (listing, outcome) in
            listings.iter().zip(join_all(listings.iter().map(|it| self.list(it))).await)
        {
            match outcome {
                Ok(ids) => {
                    *section.listed.get_or_insert_default() += ids.len();
                    listed
                        .extend(ids.into_iter().enumerate().map(|(rank, id)| (rank, id, listing)));
                }
                Err(error) => section.add_failure("listing", &error),
            }
        }
        // The sample takes one object from each parent before it takes a second from any.
        listed.sort_by_key(|(rank, ..)| *rank);
        let mut ids = Vec::new();
        for (_, id, listing) in listed.into_iter().take(self.sample) {
            let given =
                Existing { id, inputs: listing.query.clone(), outputs: listing.query.clone() };
            ids.extend(self.examine(token, given, &mut section).await?);
        }
        section.read = ids.len();
        Ok((section, ids))
    }

    async fn list(&self, listing: &Listing) -> Result<Vec<String>> {
        if let Some(id) = &listing.only {
            return Ok(vec![id.clone()]);
        }
        let listed = self.provider.list(Self::call(&listing.token), listing.query.clone()).await?;
        Ok(listed.into_iter().map(|each| each.id).collect())
    }

    /// Reads an object as an import does, and tries its update. Gives its ID if it could be read.
    async fn examine(
        &self,
        token: &str,
        given: Existing,
        section: &mut Section,
    ) -> Result<Option<String>> {
        let (resource, cx) = self.begin(token)?;
        let read = noticing(self.platform.reshaped, resource.handler.read(&cx, &given, true));
        let ((found, oddities), transcript) = transcribe(Transcript::default(), read).await;
        section.problems.extend(each_as("not understood", oddities));
        let mut found = match found {
            Ok(Some(found)) => found,
            Ok(None) => {
                section.problems.insert("failed: reading finds no such object".into());
                return Ok(None);
            }
            Err(error) => {
                section.add_failure("reading", &error);
                return Ok(None);
            }
        };
        resource.mask_secrets(&found.inputs);
        resource.mask_secrets(&found.outputs);
        let id = found.id.clone().unwrap_or(given.id);
        if found.readiness != Readiness::Ready {
            section.notes.insert("the update of an object that is busy or has failed".into());
            return Ok(Some(id));
        }

        // The query can say where the object is, as `context` does, and no read returns that.
        for field in resource.inputs().fields().iter().filter(|it| it.shape.is_unreadable()) {
            if let Some(value) = given.inputs.get(&field.name) {
                found.inputs.set(&field.name, Some(value.clone()));
            }
        }
        let rehearsal =
            Rehearsal { resource, cx: &cx, id: &id, found: &found, transcript: &transcript };
        let mut comparison = Comparison::new(resource.state(), self.platform.server_owned);
        for rehearsed in rehearsal.run().await {
            comparison.add(&rehearsed, &found.raw);
        }
        section.problems.extend(each_as("an update would reset", comparison.losses));
        Ok(Some(id))
    }
}

fn each_as(kind: &str, sentences: BTreeSet<String>) -> impl Iterator<Item = String> {
    sentences.into_iter().map(move |sentence| format!("{kind}: {sentence}"))
}
