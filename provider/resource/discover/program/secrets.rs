//! Knows a secret when it turns up in a value that is not marked, such as a database's URL.

use aho_corasick::AhoCorasick;

use crate::resource::Value;
use crate::resource::discover::Discovered;
use crate::resource::lifecycle::ResourceType;
use crate::resource::shape::{Shape, has};

/// A shorter secret is not searched for, because text such as `true` or `admin` turns up by chance.
pub const SHORTEST: usize = 8;

pub struct Secrets(Option<AhoCorasick>);

impl Secrets {
    pub fn new(objects: &[Discovered], types: &[&ResourceType]) -> Self {
        let mut all = Vec::new();
        for (object, resource) in objects.iter().zip(types) {
            let earlier = super::from_snake_case(resource.state(), &object.earlier.attributes);
            for properties in [&object.state.outputs, &earlier] {
                collect(resource.state(), properties, &mut all);
            }
        }
        Self(AhoCorasick::new(all).ok())
    }

    /// Everything counts as secret if the secrets are too many to search for.
    pub fn occur_in(&self, text: &str) -> bool {
        self.0.as_ref().is_none_or(|all| all.is_match(text))
    }
}

fn collect(shape: &Shape, value: &Value, all: &mut Vec<String>) {
    let text = value.text().filter(|text| has!(shape, Secret) && text.len() >= SHORTEST);
    all.extend(text.map(str::to_owned));
    value.items().iter().for_each(|item| collect(shape.item(), item, all));
    value.entries().iter().for_each(|(key, entry)| collect(shape.entry(key), entry, all));
}
