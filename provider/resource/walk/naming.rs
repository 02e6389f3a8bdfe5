//! Names for resources whose program gives none.

use sha2::{Digest, Sha256};

use super::findings::Finding;
use crate::resource::declare::flag::NameStyle;
use crate::resource::lifecycle::record::GeneratedName::{Proposed, Random};
use crate::resource::lifecycle::record::Record;
use crate::resource::path::Path;
use crate::resource::shape::{Shape, ValueType, flag_value};
use crate::resource::value::Value;

const SUFFIX_LENGTH: usize = 7;
const LONGEST_BY_DEFAULT: usize = 255;

/// The stack's `pulumi:autonaming` setting, as it applies to one resource.
#[derive(Clone, Debug, Default)]
pub enum Autonaming {
    #[default]
    Random,
    Propose(String),
    Enforce(String),
    Disable,
}

/// The field with the flag `AutoNamed`.
pub struct NameField {
    pub path: Path,
    keys: Vec<String>,
    style: NameStyle,
    longest: usize,
}

impl NameField {
    pub fn of(shape: &Shape) -> Option<Self> {
        let mut keys = Vec::new();
        let mut shape = shape;
        let is_name = |shape: &Shape| flag_value!(shape, AutoNamed).is_some();
        while !is_name(shape) {
            let field = shape.fields().iter().find(|field| field.shape.any(&is_name))?;
            keys.push(field.name.clone());
            shape = &field.shape;
        }
        let longest = match &shape.kind {
            ValueType::Text { length, .. } => length.max.map(|max| max as usize),
            _ => None,
        };
        Some(Self {
            path: keys.iter().fold(Path::default(), |path, key| path.key(key)),
            keys,
            style: flag_value!(shape, AutoNamed)?,
            longest: longest.unwrap_or(LONGEST_BY_DEFAULT),
        })
    }

    /// Gives `inputs` a name if it has none: the one in `old`, or else a new one. Records that.
    pub fn fill(
        &self,
        inputs: &mut Value,
        old: &Value,
        logical_name: &str,
        seed: &[u8],
        mode: &Autonaming,
    ) -> Option<Finding> {
        let mut parent = &mut *inputs;
        let (last, parents) = self.keys.split_last()?;
        for key in parents {
            let Value::Object(entries) = parent.peek_mut() else { return None };
            parent = entries.entry(key.clone()).or_insert_with(Value::empty_object);
        }
        if parent.get(last).is_some() || parent.is_unknown() {
            return None;
        }
        let (name, origin) = match (self.path.find(old).filter(|name| name.text().is_some()), mode)
        {
            (Some(kept), Autonaming::Enforce(_) | Autonaming::Disable) => (kept.clone(), None),
            (Some(kept), _) => (kept.clone(), Record::of(old).generated_name.or(Some(Proposed))),
            (_, Autonaming::Enforce(name)) => (Value::Text(name.clone()), None),
            (_, Autonaming::Propose(name)) => {
                (Value::Text(self.adapt(name, self.longest)), Some(Proposed))
            }
            (_, Autonaming::Random) => {
                let digest = hex::encode(Sha256::digest([seed, logical_name.as_bytes()].concat()));
                let name = format!("{}{}", self.prefix(logical_name), &digest[..SUFFIX_LENGTH]);
                (Value::Text(name), Some(Random))
            }
            (_, Autonaming::Disable) => {
                let reason = "is required, because automatic naming is disabled".to_owned();
                return Some(Finding::new(self.path.clone(), reason, true));
            }
        };
        parent.set(last, Some(name));
        Record::amend(inputs, |record| record.generated_name = origin);
        None
    }

    fn prefix(&self, logical_name: &str) -> String {
        self.adapt(logical_name, self.longest.saturating_sub(SUFFIX_LENGTH + 1)) + "-"
    }

    fn adapt(&self, name: &str, longest: usize) -> String {
        if self.style == NameStyle::Free {
            return name.chars().take(longest).collect();
        }
        let lower = name.to_lowercase();
        let words = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty());
        let mut label = words.collect::<Vec<_>>().join("-");
        if !label.starts_with(|c: char| c.is_ascii_lowercase()) {
            label.insert(0, 'r');
        }
        label.truncate(longest);
        label.trim_end_matches('-').to_owned()
    }
}
