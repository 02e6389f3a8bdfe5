//! Holds a write that was not sent against the object that it would overwrite.

use std::collections::BTreeSet;

use heck::{ToLowerCamelCase, ToSnakeCase};
use http::Method;
use serde_json::Value as Json;

use super::rehearsal::Rehearsed;
use crate::json::{at, entries, items};
use crate::resource::oddities::type_of;
use crate::resource::shape::{Field, Shape, ValueType, flag_value, has};

pub struct Comparison {
    /// See [`crate::resource::Platform::SERVER_OWNED`].
    server_owned: &'static [&'static str],
    /// The paths of the outputs, and of the inputs that no update can change, in snake case.
    fixed: BTreeSet<String>,
    /// The fields whose keys the user chooses, in snake case.
    maps: BTreeSet<String>,
    /// A sentence for each field that would be lost or changed.
    pub losses: BTreeSet<String>,
}

/// How a write treats what it does not mention.
#[derive(Clone, Copy)]
struct Semantics {
    replaces: bool,
    is_faithful: bool,
}

impl Comparison {
    /// `shape` is that of the resource's inputs and outputs together.
    pub fn new(shape: &Shape, server_owned: &'static [&'static str]) -> Self {
        let mut maps = BTreeSet::from(["labels", "annotations", "tags"].map(String::from));
        add_maps(shape, &mut maps);
        let fixed = shape.fields().iter().filter(|field| has!(field.shape, Replaces | Output));
        let fixed = fixed.map(|Field { name, shape, .. }| {
            flag_value!(shape, ReadFrom)
                .or(flag_value!(shape, Wire))
                .unwrap_or(name)
                .to_snake_case()
        });
        Self { server_owned, fixed: fixed.collect(), maps, losses: BTreeSet::new() }
    }

    /// Passes over a write whose object has not been read. `raw` is the resource's own.
    pub fn add(&mut self, rehearsed: &Rehearsed, raw: &Json) {
        let Rehearsed { write, transcript, is_faithful } = rehearsed;
        let (path, query) = write.target.split_once('?').unwrap_or((&write.target, ""));
        let (collection, id) = path.rsplit_once('/').unwrap_or_default();
        let answers_at = |path: &str| -> Vec<&Json> {
            let all = transcript.answers.iter();
            all.filter(|(target, _)| target.split('?').next() == Some(path))
                .map(|(_, it)| it)
                .collect()
        };
        let live = match answers_at(path).pop() {
            Some(answer) => with_id(answer, id).or(Some(answer)),
            None if raw["metadata"]["name"] == id => Some(raw),
            None => answers_at(collection).into_iter().find_map(|answer| with_id(answer, id)),
        };
        let Some(live) = live.filter(|_| write.body.is_object()) else { return };

        let semantics =
            Semantics { replaces: write.method != Method::PATCH, is_faithful: *is_faithful };
        let mut query = url::form_urlencoded::parse(query.as_bytes());
        let Some((_, mask)) = query.find(|(key, _)| key == "updateMask") else {
            self.compare(live, &write.body, &[], semantics);
            return;
        };
        for masked in mask.split(',') {
            let keys: Vec<_> = masked.split('.').map(str::to_lower_camel_case).collect();
            let [live, sent] = [live, &write.body].map(|side| at(side, &keys.join(".")));
            let keys: Vec<_> = keys.iter().map(String::as_str).collect();
            // In a masked update, a boolean that is left out means false.
            if !live.is_boolean() {
                self.compare(live, sent, &keys, Semantics { replaces: true, ..semantics });
            }
        }
    }

    fn compare(&mut self, live: &Json, sent: &Json, path: &[&str], semantics: Semantics) {
        if is_blank(live) || (sent.is_null() && self.is_spare(live, path)) {
            return;
        }
        match (live, sent) {
            (Json::Object(live), Json::Object(sent)) => {
                for (key, live) in
                    live.iter().filter(|(k, _)| semantics.replaces || sent.contains_key(*k))
                {
                    // An explicit null may be the value that the rehearsal changed on purpose.
                    if semantics.is_faithful || sent.get(key) != Some(&Json::Null) {
                        let sent = sent.get(key).unwrap_or(&Json::Null);
                        self.compare(live, sent, &[path, &[key]].concat(), semantics);
                    }
                }
            }
            // Even a PATCH replaces a list whole.
            (Json::Array(live), Json::Array(sent)) => {
                let path = [path, &["[*]"]].concat();
                for item in live {
                    let alike = sent.iter().filter(|other| likeness(item, other) > 0);
                    let counterpart = alike.max_by_key(|other| likeness(item, other));
                    // An item with no counterpart may be the one that the rehearsal changed on
                    // purpose.
                    if counterpart.is_some() || semantics.is_faithful {
                        let counterpart = counterpart.unwrap_or(&Json::Null);
                        self.compare(
                            item,
                            counterpart,
                            &path,
                            Semantics { replaces: true, ..semantics },
                        );
                    }
                }
            }
            (_, Json::Null) => self.note(path, live, "is left out"),
            _ if semantics.is_faithful && !is_same(live, sent) => {
                self.note(path, live, "is changed")
            }
            _ => {}
        }
    }

    /// Whether a write can omit this field without losing anything.
    fn is_spare(&self, live: &Json, path: &[&str]) -> bool {
        let is_spare = |(key, inner): (&String, &Json)| {
            self.is_spare(inner, &[path, &[key.as_str()]].concat())
        };
        is_blank(live)
            || self.is_server_owned(path)
            || (live.is_object() && entries(live).all(is_spare))
    }

    fn is_server_owned(&self, path: &[&str]) -> bool {
        let keys: Vec<_> = path.iter().copied().filter(|key| *key != "[*]").collect();
        let dotted = format!(".{}", keys.join("."));
        self.fixed.contains(&dotted.to_snake_case())
            || self.server_owned.iter().any(|owned| match owned.strip_suffix('*') {
                Some(start) => keys.last().is_some_and(|key| key.starts_with(start)),
                None => dotted == *owned || dotted.ends_with(&format!(".{owned}")),
            })
    }

    /// A key that may be the user's own is shown as `*`.
    fn note(&mut self, path: &[&str], live: &Json, fate: &str) {
        let (mut shown, mut is_in_map) = (String::new(), false);
        for key in path {
            let is_word = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            match *key {
                "[*]" => shown.push_str(key),
                _ if is_word && !is_in_map => shown.extend([".", key]),
                _ => shown.push_str(".*"),
            }
            is_in_map |= self.maps.contains(&key.to_snake_case());
        }
        self.losses.insert(format!(
            "`{}`, {}, {fate}",
            shown.trim_start_matches('.'),
            type_of(live)
        ));
    }
}

fn add_maps(shape: &Shape, maps: &mut BTreeSet<String>) {
    for field in shape.fields() {
        if matches!(field.shape.kind, ValueType::Map(_) | ValueType::Any) {
            let wire = flag_value!(field.shape, Wire).and_then(|path| path.rsplit('.').next());
            maps.insert(wire.unwrap_or(&field.name).to_snake_case());
        }
        add_maps(&field.shape, maps);
        add_maps(field.shape.item(), maps);
    }
}

/// The object with this ID in an answer, which may wrap it or list it.
fn with_id<'a>(answer: &'a Json, id: &str) -> Option<&'a Json> {
    let inner = entries(answer).flat_map(|(_, inner)| items(inner).iter().chain([inner]));
    [answer].into_iter().chain(inner).find(|object| object["id"] == id)
}

/// Whether a reset would leave it as it is.
fn is_blank(json: &Json) -> bool {
    match json {
        Json::Null => true,
        Json::Bool(flag) => !flag,
        Json::Number(number) => number.as_f64() == Some(0.0),
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(entries) => entries.values().all(is_blank),
    }
}

fn is_same(live: &Json, sent: &Json) -> bool {
    match (live, sent) {
        (Json::Number(live), Json::Number(sent)) => live.as_f64() == sent.as_f64(),
        (Json::String(live), Json::String(sent)) => {
            let moment = |text: &str| text.parse::<jiff::Timestamp>().ok();
            live == sent || (moment(live).is_some() && moment(live) == moment(sent))
        }
        _ => live == sent,
    }
}

/// How much two items of a list have in common. The vendor may keep them in another order.
fn likeness(a: &Json, b: &Json) -> usize {
    if a.get("id").zip(b.get("id")).is_some_and(|(a, b)| a != b) {
        return 0;
    }
    usize::from(a == b) + entries(a).filter(|(key, value)| b.get(key) == Some(value)).count()
}
