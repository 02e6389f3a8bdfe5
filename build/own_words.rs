//! Collects the fixed parts of the provider's messages, within which no secret is masked.
//!
//! Once `format!` has run, nothing tells our words from the values between them. Reading them from
//! the source spares each of hundreds of messages from saying so.

use std::collections::BTreeSet;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

use crate::Result;

/// A shorter piece could stand around a value by chance.
const SHORTEST_PHRASE: usize = 10;

pub fn in_folder(folder: &Path) -> Result<BTreeSet<String>> {
    let mut phrases = BTreeSet::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.file_stem().is_some_and(|stem| stem == "tests") {
            continue;
        } else if path.is_dir() {
            phrases.append(&mut in_folder(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let source = std::fs::read_to_string(&path)?;
            let product = source.split("\n#[cfg(test)]\nmod tests {").next().unwrap_or_default();
            // The compiler reports a file that does not parse, and better.
            collect(product.parse().unwrap_or_default(), &mut phrases);
        }
    }
    Ok(phrases)
}

fn collect(tokens: TokenStream, phrases: &mut BTreeSet<String>) {
    let mut is_attribute = false;
    for token in tokens {
        match &token {
            TokenTree::Punct(punct) if punct.as_char() == '!' => continue,
            TokenTree::Group(group) if !is_attribute => collect(group.stream(), phrases),
            TokenTree::Literal(literal) => {
                if let syn::Lit::Str(text) = syn::Lit::new(literal.clone()) {
                    phrases.extend(between_placeholders(&text.value()));
                }
            }
            _ => {}
        }
        is_attribute = matches!(token, TokenTree::Punct(punct) if punct.as_char() == '#');
    }
}

/// Only prose counts: a lone word in the source is a key or a vendor's value, as a secret may be.
fn between_placeholders(template: &str) -> Vec<String> {
    let pieces = template.split('{').map(|piece| piece.rsplit('}').next().unwrap_or(piece));
    let prose = pieces.filter(|piece| piece.len() >= SHORTEST_PHRASE && piece.contains(' '));
    prose.map(str::to_owned).collect()
}
