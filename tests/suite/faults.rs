//! The fault sweep: each request of each create, update and delete, against each way that a request
//! can go wrong. One clean retry must then converge, with no object lost or made twice.
//!
//! `FLOTILLA_FAULTS` is `all`, or how many trials to draw for each resource from `FLOTILLA_SEED`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;

use harness::values::merged;
use harness::{Exchange, Failure, midway};
use serde_json::{Value as Json, json};

use crate::cases::{Case, Census, Instance, Site, Verb, failure_of};

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

const SAMPLE: usize = 4;
/// Writes are few, and are where objects get lost, so a sample draws them this much more often.
const WRITE_WEIGHT: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
enum Fault {
    ErrorBefore,
    DroppedAfter,
    GatewayTimeoutAfter,
    Throttled,
    Truncated,
    Html,
    ExpiredToken,
    Cancel,
}

impl Fault {
    const ALL: [Self; 8] = [
        Self::ErrorBefore,
        Self::DroppedAfter,
        Self::GatewayTimeoutAfter,
        Self::Throttled,
        Self::Truncated,
        Self::Html,
        Self::ExpiredToken,
        Self::Cancel,
    ];

    fn effect(self) -> Json {
        match self {
            Self::ErrorBefore => json!({ "effect": "failBefore", "status": 500 }),
            Self::DroppedAfter => json!({ "effect": "dropAfter" }),
            Self::GatewayTimeoutAfter => json!({ "effect": "failAfter", "status": 504 }),
            Self::Throttled => json!({ "effect": "throttle", "retryAfter": 0 }),
            Self::Truncated => json!({ "effect": "truncate" }),
            Self::Html => json!({ "effect": "html" }),
            Self::ExpiredToken => json!({ "effect": "expireToken" }),
            // Holds the answer back, so that Cancel arrives while the request is in flight.
            Self::Cancel => json!({ "effect": "hangAfter" }),
        }
    }
}

#[derive(Clone, Copy, Debug, Hash)]
struct Trial {
    verb: Verb,
    /// Which request of the operation, from 1.
    nth: usize,
    fault: Fault,
}

/// What a clean run of one verb does.
struct Recording {
    verb: Verb,
    requests: Vec<Exchange>,
    census: Census,
}

#[derive(Default)]
struct Tally {
    absorbed: usize,
    retried: usize,
    /// The operation took fewer requests than when it was recorded.
    missed: usize,
    broken: Vec<String>,
}

fn run(path: &str) {
    let site = Site::new(Case::load(path));
    let recordings: Vec<_> = site.verbs().into_iter().map(|verb| record(&site, verb)).collect();
    let mut tally = Tally::default();
    for (trial, clean) in chosen(path, &recordings) {
        let mut struck = None;
        let failure = failure_of(|| match attempt(&site, trial, clean, &mut struck) {
            _ if struck.is_none() => tally.missed += 1,
            Ok(()) => tally.absorbed += 1,
            Err(_) => tally.retried += 1,
        });
        tally.broken.extend(failure.map(|failure| format!("{trial:?} at {struck:?}: {failure}")));
    }
    let requests: usize = recordings.iter().map(|clean| clean.requests.len()).sum();
    let Tally { absorbed, retried, missed, broken } = tally;
    if std::env::var_os("FLOTILLA_FAULTS").is_some() {
        let counts = format!(
            "{path}: {requests} requests; {absorbed} faults absorbed, {retried} mended by one retry, \
             {missed} not reached, {} broken\n",
            broken.len()
        );
        std::io::stderr().write_all(counts.as_bytes()).unwrap();
    }
    assert!(broken.is_empty(), "{path} breaks under\n{}", broken.join("\n"));
    assert!(recordings.is_empty() || absorbed + retried > 0, "no fault struck");
}

fn record(site: &Site, verb: Verb) -> Recording {
    let before = site.census();
    let mut it = site.ready_for(verb);
    site.reset();
    let mark = site.sandbox.mark();
    it.perform(verb).unwrap();
    let census = difference(&site.census(), &before);
    Recording { verb, requests: site.sandbox.requests_since(mark), census }
}

fn chosen<'a>(path: &str, recordings: &'a [Recording]) -> Vec<(Trial, &'a Recording)> {
    let trials = recordings.iter().flat_map(|clean| {
        let at = move |nth| Fault::ALL.map(|fault| (Trial { verb: clean.verb, nth, fault }, clean));
        (1..=clean.requests.len()).flat_map(at)
    });
    let mut trials: Vec<_> = trials.collect();
    let count = match std::env::var("FLOTILLA_FAULTS").as_deref() {
        Ok("all") => return trials,
        Ok(count) => count.parse().expect("FLOTILLA_FAULTS is `all` or a number"),
        Err(_) => SAMPLE,
    };
    let seed = std::env::var("FLOTILLA_SEED").unwrap_or_default();
    trials.sort_by_cached_key(|(trial, clean)| {
        let mut hasher = DefaultHasher::new();
        (&seed, path, trial).hash(&mut hasher);
        hasher.finish() / if clean.requests[trial.nth - 1].is_write() { WRITE_WEIGHT } else { 1 }
    });
    trials.truncate(count);
    trials
}

/// Gives the outcome of the faulted operation, and sets `struck` to the request that the fault hit.
fn attempt(
    site: &Site,
    trial: Trial,
    clean: &Recording,
    struck: &mut Option<String>,
) -> Result<(), Failure> {
    let before = site.census();
    let mut it = site.ready_for(trial.verb);
    // A new run, so that signing in is swept too.
    site.reset();
    let mark = site.sandbox.mark();
    let outcome = faulted(site, &mut it, trial);
    let mut requests = site.sandbox.requests_since(mark).into_iter();
    *struck = requests.find(|each| each.fault.is_some()).map(|each| each.line());

    site.reset();
    if let Err(failure) = &outcome {
        let retried = it.perform(trial.verb);
        retried.unwrap_or_else(|again| panic!("after {failure:?}, the retry gave {again:?}"));
    }
    assert_eq!(difference(&site.census(), &before), clean.census, "after {outcome:?}");
    match trial.verb {
        Verb::Create => it.resource.assert_settled(&it.inputs),
        Verb::Update => it.resource.assert_settled(&it.changed().unwrap()),
        Verb::Delete => {}
    }
    it.destroy().unwrap();
    assert!(site.case.is_exempt(37) || site.census() == before, "a destroy left something");
    outcome
}

fn faulted(site: &Site, it: &mut Instance, trial: Trial) -> Result<(), Failure> {
    let last = site.sandbox.mark() + trial.nth;
    site.sandbox.fault(merged(&trial.fault.effect(), &json!({ "nth": trial.nth })));
    if trial.fault != Fault::Cancel {
        return it.perform(trial.verb);
    }
    let interrupt = || {
        site.plugin.cancel();
        site.sandbox.clear_faults();
    };
    midway(|| it.perform(trial.verb), || site.sandbox.mark() >= last, interrupt).0
}

/// Counted from each trial's own start, so that what one trial leaks does not fail the next.
fn difference(after: &Census, before: &Census) -> Census {
    let count = |census: &Census, kind| census.get(kind).copied().unwrap_or_default();
    let kinds = after.keys().chain(before.keys());
    let changes = kinds.map(|kind| (kind.clone(), count(after, kind) - count(before, kind)));
    changes.filter(|(_, change)| *change != 0).collect()
}
