//! The outcome of Diff, and what a resource may amend in it.

use std::collections::BTreeMap;

use crate::resource::path::Path;
use crate::resource::shape::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Add,
    Delete,
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Nothing is sent to the vendor.
    StateOnly,
    InPlace,
    Replace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference {
    pub edit: Edit,
    pub effect: Effect,
}

/// The paths that change. In the methods, a path also stands for everything below it.
#[derive(Clone, Debug, Default)]
pub struct Differences {
    /// The resource's inputs, while its own `diff` amends these.
    pub(in crate::resource) shape: Option<&'static Shape>,
    pub(crate) by_path: BTreeMap<Path, Difference>,
    pub(crate) delete_first: bool,
    /// An update is due even if no path changes.
    pub(crate) has_work_left: bool,
    pub(in crate::resource) unknowns: Vec<Path>,
    pub(in crate::resource) refusals: Vec<String>,
    pub(in crate::resource) warnings: Vec<String>,
}

impl Differences {
    pub fn changes(&self, path: &str) -> bool {
        let path = self.path(path);
        self.by_path.keys().any(|changed| changed.overlaps(&path))
    }

    pub fn is_unknown(&self, path: &str) -> bool {
        let path = self.path(path);
        self.unknowns.iter().any(|unknown| unknown.overlaps(&path))
    }

    pub fn replaces(&self) -> bool {
        self.effect() == Some(Effect::Replace)
    }

    /// Makes any change at `path` a replacement.
    pub fn replace_on(&mut self, path: &str) {
        self.set_effect(path, Effect::Replace);
    }

    /// Makes any change at `path` an update, whatever its flags say.
    pub fn update_on(&mut self, path: &str) {
        self.set_effect(path, Effect::InPlace);
    }

    /// Drops any change at `path`.
    pub fn ignore(&mut self, path: &str) {
        let path = self.path(path);
        self.by_path.retain(|changed, _| !path.covers(changed));
    }

    /// Asks for an update although the inputs at `path` are as they were.
    pub fn force_update(&mut self, path: &str) {
        self.add(&self.path(path), Edit::Update, Effect::InPlace);
    }

    /// Old and new cannot coexist, for a reason that `Description::unique_by` cannot express.
    pub fn delete_before_replace(&mut self) {
        self.delete_first = true;
    }

    /// Fails the preview if `path` changes and is known. Say why, and how to do it on purpose.
    pub fn refuse(&mut self, path: &str, reason: impl AsRef<str>) {
        if self.changes(path) && !self.is_unknown(path) {
            self.refusals.push(format!("`{path}` {}", reason.as_ref()));
        }
    }

    /// Fails the preview of a replacement, also of one for an unknown value: with a parent that
    /// is deleted first, there is no later moment to refuse.
    pub fn refuse_replacement(&mut self, reason: impl Into<String>) {
        if self.replaces() {
            self.refusals.push(reason.into());
        }
    }

    /// Shows `warning` in every preview and update, for a resource that needs no step.
    pub fn warn_if_unchanged(&mut self, warning: impl Into<String>) {
        if self.effect().is_none() {
            self.warnings.push(warning.into());
        }
    }

    fn path(&self, text: &str) -> Path {
        self.shape.map_or_else(|| Path::parse(text), |shape| shape.path(text))
    }

    /// Keeps only the amendments that all of `amended` agree on.
    pub(in crate::resource) fn with_agreed(mut self, amended: Vec<Self>) -> Self {
        let paths = amended.iter().chain([&self]).flat_map(|each| each.by_path.keys());
        for path in paths.cloned().collect::<Vec<_>>() {
            let mut verdicts = amended.iter().map(|each| each.by_path.get(&path));
            match verdicts.next().filter(|first| verdicts.all(|other| other == *first)) {
                Some(Some(agreed)) => self.by_path.insert(path, *agreed),
                Some(None) => self.by_path.remove(&path),
                None => None,
            };
        }
        // Deleting first is never wrong for a replacement that may collide.
        self.delete_first |= amended.iter().any(|each| each.delete_first);
        let refusals = amended.iter().take(1).flat_map(|first| &first.refusals);
        let agreed = refusals.filter(|it| amended.iter().all(|each| each.refusals.contains(it)));
        self.refusals = agreed.cloned().collect();
        self.warnings = amended.into_iter().next().map(|first| first.warnings).unwrap_or_default();
        self
    }

    fn set_effect(&mut self, path: &str, effect: Effect) {
        let path = self.path(path);
        let matching = self.by_path.iter_mut().filter(|(changed, _)| changed.overlaps(&path));
        matching.for_each(|(_, difference)| difference.effect = effect);
    }

    /// The strongest effect of any change, if there is one.
    pub(in crate::resource) fn effect(&self) -> Option<Effect> {
        self.by_path.values().map(|difference| difference.effect).max()
    }

    pub(in crate::resource) fn add(&mut self, path: &Path, edit: Edit, effect: Effect) {
        let spellable = path.spellable();
        let edit = if spellable == *path { edit } else { Edit::Update };
        let merge = |other: &mut Difference| {
            *other = Difference { edit: Edit::Update, effect: other.effect.max(effect) };
        };
        self.by_path.entry(spellable).and_modify(merge).or_insert(Difference { edit, effect });
    }
}
