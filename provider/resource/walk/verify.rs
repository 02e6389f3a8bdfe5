//! Holds a live object against what a write asked for, removals included.

use std::collections::BTreeSet;

use super::compare::{Members, is_blank, same};
use super::view::satisfies;
use crate::resource::path::Path;
use crate::resource::shape::{Shape, ValueType, has};
use crate::resource::value::Value;

/// One property as the program has it now, and as its earlier inputs had it.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub now: Option<&'a Value>,
    pub earlier: &'a [&'a Value],
}

/// Where `live` is not as `asked`. What the program has never set is not judged.
pub fn mismatches(shape: &Shape, asked: Asked, live: &Value, ignored: &[Path]) -> Vec<Path> {
    let mut walk = Walk { ignored, found: BTreeSet::new() };
    walk.value(shape, asked, Some(live), &Path::default());
    walk.found.into_iter().collect()
}

struct Walk<'a> {
    ignored: &'a [Path],
    found: BTreeSet<Path>,
}

impl Walk<'_> {
    fn value(&mut self, shape: &Shape, asked: Asked, live: Option<&Value>, path: &Path) {
        let is_unjudged = match asked.now {
            Some(_) => false,
            None if has!(shape, ServerFilled | ResetsToVendorDefault) => true,
            None => asked.earlier.is_empty() && !has!(shape, AlwaysManaged),
        };
        if is_unjudged || shape.is_unreadable() || has!(shape, Output | Adjusted) {
            return;
        }
        match (&shape.kind, asked.now, live) {
            (ValueType::Map(item), ..) => self.map(shape, item, asked, live, path),
            (ValueType::List { item, .. }, ..) if shape.is_set() => {
                self.set(shape, item, asked, live, path);
            }
            (ValueType::Object(object), Some(_), Some(live)) => {
                for field in &object.fields {
                    let earlier = within(asked.earlier, |each| each.get(&field.name));
                    let asked = Asked { now: field.value_in(asked.now), earlier: &earlier };
                    self.value(&field.shape, asked, live.get(&field.name), &path.key(&field.name));
                }
            }
            (ValueType::List { item, .. }, Some(now), Some(live))
                if now.items().len() == live.items().len() =>
            {
                for (at, (now, live)) in now.items().iter().zip(live.items()).enumerate() {
                    let earlier = within(asked.earlier, |each| each.items().get(at));
                    let asked = Asked { now: Some(now), earlier: &earlier };
                    self.value(item, asked, Some(live), &path.index(at));
                }
            }
            (_, Some(now), _) => self.report_if(!satisfies(shape, live, now), path),
            (_, None, None) => {}
            (_, None, Some(live)) => {
                let remains = has!(shape, AlwaysManaged)
                    || asked.earlier.iter().any(|each| satisfies(shape, Some(live), each));
                self.report_if(remains && !is_off(shape, live), path);
            }
        }
    }

    fn map(&mut self, map: &Shape, item: &Shape, asked: Asked, live: Option<&Value>, path: &Path) {
        let sides = asked.now.iter().chain(asked.earlier);
        for key in sides.flat_map(|side| side.entries().keys()).collect::<BTreeSet<_>>() {
            let earlier = within(asked.earlier, |each| each.get(key));
            let [now, live] = [asked.now, live].map(|side| side?.get(key));
            match (now, live) {
                (Some(_), Some(_)) => {
                    self.value(item, Asked { now, earlier: &earlier }, live, &path.key(key));
                }
                (None, _) if has!(map, ResetsToVendorDefault) => {}
                _ => self.report_if(now.is_some() != live.is_some(), &path.key(key)),
            }
        }
    }

    fn set(&mut self, set: &Shape, item: &Shape, asked: Asked, live: Option<&Value>, path: &Path) {
        let (live, wanted) = (Members::of(set, live), Members::of(set, asked.now));
        let before: Vec<_> = asked.earlier.iter().map(|it| Members::of(set, Some(it))).collect();
        for (at, now) in asked.now.into_iter().flat_map(Value::items).enumerate() {
            let earlier: Vec<_> = before.iter().filter_map(|members| members.find(now)).collect();
            let asked = Asked { now: Some(now), earlier: &earlier };
            match live.find(now) {
                Some(live) => self.value(item, asked, Some(live), &path.index(at)),
                None => self.report_membership(true, &path.index(at)),
            }
        }
        // A dropped item has no index in the program, so the set is named.
        let mut dropped = asked.earlier.iter().flat_map(|each| each.items());
        let remains = dropped.any(|each| wanted.find(each).is_none() && live.find(each).is_some());
        self.report_membership(remains && !has!(set, ResetsToVendorDefault), path);
    }

    /// Ignoring a field of the items does not excuse an item that is missing, or left over.
    fn report_membership(&mut self, differs: bool, path: &Path) {
        if differs
            && !self
                .ignored
                .iter()
                .any(|pattern| pattern.covers(path) || pattern.names_item_of(path))
        {
            self.found.insert(path.clone());
        }
    }

    fn report_if(&mut self, differs: bool, path: &Path) {
        // `ignoreChanges` keeps an update away from a path, and so from any block around it.
        if differs && !self.ignored.iter().any(|pattern| pattern.overlaps(path)) {
            self.found.insert(path.clone());
        }
    }
}

fn within<'a>(
    values: &[&'a Value],
    part: impl Fn(&'a Value) -> Option<&'a Value>,
) -> Vec<&'a Value> {
    values.iter().filter_map(|value| part(value)).collect()
}

/// Whether it is how an API spells a setting that is not there: empty, false, zero or all defaults.
fn is_off(shape: &Shape, live: &Value) -> bool {
    match (&shape.kind, live.peek()) {
        (_, Value::Bool(flag)) => !flag,
        (_, Value::Number(number)) => *number == 0.0,
        (ValueType::Object(object), _) => object.fields.iter().all(|field| {
            has!(field.shape, Output | ServerFilled | ResetsToVendorDefault)
                || live.get(&field.name).is_none_or(|value| {
                    is_off(&field.shape, value)
                        || same(&field.shape, Some(value), field.default.as_ref())
                })
        }),
        _ => is_blank(shape, Some(live)),
    }
}
