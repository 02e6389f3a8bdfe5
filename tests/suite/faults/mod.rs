//! The fault sweep: each request of each create, update and delete, against each way that a request
//! can go wrong. Whatever the user does next must then converge, with no object lost or made twice.
//!
//! `FLOTILLA_FAULTS` is `all`, or how many trials to draw for each resource from `FLOTILLA_SEED`.

mod task;
mod trial;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;

use self::task::Recording;
use self::trial::Trial;
use crate::cases::{Case, Site, failure_of};

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

const SAMPLE: usize = 4;
/// Writes are few, and are where objects get lost, so a sample draws them this much more often.
const WRITE_WEIGHT: u64 = 8;

#[derive(Default)]
struct Tally {
    absorbed: usize,
    mended: usize,
    /// The operation took fewer requests than when it was recorded.
    missed: usize,
    broken: Vec<String>,
}

fn run(path: &str) {
    let site = Site::new(Case::load(path));
    let recordings = Recording::all(&site);
    let mut tally = Tally::default();
    for (trial, clean) in chosen(path, &recordings) {
        let mut struck = None;
        let failure = failure_of(|| match trial.attempt(&site, clean, &mut struck) {
            _ if struck.is_none() => tally.missed += 1,
            Ok(()) => tally.absorbed += 1,
            Err(_) => tally.mended += 1,
        });
        tally.broken.extend(failure.map(|failure| format!("{trial:?} at {struck:?}: {failure}")));
    }
    let requests: usize = recordings.iter().map(|clean| clean.swept_requests().count()).sum();
    let Tally { absorbed, mended, missed, broken } = tally;
    if std::env::var_os("FLOTILLA_FAULTS").is_some() {
        let counts = format!(
            "{path}: {requests} requests; {absorbed} faults absorbed, {mended} mended by the next \
             run, {missed} not reached, {} broken\n",
            broken.len()
        );
        std::io::stderr().write_all(counts.as_bytes()).unwrap();
    }
    assert!(broken.is_empty(), "{path} breaks under\n{}", broken.join("\n"));
    assert!(recordings.is_empty() || absorbed + mended > 0, "no fault struck");
}

fn chosen<'a>(path: &str, recordings: &'a [Recording]) -> Vec<(Trial, &'a Recording)> {
    let trials = recordings.iter().flat_map(|clean| Trial::all(clean).map(move |it| (it, clean)));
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
