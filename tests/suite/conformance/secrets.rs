//! Rules 49 to 51: a marker goes into every free-text input as a secret, and must show nowhere.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use harness::values::{merged, unprotected};
use harness::{Failure, Plugin, secret};
use serde_json::{Value as Json, json};

use crate::cases::shape::{Place, assert_valid, places};
use crate::cases::{Instance, Site, Verb};

pub const MARKER: &str = "zmk7qx3w";

pub fn declared_secrets_are_marked(site: &Site, it: &Instance) {
    let mut imported = it.stranger();
    imported.import(&it.import_id()).unwrap();
    for state in [it.saved(), imported.saved()] {
        assert_valid(site.case.schema(), &state.outputs);
        for place in places(&site.case.schema()["inputProperties"], &state.inputs) {
            assert!(place.spec["secret"] != true || place.is_marked, "`{}` is plain", place.path);
        }
    }
}

pub fn credentials_follow_no_redirect(site: &Site, it: &Instance) {
    // First with the sign-in done, then with it redirected too.
    for _ in 0..2 {
        let mark = site.sandbox.mark();
        site.sandbox.fault(json!({ "times": 0, "effect": "redirect" }));
        let outcome = it.read(it.saved());
        site.reset();
        let mut requests = site.sandbox.requests_since(mark).into_iter();
        let followed = requests.find(|each| each.platform == "elsewhere");
        assert_eq!(followed.map(|each| each.line()), None, "a redirect was followed");
        assert!(outcome.is_err(), "a redirect is read as {outcome:?}");
    }
}

/// Everything that a user, or whoever reads their state, gets to see.
#[derive(Default)]
pub struct Seen(Vec<(&'static str, String)>);

impl Seen {
    fn note<T>(&mut self, it: &Instance, outcome: Result<T, Failure>) -> bool {
        if let Some(state) = &it.state {
            self.0.push(("an ID", state.id.clone()));
            self.note_properties("the saved inputs", &state.inputs);
            self.note_properties("the outputs", &state.outputs);
        }
        outcome.inspect_err(|failure| self.note_error(failure)).is_ok()
    }

    pub fn note_error(&mut self, failure: &Failure) {
        self.0.push(("an error", failure.message.clone()));
    }

    pub fn note_logs(&mut self, plugin: &Plugin) {
        self.0.extend(plugin.logs().into_iter().map(|log| ("the engine's log", log.message)));
        self.0.push(("the plugin's own output", plugin.process().text()));
    }

    pub fn note_properties(&mut self, what: &'static str, properties: &Json) {
        self.0.push((what, unprotected(properties).to_string()));
    }

    pub fn assert_lacks(&self, secret: &str) {
        for spelling in spellings(secret) {
            for (what, text) in &self.0 {
                let Some(at) = text.find(&spelling) else { continue };
                let from = text.floor_char_boundary(at.saturating_sub(200));
                panic!("a secret shows in {what}: …{}", &text[from..at + spelling.len()]);
            }
        }
    }
}

/// The text itself, and the part of its base64 that is the same whatever surrounds it.
fn spellings(text: &str) -> Vec<String> {
    let encoded = (0..3).map(|skipped| {
        let bytes = &text.as_bytes()[skipped..];
        BASE64_STANDARD_NO_PAD.encode(&bytes[..bytes.len() / 3 * 3])
    });
    encoded.chain([text.to_owned(), text.to_uppercase()]).collect()
}

fn marked(inputs: &Json, places: &[Place]) -> Json {
    places.iter().fold(inputs.clone(), |inputs, place| {
        let text = inputs.pointer(&place.pointer).and_then(Json::as_str).unwrap();
        place.set(&inputs, secret(format!("{text}{MARKER}")))
    })
}

/// Adds to `accepted` those of `candidates` that the vendor takes with a marker in them.
fn narrow(site: &Site, accepted: &mut Vec<Place>, candidates: &[Place], seen: &mut Seen) {
    let mut it = site.planned();
    let outcome = it.apply(&marked(&it.inputs, &[accepted, candidates].concat()));
    let succeeded = seen.note(&it, outcome);
    drop(it);
    if succeeded {
        accepted.extend_from_slice(candidates);
    } else if candidates.len() > 1 {
        let (first, second) = candidates.split_at(candidates.len() / 2);
        narrow(site, accepted, first, seen);
        narrow(site, accepted, second, seen);
    }
}

/// Inputs that form the ID are left out: Check warns that they cannot be secret.
fn free_texts(site: &Site) -> Vec<Place> {
    let it = site.planned();
    let is_free = |place: &Place| {
        let written = site.case.inputs.pointer(&place.pointer).and_then(Json::as_str);
        if !place.is_free_text()
            || written.is_none_or(|text| text.replace("${name}", "").starts_with("${"))
        {
            return false;
        }
        let first = site.plugin.logs().len();
        let checked = it.check(&marked(&it.inputs, std::slice::from_ref(place))).unwrap();
        let warns = site.plugin.logs()[first..].iter().any(|log| log.message.contains(&place.path));
        checked.failures.is_empty() && !warns
    };
    it.places().into_iter().filter(is_free).collect()
}

pub fn no_marker_escapes(site: &Site) {
    let (mut seen, mut accepted, mark) = (Seen::default(), Vec::new(), site.sandbox.mark());
    site.reset();
    narrow(site, &mut accepted, &free_texts(site), &mut seen);
    let paths: Vec<_> = accepted.iter().map(|place| &place.path).collect();
    println!("marked {paths:?}");
    assert_eq!(
        paths.is_empty(),
        site.case.unmarked.is_some(),
        "`unmarked` must say why nothing takes a marker: {paths:?}"
    );

    let mut it = site.planned();
    it.inputs = marked(&it.inputs, &accepted);
    seen.note_properties("Check's answer", &it.check(&it.inputs).unwrap().inputs);
    if let Ok((_, predicted)) = it.preview(&it.inputs) {
        seen.note_properties("a preview", &predicted);
    }
    let echoing = |selectors: Json| merged(&json!({ "effect": "echo", "status": 400 }), &selectors);
    for verb in site.verbs() {
        for fault in [json!({}), json!({ "role": "write" }), json!({ "afterWrites": 1 })] {
            site.reset();
            site.sandbox.fault(echoing(fault));
            let outcome = it.perform(verb);
            seen.note(&it, outcome);
        }
        site.sandbox.clear_faults();
        let outcome = it.perform(verb);
        seen.note(&it, outcome);
        if verb != Verb::Delete && it.state.is_some() {
            let outcome = it.refresh();
            seen.note(&it, outcome);
        }
    }
    assert!(site.plugin.process().text().contains("DEBUG"), "the plugin's log is off");
    seen.note_logs(&site.plugin);
    for secret in credentials(site, mark).iter().map(String::as_str).chain([MARKER]) {
        seen.assert_lacks(secret);
    }
}

/// The credentials that the sandbox gave, and those that were sent since `mark`.
fn credentials(site: &Site, mark: usize) -> BTreeSet<String> {
    let is_secret =
        |name: &str| ["_TOKEN", "_SECRET", "_SECRET_KEY"].iter().any(|end| name.ends_with(end));
    let given = site.sandbox.variables().iter().filter(|(name, _)| is_secret(name));
    let mut found: BTreeSet<_> = given.map(|(_, value)| value.clone()).collect();
    for request in site.sandbox.requests_since(mark) {
        let signature = request.headers.get("authorization");
        found.extend(signature.and_then(|value| value.rsplit(' ').next()).map(String::from));
    }
    found
}
