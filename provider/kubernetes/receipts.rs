//! Remembers what the API server made of this run's writes.
//!
//! The server and its webhooks may store something other than they were sent. Their answer to the
//! write says what, so an object that is still as that answer showed it has been written.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use serde_json::Value as Json;

use super::fields::{Selectors, our_set};
use super::objects::uid;
use crate::json::text;
use crate::operation::lock;

/// What this run has written to each object, by the object's `uid`.
#[derive(Default)]
pub struct Receipts(Mutex<HashMap<String, Receipt>>);

struct Receipt {
    /// Digests of what was sent, and of what we then owned.
    sent: u64,
    owned: u64,
    version_before: String,
    may_have_moved_on: bool,
}

impl Receipts {
    /// Records a write. An answer that shows no change from `before` is not recorded, because the
    /// write may have been lost.
    pub fn keep(&self, sent: &Json, before: Option<&Json>, answer: &Json) {
        let version_before = before.map_or("", version).to_owned();
        let owned =
            digest_of_ours(answer).filter(|it| Some(*it) != before.and_then(digest_of_ours));
        if let Some(owned) = owned.filter(|_| !["", &version_before].contains(&version(answer))) {
            let receipt =
                Receipt { sent: digest(sent), owned, version_before, may_have_moved_on: false };
            lock(&self.0).insert(uid(answer).to_owned(), receipt);
        }
    }

    /// Lets the next read of this object pass over what others have changed since our write.
    pub fn excuse_once(&self, uid: &str) {
        if let Some(receipt) = lock(&self.0).get_mut(uid) {
            receipt.may_have_moved_on = true;
        }
    }

    /// Whether `live` is as this run's write of `wanted` left it. Any edit of a field that we own
    /// takes that field from us, and so shows here.
    pub fn confirm(&self, wanted: &Json, live: &Json) -> bool {
        let mut receipts = lock(&self.0);
        let Some(receipt) = receipts.get_mut(uid(live)) else { return false };
        let is_excused = std::mem::take(&mut receipt.may_have_moved_on)
            && version(live) != receipt.version_before;
        receipt.sent == digest(wanted)
            && (is_excused || Some(receipt.owned) == digest_of_ours(live))
    }
}

fn version(object: &Json) -> &str {
    text(&object["metadata"]["resourceVersion"])
}

fn digest(value: &Json) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn digest_of_ours(object: &Json) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    hash_selected(object, our_set(object)?, &mut hasher);
    Some(hasher.finish())
}

fn hash_selected(value: &Json, set: &Json, hasher: &mut DefaultHasher) {
    let members = set.as_object().filter(|members| !members.is_empty());
    match (value, members) {
        (Json::Object(fields), Some(members)) => {
            for (name, field) in fields {
                if let Some(set) = members.get(&format!("f:{name}")) {
                    name.hash(hasher);
                    hash_selected(field, set, hasher);
                }
            }
        }
        (Json::Array(items), Some(_)) => {
            let selectors = Selectors::new(set);
            for item in items {
                if let Some(set) = selectors.set_of(item) {
                    hash_selected(item, set, hasher);
                }
            }
        }
        _ => value.hash(hasher),
    }
}
