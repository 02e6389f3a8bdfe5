//! JSONPath templates, evaluated as `kubectl get -o jsonpath` does.
//!
//! That dialect is not RFC 9535's: `['a.b']` means `.a.b`, an index past the end is an error, and
//! a template can hold text and `range` loops.

mod parse;

use std::cmp::Ordering;

use serde_json::Value as Json;

/// Each union in a path, and each loop in a loop, can multiply what is selected.
const MOST_VALUES: usize = 10_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug, PartialEq)]
enum Part {
    Text(String),
    Path(Vec<Step>),
    Range(Vec<Step>, Vec<Part>),
}

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Field(String),
    /// `.*`
    Children,
    /// `..`
    Descendants,
    Index(i64),
    Slice {
        start: Option<i64>,
        end: Option<i64>,
        stride: usize,
    },
    Union(Vec<Vec<Step>>),
    /// Keeps the items in which the path exists, and passes the test if there is one.
    Filter(Vec<Step>, Option<Test>),
}

#[derive(Clone, Debug, PartialEq)]
struct Test {
    passing: &'static [Ordering],
    against: Operand,
}

#[derive(Clone, Debug, PartialEq)]
enum Operand {
    Literal(Json),
    Path(Vec<Step>),
}

impl Template {
    /// The braces and the first dot are optional: `status.phase` is `{.status.phase}`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        match text.chars().next() {
            None => Err("it is empty".to_owned()),
            Some('{') => parse::template(text),
            Some('.' | '$' | '[') => parse::template(&format!("{{{text}}}")),
            Some(_) => parse::template(&format!("{{.{text}}}")),
        }
        .map(Self)
    }

    /// What is missing gives empty text.
    pub fn render(&self, object: &Json) -> Result<String, String> {
        render(&self.0, object, &mut 0)
    }
}

fn render(parts: &[Part], value: &Json, rounds: &mut usize) -> Result<String, String> {
    let print = |found: &Json| found.as_str().map_or_else(|| found.to_string(), str::to_owned);
    let rendered = parts.iter().map(|part| match part {
        Part::Text(text) => Ok(text.clone()),
        Part::Path(steps) => {
            Ok(select(steps, value)?.into_iter().map(print).collect::<Vec<_>>().join(" "))
        }
        Part::Range(steps, body) => {
            let items = select(steps, value)?;
            *rounds += items.len();
            if *rounds > MOST_VALUES {
                return Err(format!("its loops run more than {MOST_VALUES} times"));
            }
            items.into_iter().map(|each| render(body, each, rounds)).collect()
        }
    });
    rendered.collect()
}

fn select<'a>(steps: &[Step], start: &'a Json) -> Result<Vec<&'a Json>, String> {
    steps.iter().try_fold(vec![start], |values, step| {
        let mut found = Vec::new();
        for value in values {
            found.extend(step.take(value)?);
            if found.len() > MOST_VALUES {
                return Err(format!("it selects more than {MOST_VALUES} values"));
            }
        }
        Ok(found)
    })
}

fn children(value: &Json) -> Vec<&Json> {
    match value {
        Json::Object(fields) => fields.values().collect(),
        Json::Array(items) => items.iter().collect(),
        _ => Vec::new(),
    }
}

fn descendants(value: &Json) -> Vec<&Json> {
    match children(value) {
        none if none.is_empty() => none,
        children => [value].into_iter().chain(children.into_iter().flat_map(descendants)).collect(),
    }
}

impl Step {
    fn take<'a>(&self, value: &'a Json) -> Result<Vec<&'a Json>, String> {
        let list = || value.as_array().ok_or("it indexes something that is not a list");
        let position = |at: i64, length: usize| {
            usize::try_from(if at < 0 { at + length as i64 } else { at }).unwrap_or(usize::MAX)
        };
        let outside = |length: usize| format!("it indexes past the end of a list of {length}");
        Ok(match self {
            _ if value.is_null() => Vec::new(),
            Self::Field(name) => value.get(name).into_iter().collect(),
            Self::Children => children(value),
            Self::Descendants => descendants(value),
            Self::Index(at) => {
                let (list, length) = (list()?, list()?.len());
                vec![list.get(position(*at, length)).ok_or_else(|| outside(length))?]
            }
            Self::Slice { start, end, stride } => {
                let (list, length) = (list()?, list()?.len());
                let start = start.map_or(0, |at| position(at, length));
                let end = end.map_or(length, |at| position(at, length));
                let slice = if start == end { Some(&[][..]) } else { list.get(start..end) };
                slice.ok_or_else(|| outside(length))?.iter().step_by(*stride).collect()
            }
            Self::Union(paths) => {
                let found: Result<Vec<_>, _> =
                    paths.iter().map(|path| select(path, value)).collect();
                found?.concat()
            }
            Self::Filter(path, test) => {
                let mut kept = Vec::new();
                for item in list()? {
                    let passes = match (&select(path, item)?[..], test) {
                        ([], _) => false,
                        (_, None) => true,
                        (found, Some(test)) => test.passes(found, item)?,
                    };
                    kept.extend(passes.then_some(item));
                }
                kept
            }
        })
    }
}

impl Test {
    fn passes(&self, left: &[&Json], item: &Json) -> Result<bool, String> {
        let right = match &self.against {
            Operand::Literal(value) => vec![value],
            Operand::Path(steps) => select(steps, item)?,
        };
        let order = match (left, &right[..]) {
            (_, []) => return Ok(false),
            ([Json::String(left)], [Json::String(right)]) => Some(left.cmp(right)),
            ([Json::Bool(left)], [Json::Bool(right)]) => Some(left.cmp(right)),
            ([Json::Number(left)], [Json::Number(right)]) => {
                left.as_f64().partial_cmp(&right.as_f64())
            }
            _ => None,
        };
        Ok(self.passing.contains(&order.ok_or("its filter compares values of different types")?))
    }
}

#[cfg(test)]
mod tests;
