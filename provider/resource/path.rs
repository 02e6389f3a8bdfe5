//! Property paths in the engine's syntax: `a.b[0]["app.io/name"]`, with `*` in patterns.

use std::fmt;

use super::value::Value;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Key(String),
    Index(usize),
    Any,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path(Vec<Step>);

impl Path {
    /// Reads a path or pattern. Text that is neither is taken as one key, which matches nothing.
    pub fn parse(text: &str) -> Self {
        parse_steps(text).map_or_else(|| Self::default().key(text), Self)
    }

    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.to_owned()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// The top-level property.
    pub fn root(&self) -> &str {
        match self.0.first() {
            Some(Step::Key(key)) => key,
            _ => "",
        }
    }

    /// Whether either lies within the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a == b || *a == Step::Any || *b == Step::Any)
    }

    /// Whether `other` is this path or lies within it.
    pub fn covers(&self, other: &Self) -> bool {
        self.0.len() <= other.0.len() && self.overlaps(other)
    }

    /// Whether this is a whole item of the `list`.
    pub fn names_item_of(&self, list: &Self) -> bool {
        self.0.len() == list.0.len() + 1
            && self.overlaps(list)
            && !matches!(self.0.last(), Some(Step::Key(_)))
    }

    /// This path, cut before any key that the engine's syntax cannot spell.
    pub fn spellable(&self) -> Self {
        let spellable = |step: &&Step| match step {
            Step::Key(key) => !(key.is_empty() || key == "*" || key.ends_with('\\')),
            _ => true,
        };
        Self(self.0.iter().take_while(spellable).cloned().collect())
    }

    pub fn find<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.items().get(*index),
            Step::Any => None,
        })
    }

    /// As [`Self::find`], and marked if it lies within a secret.
    pub fn find_marked(&self, root: &Value) -> Option<Value> {
        let mut ancestors = (0..self.0.len()).map(|length| Self(self.0[..length].to_vec()));
        let is_covered = ancestors.any(|path| path.find(root).is_some_and(Value::is_secret));
        Some(self.find(root)?.clone().secret_if(is_covered))
    }

    /// Where `root` holds unknowns.
    pub fn unknowns(root: &Value) -> Vec<Self> {
        fn collect(value: &Value, path: &Path, found: &mut Vec<Path>) {
            if value.is_unknown() {
                found.push(path.clone());
            } else if value.holds_unknown() {
                for (index, item) in value.items().iter().enumerate() {
                    collect(item, &path.index(index), found);
                }
                for (key, entry) in value.entries() {
                    collect(entry, &path.key(key), found);
                }
            }
        }
        let mut found = Vec::new();
        collect(root, &Self::default(), &mut found);
        found
    }
}

fn parse_steps(mut rest: &str) -> Option<Vec<Step>> {
    let key_or_any = |key: String| if key == "*" { Step::Any } else { Step::Key(key) };
    let mut steps = Vec::new();
    while !rest.is_empty() {
        if let Some(quoted) = rest.strip_prefix("[\"") {
            let mut quotes = quoted.match_indices('"').map(|(at, _)| at);
            let end = quotes.find(|at| !quoted[..*at].ends_with('\\'))?;
            steps.push(key_or_any(quoted[..end].replace("\\\"", "\"")));
            rest = quoted[end + 1..].strip_prefix(']')?;
        } else if let Some(bracketed) = rest.strip_prefix('[') {
            let (index, after) = bracketed.split_once(']')?;
            steps.push(if index == "*" { Step::Any } else { Step::Index(index.parse().ok()?) });
            rest = after;
        } else {
            let bare = rest.strip_prefix('.').unwrap_or(rest);
            let (key, after) = bare.split_at(bare.find(['.', '[']).unwrap_or(bare.len()));
            if key.is_empty() {
                return None;
            }
            steps.push(key_or_any(key.to_owned()));
            rest = after;
        }
    }
    Some(steps).filter(|steps| !steps.is_empty())
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_bare = |key: &str| {
            !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if is_bare(key) && position == 0 => f.write_str(key)?,
                Step::Key(key) if is_bare(key) => write!(f, ".{key}")?,
                Step::Key(key) => write!(f, "[\"{}\"]", key.replace('"', "\\\""))?,
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Any => f.write_str("[*]")?,
            }
        }
        Ok(())
    }
}
