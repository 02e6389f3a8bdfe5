//! Marks what must be encrypted in state. The engine does almost none of this for us.

use std::collections::HashSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::operation::redact;
use crate::resource::shape::{Shape, flag_value, has};
use crate::resource::value::Value;

/// A shorter secret makes only its exact copies secret, not every text that contains it.
const SHORTEST_EMBEDDED: usize = 6;
/// A longer secret is looked for on its own, as the automaton costs tens of bytes for each of its.
const LONGEST_INDEXED: usize = 16 << 10;
/// Trying a few secrets one by one is quicker than building their index.
const FEWEST_INDEXED: usize = 8;

/// Marks whatever the shape calls secret.
pub fn mark_declared(shape: &Shape, value: &Value) -> Value {
    if value.is_secret() {
        return value.clone();
    }
    let by_content = flag_value!(shape, SecretWhen).zip(value.text());
    if has!(shape, Secret) || by_content.is_some_and(|(is_secret, text)| is_secret(text)) {
        return value.clone().into_secret();
    }
    shape.map_children(value, &mut |shape, child| Some(mark_declared(shape, child)))
}

/// Marks what the shape calls secret, and wherever a secret among `inputs` reappears.
pub fn protect(shape: &Shape, value: &Value, inputs: &Value) -> Value {
    let mut marked = mark_declared(shape, value);
    mark_derived(shape, &mut marked, inputs);
    let (mut secret, mut public) = (HashSet::new(), HashSet::new());
    visit_texts(inputs, false, &mut |text, is_secret| {
        if is_secret {
            secret.insert(text)
        } else {
            public.insert(text)
        };
    });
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
            !public.contains(text) && (secret.contains(text) || embeds)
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

/// [`protect`] for an object that may still hold the secrets of `earlier` inputs.
pub fn protect_since(shape: &Shape, value: &Value, inputs: &Value, earlier: &[&Value]) -> Value {
    let mut value = value.clone();
    for each in earlier {
        mark_derived(shape, &mut value, each);
    }
    protect(shape, &value, &with_secrets_of(inputs, earlier))
}

/// `inputs`, plus the secrets of `earlier` inputs for [`protect`] to look for.
pub fn with_secrets_of(inputs: &Value, earlier: &[&Value]) -> Value {
    let mut secrets = Vec::new();
    for each in earlier {
        visit_texts(each, false, &mut |text, is_secret| {
            secrets.extend(is_secret.then(|| Value::Text(text.to_owned())));
        });
    }
    let mut sources = inputs.clone();
    sources.set("__earlier", Some(Value::List(secrets).into_secret()));
    sources
}

/// Whether `saved` shows in plain text something that is secret in `marked`.
pub fn exposes(saved: &Value, marked: &Value) -> bool {
    if !marked.holds_secret() {
        return false;
    }
    let (mut secret, mut shown) = (HashSet::new(), HashSet::new());
    visit_texts(marked, false, &mut |text, is_secret| {
        if is_secret {
            secret.insert(text)
        } else {
            shown.insert(text)
        };
    });
    let mut exposed = !saved.holds_secret();
    visit_texts(saved, false, &mut |text, is_secret| {
        exposed |= !is_secret && secret.contains(text) && !shown.contains(text);
    });
    exposed
}

/// Has every secret in `value` masked in errors and logs from now on.
pub fn conceal(shape: &Shape, value: &Value) {
    let marked = mark_declared(shape, value);
    if !marked.holds_secret() {
        return;
    }
    // A vendor may be sent, or may quote, the spelling that values are compared in.
    for value in [&marked, &respelt(shape, &marked)] {
        visit_texts(value, false, &mut |text, is_secret| {
            if is_secret {
                redact::remember(text);
            }
        });
    }
}

fn respelt(shape: &Shape, value: &Value) -> Value {
    match flag_value!(shape, ComparedBy).zip(value.text()) {
        Some((respell, text)) => Value::Text(respell(text)).secret_if(value.is_secret()),
        None => shape.map_children(value, &mut |shape, child| Some(respelt(shape, child))),
    }
}

fn visit_texts<'a>(value: &'a Value, secret: bool, visit: &mut dyn FnMut(&'a str, bool)) {
    let secret = secret || value.is_secret();
    if let Some(text) = value.text().filter(|text| !text.is_empty()) {
        visit(text, secret);
    }
    for child in value.items().iter().chain(value.entries().values()) {
        visit_texts(child, secret, visit);
    }
}

fn mark_texts(value: &mut Value, is_secret: &dyn Fn(&str) -> bool) {
    match value {
        Value::Text(text) if is_secret(text) => *value = value.clone().into_secret(),
        Value::List(items) => items.iter_mut().for_each(|item| mark_texts(item, is_secret)),
        Value::Object(entries) => entries.values_mut().for_each(|v| mark_texts(v, is_secret)),
        _ => {}
    }
}
