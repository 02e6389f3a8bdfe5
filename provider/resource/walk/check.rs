//! Holds inputs against their shape, and fills in defaults.

use super::compare::{Members, is_blank};
use super::findings::Finding;
use crate::resource::codec::fits;
use crate::resource::path::Path;
use crate::resource::shape::{Bounds, Choice, Object, Shape, ValueType, flag_value, has};
use crate::resource::value::{Map, Value};

/// The checked form of `inputs`, and what is wrong with it. No reason quotes a value.
pub fn check(shape: &Shape, inputs: &Value) -> (Value, Vec<Finding>) {
    let mut checker = Checker(Vec::new());
    (checker.value(shape, inputs, &Path::default()), checker.0)
}

/// The candidate that `typed` is most likely a typo of.
pub fn closest<'a>(typed: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |text: &str| -> String {
        text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).take(100).collect()
    };
    let typed = fold(typed);
    let scored = candidates.map(|each| (strsim::jaro_winkler(&typed, &fold(each)), each));
    scored.filter(|(score, _)| *score > 0.82).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

/// An ending for a message about `typed`; empty if no candidate is close.
pub fn did_you_mean<'a>(typed: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    closest(typed, candidates).map(|each| format!(": did you mean `{each}`?")).unwrap_or_default()
}

struct Checker(Vec<Finding>);

impl Checker {
    fn fail(&mut self, path: &Path, reason: impl Into<String>) {
        self.0.push(Finding::new(path.clone(), reason.into(), true));
    }

    fn warn(&mut self, path: &Path, reason: impl Into<String>) {
        self.0.push(Finding::new(path.clone(), reason.into(), false));
    }

    fn value(&mut self, shape: &Shape, value: &Value, path: &Path) -> Value {
        if let Some(advice) = flag_value!(shape, Deprecated) {
            self.warn(path, format!("is deprecated. {advice}"));
        }
        if has!(shape, InId) && value.is_secret() {
            self.warn(path, "is part of the resource's ID, which Pulumi stores in plain text");
        }
        if value.is_unknown() {
            return value.clone();
        }
        if !fits(shape, value) {
            self.fail(path, mistyped(shape, value));
            return value.clone();
        }
        let checked = match (&shape.kind, value.peek()) {
            (ValueType::Object(object), _) => self.object(object, value, path),
            (ValueType::List { item, length }, Value::List(items)) => {
                self.bounded(*length, items.len() as f64, path, "must have", " items");
                let items = items.iter().enumerate();
                let list = items.map(|(at, v)| self.value(item, v, &path.index(at))).collect();
                let list = Value::List(list);
                self.distinct(shape, &list, path);
                list
            }
            (ValueType::Map(item), Value::Object(entries)) => {
                let check =
                    |(key, v): (&String, _)| (key.clone(), self.value(item, v, &path.key(key)));
                Value::object(entries.iter().map(check))
            }
            (_, scalar) => {
                self.scalar(shape, scalar, path);
                scalar.clone()
            }
        };
        checked.secret_if(value.is_secret())
    }

    fn object(&mut self, object: &Object, value: &Value, path: &Path) -> Value {
        let names = || object.fields.iter().map(|field| field.name.as_str());
        for key in value.entries().keys() {
            // Keys that start with `__` are other tools' bookkeeping.
            if !key.starts_with("__") && !names().any(|name| name == key) {
                let reason = format!("is not a known property{}", did_you_mean(key, names()));
                self.fail(&path.key(key), reason);
            }
        }
        let mut checked = Map::new();
        for field in object.fields.iter().filter(|field| !has!(field.shape, Output)) {
            let path = || path.key(&field.name);
            match field.value_in(Some(value)) {
                Some(given) => {
                    checked.insert(field.name.clone(), self.value(&field.shape, given, &path()));
                }
                None if field.is_required_input() => self.fail(&path(), "is required"),
                None => {}
            }
        }
        Value::Object(checked)
    }

    fn scalar(&mut self, shape: &Shape, value: &Value, path: &Path) {
        let before = self.0.len();
        match (&shape.kind, value) {
            (ValueType::Integer(range) | ValueType::Number(range), Value::Number(number)) => {
                self.bounded(*range, *number, path, "must be", "");
            }
            (ValueType::Text { length, pattern }, Value::Text(text)) => {
                self.bounded(
                    *length,
                    text.chars().count() as f64,
                    path,
                    "must have",
                    " characters",
                );
                if let Some(pattern) = pattern.as_ref().filter(|pattern| !pattern.matches(text)) {
                    self.fail(path, format!("must match `{}`", pattern.source));
                }
            }
            (ValueType::Choice(choice), Value::Text(text)) => {
                self.choice(shape, choice, text, path)
            }
            (ValueType::Either(shapes), _) => {
                let fitting = shapes.iter().find(|shape| fits(shape, value));
                fitting.inspect(|shape| self.scalar(shape, value, path));
            }
            _ => {}
        }
        if has!(shape, SelectsTarget) && value.text().is_some_and(|text| text.trim().is_empty()) {
            self.0.truncate(before);
            return self.fail(path, "is empty. Give it a value, or remove it to use the default");
        }
        if let (Some(rule), Value::Text(text)) = (flag_value!(shape, CheckedBy), value)
            && let Err(reason) = rule(text)
        {
            // The field's own rule gives a better message than the general one.
            self.0.truncate(before);
            self.fail(path, reason);
        }
    }

    fn choice(&mut self, shape: &Shape, choice: &Choice, text: &str, path: &Path) {
        let known = || choice.variants.iter().map(|variant| variant.text.as_str());
        let miscased = known().any(|each| each.eq_ignore_ascii_case(text));
        if known().any(|each| each == text) || (miscased && has!(shape, IgnoresCase)) {
            return;
        }
        let all = known().collect::<Vec<_>>().join(", ");
        let guess = did_you_mean(text, known());
        if choice.open && !miscased && !is_blank(shape, Some(&Value::Text(text.to_owned()))) {
            self.warn(path, format!("is sent as it is, but is none of {all}{guess}"));
        } else {
            self.fail(path, format!("must be one of {all}{guess}"));
        }
    }

    fn bounded(&mut self, bounds: Bounds, actual: f64, path: &Path, verb: &str, unit: &str) {
        match bounds {
            Bounds { min: Some(1.0), .. } if actual < 1.0 && !unit.is_empty() => {
                self.fail(path, "must not be empty");
            }
            Bounds { min: Some(min), .. } if actual < min => {
                self.fail(path, format!("{verb} at least {min}{unit}"));
            }
            Bounds { max: Some(max), .. } if actual > max => {
                self.fail(path, format!("{verb} at most {max}{unit}"));
            }
            _ => {}
        }
    }

    fn distinct(&mut self, shape: &Shape, list: &Value, path: &Path) {
        let Some(keys) = flag_value!(shape, KeyedBy) else { return };
        let members = Members::of(shape, Some(list));
        for (at, item) in list.items().iter().enumerate() {
            if let Some((first, _)) = members.locate(item).filter(|(first, _)| *first < at) {
                let reason = format!("has the same `{}` as item {first}", keys.join("` and `"));
                self.fail(&path.index(at), reason);
            }
        }
    }
}

fn mistyped(shape: &Shape, value: &Value) -> String {
    let found = match value.peek() {
        Value::Bool(_) => "a boolean",
        Value::Number(number) if number.fract() == 0.0 => "a number",
        Value::Number(_) => "a fraction",
        Value::Text(_) => "text",
        Value::List(_) => "a list",
        Value::Object(_) => "an object",
        _ => "null",
    };
    let advice = match (&shape.kind, value.peek()) {
        // `1.30` has become 1.3 by now, so it cannot be turned back into text.
        (ValueType::Text { .. }, Value::Number(_) | Value::Bool(_)) => ": put it in quotes",
        _ => "",
    };
    format!("must be {}, not {found}{advice}", type_name(shape))
}

fn type_name(shape: &Shape) -> String {
    match &shape.kind {
        ValueType::Bool => "a boolean".into(),
        ValueType::Integer(_) => "a whole number".into(),
        ValueType::Number(_) => "a number".into(),
        ValueType::Text { .. } | ValueType::Choice(_) => "text".into(),
        ValueType::List { .. } => "a list".into(),
        ValueType::Map(_) | ValueType::Object(_) | ValueType::Any => "an object".into(),
        ValueType::Either(shapes) => shapes.iter().map(type_name).collect::<Vec<_>>().join(" or "),
    }
}
