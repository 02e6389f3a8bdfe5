//! Keeps secrets out of errors and logs, even when a vendor echoes one back.
//!
//! The registry is per process, because a secret of one resource can surface in another's error.
//!
//! Our own words are never masked: "set `forceDestroy: [secret]`" would be unreadable, and would
//! give the secret away.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Included, Unbounded};
use std::sync::{Mutex, PoisonError, RwLock};

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine as _};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use super::lock;

/// A shorter secret is not masked. It occurs by chance in other words, where a mask would reveal
/// it.
const SHORTEST_SECRET: usize = 4;
/// One line of a longer secret, such as a key file, counts from this length.
const SHORTEST_LINE: usize = 16;
/// No message quotes this much of a secret, so a longer one is not masked in other encodings.
const LONGEST_ENCODED: usize = 64 << 10;
/// A longer secret is not masked line by line. Only a manifest is that long, and its values are
/// masked instead.
const LONGEST_SPLIT: usize = 1 << 20;
/// A longer spelling is recognised by this many bytes of its start, and by its length.
const LONGEST_KEPT: usize = 64;
const MASK: &str = "[secret]";

/// The fixed parts of every text in the provider's source. `build/own_words.rs` collects them.
const PHRASES: &[&str] = include!(concat!(env!("OUT_DIR"), "/own_words.rs"));

/// Digests of the secrets as they were given. Each call brings most of them again.
static SECRETS: Mutex<BTreeSet<[u8; 32]>> = Mutex::new(BTreeSet::new());
static SPELLINGS: RwLock<Spellings> = RwLock::new(BTreeMap::new());
static OWN_WORDS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// The masked spellings: the start of each one, and its whole length.
type Spellings = BTreeMap<Box<str>, usize>;

/// From now on `secret` is masked, as it is and in the encodings that APIs echo.
pub fn mask(secret: &str) {
    let trimmed = secret.trim();
    if trimmed.len() < SHORTEST_SECRET || !lock(&SECRETS).insert(Sha256::digest(secret).into()) {
        return;
    }
    mask_spelling(trimmed);
    if secret.len() <= LONGEST_SPLIT {
        let lines = trimmed.lines().map(str::trim);
        lines.filter(|line| line.len() >= SHORTEST_LINE).for_each(mask_spelling);
    }
    if secret.len() <= LONGEST_ENCODED {
        let quoted = serde_json::Value::from(trimmed).to_string();
        let respelt = [
            quoted[1..quoted.len() - 1].to_owned(),
            BASE64_STANDARD.encode(secret),
            BASE64_STANDARD_NO_PAD.encode(secret),
            utf8_percent_encode(trimmed, NON_ALPHANUMERIC).to_string(),
            url::form_urlencoded::byte_serialize(trimmed.as_bytes()).collect(),
        ];
        respelt.iter().for_each(|spelling| mask_spelling(spelling));
    }
}

/// From now on exactly this text is masked. For an encoding of a secret, which needs no others.
pub fn mask_spelling(spelling: &str) {
    if spelling.len() >= SHORTEST_SECRET {
        let start = &spelling[..spelling.floor_char_boundary(LONGEST_KEPT)];
        let mut known = SPELLINGS.write().unwrap_or_else(PoisonError::into_inner);
        let length = known.entry(start.into()).or_default();
        *length = spelling.len().max(*length);
    }
}

/// Whether all of `text` is a secret, for callers that take it apart and so must mask the parts.
pub fn is_secret(text: &str) -> bool {
    lock(&SECRETS).contains::<[u8; 32]>(&Sha256::digest(text).into())
}

/// From now on nothing is masked within `phrase`, which holds no value from a user or an API.
pub fn own_words(phrase: &str) {
    lock(&OWN_WORDS).insert(phrase.to_owned());
}

/// A message of ours, with every known secret masked but where our own words spell it.
pub fn masked(text: &str) -> String {
    masked_except(text, &|at, secret| {
        let spells_it = |phrase: &str| {
            let mut offsets = phrase.match_indices(secret).map(|(offset, _)| offset);
            let is_here = |offset| text.get(at.checked_sub(offset)?..)?.strip_prefix(phrase);
            phrase.len() > secret.len() && offsets.any(|offset| is_here(offset).is_some())
        };
        PHRASES.iter().copied().any(spells_it) || lock(&OWN_WORDS).iter().any(|it| spells_it(it))
    })
}

/// `text` with every secret masked, unless `is_spared` says otherwise of it at its position.
fn masked_except(text: &str, is_spared: &dyn Fn(usize, &str) -> bool) -> String {
    let known = SPELLINGS.read().unwrap_or_else(PoisonError::into_inner);
    let found = text.char_indices().filter_map(|(start, _)| {
        let secret = longest_prefix(&known, &text[start..]).filter(|it| !is_spared(start, it))?;
        Some((start, text.ceil_char_boundary(start + known[secret])))
    });

    // Overlapping secrets share one mask, so that no part of either shows.
    let mut result = String::new();
    let mut done = 0;
    for (start, end) in found {
        if start >= done {
            result.push_str(&text[done..start]);
            result.push_str(MASK);
        }
        done = done.max(end);
    }
    result + &text[done..]
}

/// The start of a text from outside. It is masked before it is cut, or half a secret would slip through.
pub fn quote(text: &str, most_characters: usize) -> String {
    masked_except(text, &|_, _| false).chars().take(most_characters).collect()
}

/// The longest of `known` that `text` starts with. A search, since a large secret has many lines.
fn longest_prefix<'a>(known: &'a Spellings, mut text: &str) -> Option<&'a str> {
    loop {
        let (nearest, _) = known.range::<str, _>((Unbounded, Included(text))).next_back()?;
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
            let spellings = known.iter().map(|each| (each.as_str().into(), each.len())).collect();
            proptest::prop_assert_eq!(longest_prefix(&spellings, &text), scanned.map(String::as_str));
        }
    }

    #[test]
    fn masks_a_secret_in_each_encoding() {
        mask("pa\"ss word/1");
        for echo in ["pa\"ss word/1", r#"pa\"ss word/1"#, "cGEic3Mgd29yZC8x", "pa%22ss+word%2F1"] {
            assert_eq!(masked(&format!("bad value {echo}.")), "bad value [secret].");
        }
    }

    #[test]
    fn our_own_words_are_spared_and_a_vendors_are_not() {
        mask("resource option");
        let ours = "To allow longer, set the resource option `customTimeouts`.";
        assert_eq!(masked(&format!("{ours} resource option")), format!("{ours} [secret]"));
        assert_eq!(quote(ours, 100), "To allow longer, set the [secret] `customTimeouts`.");
    }

    #[test]
    fn a_long_secret_is_masked_whole_even_where_its_echo_is_cut_short() {
        let long: String = (1000..1250).map(|number| number.to_string()).collect();
        mask(&long);
        assert_eq!(masked(&format!("<{long}>")), "<[secret]>");
        assert_eq!(masked(&format!("<{}", &long[..500])), "<[secret]");
    }

    #[test]
    fn overlapping_secrets_leave_nothing_showing() {
        mask("left-middle");
        mask("middle-right");
        assert_eq!(masked("<left-middle-right>"), "<[secret]>");
    }
}
