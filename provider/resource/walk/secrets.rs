//! Marks what must be encrypted in state. The engine does almost none of this for us.

use std::collections::BTreeSet;
use std::sync::Mutex;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::operation::{lock, redact};
use crate::resource::shape::{Shape, flag_value, has};
use crate::resource::value::Value;

/// A shorter secret makes only its exact copies secret, not every text that contains it.
const SHORTEST_EMBEDDED: usize = 6;
/// A longer secret is searched for on its own, because the index costs tens of bytes for each byte
/// in it.
const LONGEST_INDEXED: usize = 16 << 10;
/// Trying a few secrets one by one is quicker than building their index.
const FEWEST_INDEXED: usize = 8;

/// The engine checks a resource before those that depend on it, so these are known in time.
static HANDED_DOWN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Whether some resource has had `text` as a secret in a field with the flag `HandedDown`.
pub fn is_handed_down(text: &str) -> bool {
    lock(&HANDED_DOWN).contains(text)
}

/// Marks whatever the shape calls secret.
pub fn mark_declared(shape: &Shape, mut value: Value) -> Value {
    fn mark(shape: &Shape, value: &mut Value) {
        match value {
            _ if is_secret(shape, value) => value.mark_secret(),
            Value::List(items) => items.iter_mut().for_each(|item| mark(shape.item(), item)),
            Value::Object(entries) => entries.iter_mut().for_each(|(k, v)| mark(shape.entry(k), v)),
            _ => {}
        }
    }
    mark(shape, &mut value);
    value
}

/// Marks the values with the flag `SecretOnImport`.
pub fn mark_imported(shape: &Shape, value: &Value) -> Value {
    let marked = shape.map_children(value, &mut |shape, child| Some(mark_imported(shape, child)));
    marked.secret_if(has!(shape, SecretOnImport))
}

fn is_secret(shape: &Shape, value: &Value) -> bool {
    let by_content = flag_value!(shape, SecretWhen).zip(value.text());
    value.is_secret() || has!(shape, Secret) || by_content.is_some_and(|(test, text)| test(text))
}

/// Marks what the shape calls secret, and wherever a secret among `inputs` reappears. An object
/// may still hold the secrets of `earlier` inputs too.
pub fn mark_secrets(shape: &Shape, value: Value, inputs: &Value, earlier: &[&Value]) -> Value {
    let mut marked = mark_declared(shape, value);
    let Texts { mut secret, public } = Texts::of(inputs);
    mark_derived(shape, &mut marked, inputs);
    for each in earlier {
        secret.extend(Texts::of(each).secret);
        mark_derived(shape, &mut marked, each);
    }
    if !secret.is_empty() {
        let long = secret.iter().filter(|text| text.len() >= SHORTEST_EMBEDDED);
        let (indexed, tried): (Vec<&str>, Vec<&str>) =
            long.partition(|it| secret.len() >= FEWEST_INDEXED && it.len() <= LONGEST_INDEXED);
        let index = (!indexed.is_empty()).then(|| {
            AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(indexed)
        });
        mark_texts(&mut marked, &|text| {
            let embeds =
                index.iter().any(|built| built.as_ref().map_or(true, |it| it.is_match(text)))
                    || tried.iter().any(|secret| text.contains(secret));
            (embeds || secret.contains(text)) && !public.contains(text)
        });
    }
    marked
}

fn mark_derived(shape: &Shape, marked: &mut Value, inputs: &Value) {
    for field in shape.fields() {
        let source = flag_value!(field.shape, DerivedFrom).and_then(|path| {
            path.split('.')
                .try_fold(inputs, |at, key| if at.is_secret() { Some(at) } else { at.get(key) })
        });
        if source.is_some_and(Value::holds_secret) {
            marked.set(&field.name, marked.get(&field.name).cloned().map(Value::into_secret));
        }
    }
}

/// `inputs`, plus the secrets of `other` inputs for [`mark_secrets`] to look for.
pub fn with_secrets_of(mut inputs: Value, other: &Value) -> Value {
    let secrets = Texts::of(other).secret.into_iter().map(|text| Value::Text(text.to_owned()));
    inputs.set("__earlier", Some(Value::List(secrets.collect()).into_secret()));
    inputs
}

/// Whether `saved` shows in plain text something that is secret in `marked`.
pub fn exposes(saved: &Value, marked: &Value) -> bool {
    if !marked.holds_secret() {
        return false;
    }
    let Texts { secret, public } = Texts::of(marked);
    let is_exposed = |text: &&str| secret.contains(text) && !public.contains(text);
    !saved.holds_secret() || Texts::of(saved).public.iter().any(is_exposed)
}

/// Has every secret in `value` masked in errors and logs from now on.
pub fn mask_secrets(shape: &Shape, value: &Value) {
    fn visit(shape: &Shape, value: &Value, within_secret: bool) {
        let secret = within_secret || is_secret(shape, value);
        if let Some(text) = value.text().filter(|_| secret) {
            redact::mask(text);
            if has!(shape, HandedDown) {
                lock(&HANDED_DOWN).insert(text.to_owned());
            }
            // The normalised spelling is masked too, because a vendor may be sent it or may quote
            // it.
            flag_value!(shape, ComparedBy).inspect(|respell| redact::mask(&respell(text)));
        }
        // A shorter number would mask every status and count that holds its digits.
        if secret && matches!(value.peek(), Value::Number(number) if number.abs() >= 1000.0) {
            redact::mask(&value.to_json().to_string());
        }
        value.items().iter().for_each(|item| visit(shape.item(), item, secret));
        value.entries().iter().for_each(|(key, entry)| visit(shape.entry(key), entry, secret));
    }
    visit(shape, value, false);
}

/// The texts in a value, by whether a secret mark covers them.
#[derive(Default)]
struct Texts<'a> {
    secret: BTreeSet<&'a str>,
    public: BTreeSet<&'a str>,
}

impl<'a> Texts<'a> {
    fn of(value: &'a Value) -> Self {
        let mut texts = Self::default();
        texts.add(value, false);
        texts
    }

    fn add(&mut self, value: &'a Value, within_secret: bool) {
        let secret = within_secret || value.is_secret();
        if let Some(text) = value.text().filter(|text| !text.is_empty()) {
            if secret { &mut self.secret } else { &mut self.public }.insert(text);
        }
        for child in value.items().iter().chain(value.entries().values()) {
            self.add(child, secret);
        }
    }
}

fn mark_texts(value: &mut Value, is_secret: &dyn Fn(&str) -> bool) {
    match value {
        Value::Text(text) if is_secret(text) => value.mark_secret(),
        Value::List(items) => items.iter_mut().for_each(|item| mark_texts(item, is_secret)),
        Value::Object(entries) => entries.values_mut().for_each(|v| mark_texts(v, is_secret)),
        _ => {}
    }
}
