//! Keeps secrets out of errors and logs, even when a vendor echoes one back.
//!
//! The registry is per process, because a secret of one resource can surface in another's error.

use std::collections::BTreeSet;
use std::ops::Bound::{Included, Unbounded};
use std::sync::{Mutex, PoisonError, RwLock};

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine as _};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::lock;

/// Anything shorter occurs by chance in every message, and masking it would reveal it.
const SHORTEST_SECRET: usize = 4;
/// One line of a longer secret, such as a key file, counts from this length.
const SHORTEST_LINE: usize = 16;
const MASK: &str = "[secret]";

/// The secrets as they were given. Each call brings most of them again.
static SECRETS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
static SPELLINGS: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

/// From now on `secret` is masked, as it is and in the encodings that APIs echo.
pub fn remember(secret: &str) {
    let (trimmed, mut secrets) = (secret.trim(), lock(&SECRETS));
    if trimmed.len() < SHORTEST_SECRET || secrets.contains(secret) {
        return;
    }
    secrets.insert(secret.to_owned());
    let quoted = serde_json::Value::from(trimmed).to_string();
    let spellings = [
        trimmed.to_owned(),
        quoted[1..quoted.len() - 1].to_owned(),
        BASE64_STANDARD.encode(secret),
        BASE64_STANDARD_NO_PAD.encode(secret),
        utf8_percent_encode(trimmed, NON_ALPHANUMERIC).to_string(),
        url::form_urlencoded::byte_serialize(trimmed.as_bytes()).collect(),
    ];
    let lines = trimmed.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE);
    let mut known = SPELLINGS.write().unwrap_or_else(PoisonError::into_inner);
    known.extend(spellings.into_iter().chain(lines.map(str::to_owned)));
}

/// Whether all of `text` is a secret, for callers that take it apart and so must mask the parts.
pub fn is_remembered(text: &str) -> bool {
    SPELLINGS.read().unwrap_or_else(PoisonError::into_inner).contains(text.trim())
}

/// `text` with every remembered secret masked.
pub fn scrub(text: &str) -> String {
    let known = SPELLINGS.read().unwrap_or_else(PoisonError::into_inner);
    let found = text.char_indices().filter_map(|(start, _)| {
        Some((start, start + longest_prefix(&known, &text[start..])?.len()))
    });

    // Overlapping secrets share one mask, so that no part of either shows.
    let mut scrubbed = String::new();
    let mut done = 0;
    for (start, end) in found {
        if start >= done {
            scrubbed.push_str(&text[done..start]);
            scrubbed.push_str(MASK);
        }
        done = done.max(end);
    }
    scrubbed + &text[done..]
}

/// The start of `text`, masked before it is cut, or half a secret would slip through.
pub fn quote(text: &str, most_characters: usize) -> String {
    scrub(text).chars().take(most_characters).collect()
}

/// The longest of `known` that `text` starts with. A search, since a large secret has many lines.
fn longest_prefix<'a>(known: &'a BTreeSet<String>, mut text: &str) -> Option<&'a str> {
    loop {
        let nearest = known.range::<str, _>((Unbounded, Included(text))).next_back()?;
        let shared = nearest.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count();
        if shared == nearest.len() {
            return Some(nearest);
        }
        text = &text[..text.floor_char_boundary(shared)];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::resource::tests::arbitrary::config(256))]

        #[test]
        fn the_search_finds_what_a_scan_would(
            known in proptest::collection::btree_set("[aéè]{1,4}", 0..12),
            text in "[aéè]{0,6}",
        ) {
            let scanned = known.iter().filter(|each| text.starts_with(*each)).max_by_key(|it| it.len());
            proptest::prop_assert_eq!(longest_prefix(&known, &text), scanned.map(String::as_str));
        }
    }

    #[test]
    fn masks_a_secret_in_each_encoding() {
        remember("pa\"ss word/1");
        for echo in ["pa\"ss word/1", r#"pa\"ss word/1"#, "cGEic3Mgd29yZC8x", "pa%22ss+word%2F1"] {
            assert_eq!(scrub(&format!("bad value {echo}.")), "bad value [secret].");
        }
    }

    #[test]
    fn overlapping_secrets_leave_nothing_showing() {
        remember("left-middle");
        remember("middle-right");
        assert_eq!(scrub("<left-middle-right>"), "<[secret]>");
    }
}
