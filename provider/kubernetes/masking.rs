//! Cuts a secret object's values out of what the cluster says about that object.
//!
//! Any of them may be the secret, but most are ordinary words. So they are masked here alone, and
//! not in every message of the run.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use serde_json::Value as Json;

use crate::json::{at, text};

const MASK: &str = "[secret]";
/// A shorter value is masked only where it stands in quotes.
const SHORTEST_VALUE: usize = 4;
/// The same for a value of letters alone, which the message may need as a word, such as `Always`.
const SHORTEST_WORD: usize = 8;
/// A value is looked for by this many bytes of its start, which keeps the index small.
const HEAD: usize = 32;
/// These form the ID, and so are never secret.
const PUBLIC: [&str; 4] = ["apiVersion", "kind", "metadata.namespace", "metadata.name"];

/// `message` without the values of `object`.
pub fn masked(message: &str, object: &Json) -> String {
    let mut values = Vec::new();
    collect(object, &mut values);
    let public = PUBLIC.map(|path| text(at(object, path)));
    values.retain(|value| !value.text.is_empty() && !public.contains(&value.text.as_str()));

    let heads = values.iter().map(|value| &value.text[..value.text.floor_char_boundary(HEAD)]);
    let index = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(heads);
    let Ok(index) = index else { return MASK.to_owned() };
    let found = index.find_overlapping_iter(message);
    let mut spans: Vec<_> =
        found.filter_map(|found| values[found.pattern()].span(message, found.start())).collect();
    spans.sort_unstable();

    let (mut masked, mut done) = (String::new(), 0);
    for (start, end) in spans {
        if start >= done {
            masked.extend([&message[done..start], MASK]);
        }
        done = done.max(end);
    }
    masked + &message[done..]
}

struct Value {
    text: String,
    /// It is a key that may be the rest of a value, as `b` is in `{password: a,b}`.
    is_stray_key: bool,
}

impl Value {
    /// What to mask of `message`, in which this value begins at `start`.
    fn span(&self, message: &str, start: usize) -> Option<(usize, usize)> {
        let (before, rest) = message.split_at(start);
        let shared = rest.bytes().zip(self.text.bytes()).take_while(|(a, b)| a == b).count();
        let after = &rest[rest.floor_char_boundary(shared)..];
        let quotes = ['"', '\'', '`'];
        let stands_alone =
            !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
        let is_word = self.text.chars().all(char::is_alphabetic) && self.text.len() < HEAD;
        let is_masked = match is_word {
            _ if before.ends_with(quotes) && after.starts_with(quotes) => true,
            _ if self.is_stray_key => stands_alone,
            true => stands_alone && self.text.len() >= SHORTEST_WORD,
            false => self.text.len() >= SHORTEST_VALUE,
        };
        is_masked.then_some((start, message.len() - after.len()))
    }
}

fn collect(part: &Json, values: &mut Vec<Value>) {
    match part {
        Json::Array(items) => items.iter().for_each(|item| collect(item, values)),
        Json::Object(fields) => {
            for (key, field) in fields {
                let is_usual = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
                if field.is_null() || *field == "" || !key.chars().all(is_usual) {
                    values.push(Value { text: key.clone(), is_stray_key: true });
                }
                collect(field, values);
            }
        }
        Json::String(whole) => {
            let quoted = part.to_string();
            let escaped = Some(&quoted[1..quoted.len() - 1]).filter(|it| it != whole);
            let spellings = whole.lines().map(str::trim).chain(escaped);
            values.extend(spellings.map(|it| Value { text: it.to_owned(), is_stray_key: false }));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_masked_and_the_words_around_them_are_not() {
        let long = "line one of a key that is longer than its head\n\"two\"";
        let object = json!({
            "kind": "Deployment",
            "spec": { "type": "Resource", "a": ["hunter2", "ab", "Always", long], "x!": null },
        });
        let cases = [
            ("a CustomResourceDefinition, Deployment", "a CustomResourceDefinition, Deployment"),
            ("Resource is not Always about hunter2x", "[secret] is not Always about [secret]x"),
            ("\"ab\" at .spec.x!: no", "\"[secret]\" at .spec.[secret]: no"),
            (&format!("got {}.", json!(long)), "got \"[secret]\"."),
            (&format!("got {}...", &long[..40]), "got [secret]..."),
        ];
        for (message, expected) in cases {
            assert_eq!(masked(message, &object), expected);
        }
    }
}
