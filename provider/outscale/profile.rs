//! The profiles that Outscale's own tools keep.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value as Json;

use crate::json::at;
use crate::machine::{given, read_text};
use crate::operation::{Error, Result};

#[derive(Default)]
pub struct Profile {
    /// How messages name it.
    pub place: String,
    values: Json,
}

impl Profile {
    /// A missing file or profile is an error only if the user named one.
    pub fn load(
        name: Option<String>,
        file: Option<String>,
        locate: impl Fn(&str) -> PathBuf,
    ) -> Result<Self> {
        let named = name.is_some() || file.is_some();
        let path = locate(file.as_deref().unwrap_or("~/.osc/config.json"));
        let unusable = |why: String| Error::new(format!("{} {why}", path.display()));

        let text = match read_text(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound && !named => "{}".into(),
            read => read.map_err(|error| unusable(format!("cannot be read: {error}")))?,
        };
        // Read untyped, because serde's type errors quote the value, which may be a key.
        let json: Json = serde_json::from_str(&text)
            .map_err(|error| unusable(format!("is not valid JSON: {error}")))?;
        let Json::Object(entries) = json else {
            return Err(unusable("must hold an object from profile names to profiles".into()));
        };
        let mut profiles: BTreeMap<_, _> =
            entries.into_iter().filter(|(_, profile)| profile.is_object()).collect();

        let marked = profiles.iter().find(|(_, profile)| profile["default"] == true);
        let name = name.or(marked.map(|(name, _)| name.clone())).unwrap_or("default".into());
        match profiles.remove(&name) {
            Some(values) => {
                Ok(Self { place: format!("the profile `{name}` in {}", path.display()), values })
            }
            None if named => {
                let names: Vec<_> = profiles.into_keys().collect();
                Err(unusable(format!("has no profile `{name}` (it has {names:?})"))
                    .with_hint("Choose one with `profile` in `flotilla:outscale`, or OSC_PROFILE."))
            }
            None => Ok(Self::default()),
        }
    }

    pub fn text(&self, path: &str) -> Option<String> {
        given(at(&self.values, path).as_str()).map(str::to_owned)
    }
}
