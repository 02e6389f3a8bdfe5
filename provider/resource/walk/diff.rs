//! Compares saved inputs with new ones. Saved outputs settle what the inputs leave open.

use std::collections::BTreeSet;

use super::compare::{Members, is_blank, is_unidentified, same};
use super::differences::{Differences, Edit, Effect};
use super::view::satisfies;
use crate::resource::path::Path;
use crate::resource::shape::{Shape, ValueType, has};
use crate::resource::value::Value;

/// One property as it was asked for, as it is asked for now, and as it was last read.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
    pub seen: Option<&'a Value>,
}

pub fn diff(shape: &Shape, sides: Sides, ignored: &[Path]) -> Differences {
    let unknowns = sides.new.map(Path::unknowns).unwrap_or_default();
    let mut walk = Walk { ignored, found: Differences { unknowns, ..Differences::default() } };
    walk.children(shape, sides, &Path::default(), Effect::InPlace);
    walk.found
}

struct Walk<'a> {
    ignored: &'a [Path],
    found: Differences,
}

impl Walk<'_> {
    fn value(&mut self, shape: &Shape, sides: Sides, path: &Path, inherited: Effect) {
        let Sides { old, new, .. } = sides;
        if has!(shape, Output)
            || same(shape, old, new)
            || (new.is_none() && has!(shape, ServerFilled))
            || self.is_ignored(path)
        {
            return;
        }
        let effect = match () {
            () if has!(shape, Local) => Effect::StateOnly,
            // Adding a write-only value after an import is no change to the object, so it never
            // replaces.
            () if has!(shape, WriteOnly) && old.is_none() => Effect::InPlace,
            () if has!(shape, Replaces) => Effect::Replace,
            () => inherited,
        };
        if (old.is_none() || effect == Effect::Replace) && is_so_already(shape, sides) {
            return;
        }
        let is_container =
            matches!(shape.kind, ValueType::Object(_) | ValueType::Map(_) | ValueType::List { .. });
        match (old, new) {
            (_, Some(new)) if !is_container || new.is_unknown() => self.add(sides, path, effect),
            (_, None) if !is_container => self.add(sides, path, effect),
            (Some(_), Some(_)) => self.children(shape, sides, path, effect),
            // A block that is added or removed is one change, with the strongest effect of any
            // field in it.
            _ => {
                let within = self.effect_within(shape, sides, path, effect);
                let presence = matches!(shape.kind, ValueType::Object(_)).then_some(effect);
                if let Some(effect) = within.max(presence) {
                    self.add(sides, path, effect);
                }
            }
        }
    }

    fn is_ignored(&self, path: &Path) -> bool {
        self.ignored.iter().any(|pattern| pattern.covers(path))
    }

    fn add(&mut self, sides: Sides, path: &Path, effect: Effect) {
        let edit = match (sides.old, sides.new) {
            (None, _) => Edit::Add,
            (_, None) => Edit::Delete,
            _ => Edit::Update,
        };
        if !self.is_ignored(path) {
            self.found.add(path, edit, effect);
        }
    }

    fn effect_within(&self, shape: &Shape, sides: Sides, path: &Path, e: Effect) -> Option<Effect> {
        let mut inner = Walk { ignored: self.ignored, found: Differences::default() };
        inner.children(shape, sides, path, e);
        inner.found.effect()
    }

    fn children(&mut self, shape: &Shape, sides: Sides, path: &Path, effect: Effect) {
        match &shape.kind {
            ValueType::Object(object) => {
                for field in &object.fields {
                    let sides = Sides {
                        old: field.value_in(sides.old),
                        new: field.value_in(sides.new),
                        seen: sides.seen.and_then(|seen| seen.get(&field.name)),
                    };
                    if sides.old.or(sides.new).is_some() {
                        self.value(&field.shape, sides, &path.key(&field.name), effect);
                    }
                }
            }
            ValueType::Map(item) => {
                let both = sides.old.iter().chain(&sides.new);
                for key in both.flat_map(|map| map.entries().keys()).collect::<BTreeSet<_>>() {
                    self.item(item, sides.map(|map| map.get(key)), &path.key(key), effect);
                }
            }
            ValueType::List { item, .. } if shape.is_set() => {
                self.set(shape, item, sides, path, effect)
            }
            ValueType::List { item, .. } => {
                let longest =
                    sides.old.iter().chain(&sides.new).map(|list| list.items().len()).max();
                for at in 0..longest.unwrap_or(0) {
                    self.item(
                        item,
                        sides.map(|list| list.items().get(at)),
                        &path.index(at),
                        effect,
                    );
                }
            }
            _ => {}
        }
    }

    /// Unlike a field, an item that comes or goes is a change even if it is empty.
    fn item(&mut self, shape: &Shape, sides: Sides, path: &Path, effect: Effect) {
        match (sides.old, sides.new) {
            (Some(_), Some(_)) => self.value(shape, sides, path, effect),
            _ => self.add(sides, path, effect),
        }
    }

    fn set(&mut self, shape: &Shape, item: &Shape, sides: Sides, path: &Path, effect: Effect) {
        let [old, new, seen] = [sides.old, sides.new, sides.seen].map(|s| Members::of(shape, s));
        let mut inner = Walk { ignored: self.ignored, found: Differences::default() };
        // The engine's display looks an index up on both sides, which misleads once an item has
        // moved.
        let mut indexes_mislead = false;
        for (at, each) in sides.new.into_iter().flat_map(Value::items).enumerate() {
            let before = inner.found.by_path.len();
            let (old_at, old) = old.locate(each).unzip();
            let sides = Sides { old, new: Some(each), seen: seen.find(each) };
            inner.item(item, sides, &path.index(at), effect);
            let moved = old_at.is_some_and(|old_at| old_at != at) || is_unidentified(shape, each);
            indexes_mislead |= moved && old.is_some() && inner.found.by_path.len() > before;
        }
        for (at, each) in sides.old.into_iter().flat_map(Value::items).enumerate() {
            if new.find(each).is_none() {
                inner.add(
                    Sides { old: Some(each), new: None, seen: None },
                    &path.index(at),
                    effect,
                );
            }
        }
        match inner.found.effect() {
            Some(effect) if indexes_mislead => self.add(sides, path, effect),
            _ => self.found.by_path.append(&mut inner.found.by_path),
        }
    }
}

/// Whether the new value only spells out what the object was last seen to hold.
fn is_so_already(shape: &Shape, Sides { new, seen, .. }: Sides) -> bool {
    let Some(new) = new.filter(|_| !is_blank(shape, seen)) else { return false };
    !holds_unreadable(shape, new) && satisfies(shape, seen, new)
}

fn holds_unreadable(shape: &Shape, value: &Value) -> bool {
    let mut found = shape.is_unreadable();
    shape.map_children(value, &mut |shape, child| {
        found |= holds_unreadable(shape, child);
        None
    });
    found
}

impl<'a> Sides<'a> {
    fn map(self, part: impl Fn(&'a Value) -> Option<&'a Value>) -> Self {
        let [old, new, seen] = [self.old, self.new, self.seen].map(|side| part(side?));
        Self { old, new, seen }
    }
}
