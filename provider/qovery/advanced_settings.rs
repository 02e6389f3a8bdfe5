//! `advancedSettingsJson`: the few keys that a program sets, out of the many that Qovery keeps.
//!
//! Declare it as an `Option<String>` with [`FLAGS`].

use serde_json::{Map, Value as Json};

use super::client::{Collection, Qovery, off_contract};
use crate::json;
use crate::machine::tidy;
use crate::operation::{During, Error, Result};
use crate::resource::{Context, Flag};

pub const FLAGS: [Flag; 3] = [Flag::NotSent, Flag::ComparedBy(meaning), Flag::CheckedBy(is_object)];

type Settings = Map<String, Json>;

/// The advanced settings of one service or cluster.
pub struct AdvancedSettings<'a> {
    cx: &'a Context,
    path: Vec<&'a str>,
    defaults_call: &'static str,
}

impl<'a> AdvancedSettings<'a> {
    /// `defaults_call` is the path of the kind's defaults, such as `defaultJobAdvancedSettings`.
    pub fn of(
        cx: &'a Context,
        collection: &'a Collection,
        id: &'a str,
        defaults_call: &'static str,
    ) -> Self {
        Self { cx, path: collection.path(id, &["advancedSettings"]), defaults_call }
    }

    /// The live values of the keys in `asked`; on an import, all that differ from their defaults.
    pub async fn read(&self, asked: Option<&str>, is_import: bool) -> Result<Option<String>> {
        let mut seen = parse(asked);
        if seen.is_empty() && !is_import {
            return Ok(asked.map(str::to_owned));
        }
        let live = self.fetch(&self.path).await?;
        // Qovery drops a key that it does not know. Such a key keeps the program's value, or it
        // would show as drift for ever.
        for (key, value) in &mut seen {
            *value = live.get(key).unwrap_or(value).clone();
        }
        if is_import {
            let defaults = self.fetch(&[self.defaults_call]).await?;
            seen.extend(live.into_iter().filter(|(key, value)| !same(defaults.get(key), value)));
        }
        Ok((!seen.is_empty()).then(|| Json::Object(seen).to_string()))
    }

    /// Sets the keys in `wanted`, and puts those that only `earlier` inputs had back to their
    /// defaults. `live` is what [`Self::read`] gave. Returns whether anything was written.
    pub async fn write(
        &self,
        wanted: Option<&str>,
        live: Option<&str>,
        earlier: &[Option<&str>],
    ) -> Result<bool> {
        let is_as_wanted = |text: &Option<&str>| canonical(*text) == canonical(wanted);
        if is_as_wanted(&live) && earlier.iter().all(is_as_wanted) {
            return Ok(false);
        }
        let mut changes = parse(wanted);
        let mut dropped = json::map(earlier.iter().flat_map(|text| parse(*text)));
        dropped.retain(|key, _| !changes.contains_key(key));
        if !dropped.is_empty() {
            let defaults = self.fetch(&[self.defaults_call]).await?;
            changes.extend(defaults.into_iter().filter(|(key, _)| dropped.contains_key(key)));
        }

        let mut settings = self.fetch(&self.path).await?;
        changes.retain(|key, value| !same(settings.get(key), value));
        if changes.is_empty() {
            return Ok(false);
        }
        settings.extend(changes.clone());
        let qovery = self.cx.platform::<Qovery>()?;
        let saved = qovery.put(&self.path).json(&settings.into()).send(self.cx).await;
        let saved = saved.during("saving the advanced settings")?.json;
        let is_whole = saved.as_object().is_some_and(|saved| !saved.is_empty());
        for key in changes.keys().filter(|key| is_whole && saved.get(key).is_none()) {
            self.cx.warn(format!("Qovery has no advanced setting `{key}`, and ignored it"));
        }
        changes.retain(|key, _| dropped.contains_key(key));
        self.verify_reset(&changes).await?;
        Ok(true)
    }

    /// A read shows only the keys that the program has, so it cannot verify those that it dropped.
    async fn verify_reset(&self, defaults: &Settings) -> Result<()> {
        if defaults.is_empty() {
            return Ok(());
        }
        let live = self.fetch(&self.path).await?;
        let is_left = |(key, default): &(&String, &Json)| {
            live.get(*key).is_some_and(|value| !same(Some(value), default))
        };
        let Some((key, _)) = defaults.iter().find(is_left) else { return Ok(()) };
        let flaw =
            format!("Qovery accepted the write, but `advancedSettingsJson` still sets `{key}`");
        if !self.cx.warns_of_mismatch()? {
            return Err(Error::new(flaw).with_hint("The next `pulumi up` tries again."));
        }
        self.cx.warn(flaw);
        Ok(())
    }

    async fn fetch(&self, path: &[&str]) -> Result<Settings> {
        let answer = self.cx.platform::<Qovery>()?.get(path).fetch(self.cx).await;
        match answer.during("reading the advanced settings")? {
            Json::Object(settings) if !settings.is_empty() => Ok(settings),
            _ => Err(off_contract("advanced settings")),
        }
    }
}

fn try_parse(text: &str) -> serde_json::Result<Json> {
    match tidy(text) {
        "" => Ok(Settings::new().into()),
        text => serde_json::from_str(text),
    }
}

fn parse(text: Option<&str>) -> Settings {
    match try_parse(text.unwrap_or_default()) {
        Ok(Json::Object(settings)) => settings,
        _ => Settings::new(),
    }
}

fn is_object(text: &str) -> Result<(), String> {
    match try_parse(text) {
        Ok(Json::Object(_)) => Ok(()),
        Ok(_) => Err("must be a JSON object, such as {\"some.key\": 1}".to_owned()),
        Err(error) => Err(format!("is not valid JSON: {error}")),
    }
}

/// Qovery takes `"60"` for `60` and `"true"` for `true`, and may answer with either.
fn coerced(value: &Json) -> Json {
    let parsed = value.as_str().and_then(|text| serde_json::from_str::<Json>(text).ok());
    let value =
        parsed.as_ref().filter(|json| json.is_number() || json.is_boolean()).unwrap_or(value);
    value.as_f64().map_or_else(|| value.clone(), Json::from)
}

fn same(known: Option<&Json>, value: &Json) -> bool {
    known.is_some_and(|known| coerced(known) == coerced(value))
}

fn canonical(text: Option<&str>) -> Settings {
    let mut settings = parse(text);
    settings.values_mut().for_each(|value| *value = coerced(value));
    settings.sort_keys();
    settings
}

pub fn meaning(text: &str) -> String {
    let settings = canonical(Some(text));
    if settings.is_empty() { String::new() } else { Json::Object(settings).to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_compare_by_meaning() {
        let typed = "\u{feff}{\r\n \"b\": \"true\", \"a\": \"60\", \"c\": \"x\"}\r\n";
        assert_eq!(meaning(typed), meaning(r#"{"a":60.0,"b":true,"c":"x"}"#));
        assert_ne!(meaning(r#"{"a":60}"#), meaning(r#"{"a":61}"#));
        assert_eq!(meaning("{ }"), meaning(""));
    }

    #[test]
    fn only_an_object_is_accepted() {
        assert!(is_object("[1]").is_err());
        assert!(is_object("{\"a\": }").unwrap_err().contains("line 1"));
    }
}
