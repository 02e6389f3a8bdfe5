//! Adds and removes entries, and keeps the order and references that Pulumi checks.

use std::collections::BTreeMap;

use super::checkpoint::{Checkpoint, Entry};

const LISTS: [&str; 2] = ["dependencies", "replaceWith"];
type ByProperty = BTreeMap<String, Option<Vec<String>>>;

impl Entry {
    /// The URNs of all that must come before it, but for its provider.
    fn references(&self) -> Vec<String> {
        let by_property = self.get::<ByProperty>("propertyDependencies").into_values().flatten();
        let lists = LISTS.iter().map(|key| self.get(key)).chain(by_property);
        lists.flatten().chain([self.text("parent"), self.text("deletedWith")]).collect()
    }

    fn retain_references(&mut self, exists: impl Fn(&String) -> bool, foster_parent: &str) {
        if self.references().iter().all(|urn| urn.is_empty() || exists(urn)) {
            return;
        }
        for key in LISTS {
            self.set(key, Vec::from_iter(self.get::<Vec<String>>(key).into_iter().filter(&exists)));
        }
        let mut by_property: ByProperty = self.get("propertyDependencies");
        by_property.values_mut().flatten().for_each(|urns| urns.retain(&exists));
        self.set("propertyDependencies", by_property);
        if !exists(&self.text("deletedWith")) {
            self.remove("deletedWith");
        }
        if !exists(&self.text("parent")) {
            self.set("parent", foster_parent);
        }
    }
}

impl Checkpoint {
    /// The position of the entry that the program means by this URN.
    pub fn current(&self, urn: &str) -> Option<usize> {
        self.resources.iter().position(|entry| entry.urn() == urn && !entry.is("delete"))
    }

    /// Saves a new object as the engine would have. The one that it replaces is left for deletion,
    /// unless that has been deleted already.
    pub fn add(&mut self, mut entry: Entry) {
        let urns: Vec<_> = self.resources.iter().map(Entry::urn).collect();
        let root = self.resources.iter().find(|each| each.text("type") == "pulumi:pulumi:Stack");
        entry
            .retain_references(|urn| urns.contains(urn), &root.map(Entry::urn).unwrap_or_default());

        let provider = entry.text("provider");
        let provider = self.resources.iter().position(|each| each.is_provider(&provider));
        let first = |urn: &String| urns.iter().position(|each| each == urn);
        let last_needed = entry.references().iter().filter_map(first).chain(provider).max();
        let (at, urn) = (last_needed.map_or(0, |last| last + 1), entry.urn());
        let replaced = self.current(&urn).filter(|_| !entry.is("delete"));
        self.resources.insert(at, entry);
        match replaced.map(|old| old + usize::from(old >= at)) {
            Some(old) if self.resources[old].is("pendingReplacement") => self.drop_entry(old),
            Some(old) => self.resources[old].set("delete", true),
            None => {}
        }
    }

    /// Removes an entry as a refresh does, with the references that would be left dangling.
    pub fn drop_entry(&mut self, at: usize) {
        let dropped = self.resources.remove(at);
        let (urn, parent) = (dropped.urn(), dropped.text("parent"));
        for entry in self.resources.iter_mut().take_while(|entry| entry.urn() != urn) {
            entry.retain_references(|each| *each != urn, &parent);
        }
    }

    /// Has an entry depend on whatever `intended` does too, so that it is deleted before those.
    pub fn add_dependencies(&mut self, at: usize, intended: &Entry) {
        let mut dependencies: Vec<String> = self.resources[at].get("dependencies");
        for urn in intended.get::<Vec<String>>("dependencies") {
            if !dependencies.contains(&urn) && self.resources[..at].iter().any(|it| it.urn() == urn)
            {
                dependencies.push(urn);
            }
        }
        self.resources[at].set("dependencies", dependencies);
    }
}
