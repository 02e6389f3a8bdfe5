//! Finds which object's ID or output a text is, and keeps the dependencies free of cycles.

use std::collections::{BTreeSet, HashMap};

use super::secrets::SHORTEST;
use crate::resource::Value;
use crate::resource::discover::Discovered;
use crate::resource::lifecycle::ResourceType;
use crate::resource::shape::has;

const REVISION: &str = "revision";

/// The references between discovered objects, each of which goes by its position in the list.
pub struct Links<'a> {
    objects: &'a [Discovered],
    /// Each ID, host and secret output, by its text in lower case: the object that has it, and the
    /// output's name.
    outputs: HashMap<String, (usize, &'a str)>,
    /// What each object depends on so far.
    edges: Vec<BTreeSet<usize>>,
}

impl<'a> Links<'a> {
    pub fn new(objects: &'a [Discovered], types: &[&ResourceType]) -> Self {
        let mut outputs = HashMap::new();
        for (at, (object, resource)) in objects.iter().zip(types).enumerate() {
            for field in resource.outputs().fields() {
                let text = object.state.outputs.get(&field.name).and_then(Value::text);
                let is_worth_it = has!(field.shape, Secret) || field.name.ends_with("Host");
                let is_its_own = |text: &&str| text.len() >= SHORTEST && *text != "localhost";
                if let Some(text) = text.filter(is_its_own).filter(|_| is_worth_it) {
                    outputs.insert(text.to_lowercase(), (at, field.name.as_str()));
                }
            }
            if !object.borrows_id {
                outputs.insert(object.state.id.to_lowercase(), (at, "id"));
            }
        }
        Self { objects, outputs, edges: vec![BTreeSet::new(); objects.len()] }
    }

    fn with_id(&self, id: &str) -> Option<usize> {
        self.outputs.get(&id.to_lowercase()).filter(|(_, name)| *name == "id").map(|(at, _)| *at)
    }

    /// What the object was listed under, or depended on in Terraform.
    fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        let object = &self.objects[at];
        let named = |name: &String| self.objects.iter().position(|it| it.logical_name == *name);
        let parent = object.parent_id.as_deref().and_then(|id| self.with_id(id));
        parent.into_iter().chain(object.earlier.dependencies.iter().filter_map(named))
    }

    fn reaches(&self, from: usize, to: usize) -> bool {
        let (mut seen, mut next) = (BTreeSet::new(), vec![from]);
        while let Some(at) = next.pop() {
            if seen.insert(at) {
                next.extend(&self.edges[at]);
            }
        }
        seen.contains(&to)
    }

    /// Makes `from` depend on `to`, unless that would close a cycle. Returns whether it did.
    fn link(&mut self, from: usize, to: usize) -> bool {
        let is_free = !self.reaches(to, from);
        self.edges[from].extend(is_free.then_some(to));
        is_free
    }

    fn spell(&self, at: usize, output: &str) -> String {
        format!(
            "${{{}{}{output}}}",
            self.objects[at].logical_name,
            if output.is_empty() { "" } else { "." }
        )
    }

    /// The reference that stands for `text` in the property that `name` ends in.
    pub fn reference(&mut self, at: usize, name: &str, text: &str) -> Option<String> {
        // A node pool names its cluster, and gives no ID.
        let by_name = || {
            let is_named = |other: &usize| {
                let other = &self.objects[*other];
                let field = name.rsplit('_').next().unwrap_or_default();
                other.token.to_lowercase().ends_with(field)
                    && other.state.inputs.get("name").and_then(Value::text) == Some(text)
            };
            self.ancestors(at).find(is_named).map(|other| (other, "name"))
        };
        let (other, output) = self.outputs.get(&text.to_lowercase()).copied().or_else(by_name)?;
        let outputs = &self.objects[other].state.outputs;
        // Only IDs are matched without regard to case.
        let is_exact = output == "id" || outputs.get(output).and_then(Value::text) == Some(text);
        (is_exact && self.link(at, other)).then(|| self.spell(other, output))
    }

    /// The dependencies that no property gives: its ancestors, and an object whose ID it holds
    /// with another spelling of the project, as Google returns them.
    pub fn implicit_dependencies(&mut self, at: usize) -> Vec<String> {
        let tail = |text: &'a str| Some(text.strip_prefix("projects/")?.split_once('/')?.1);
        let objects = self.objects;
        let texts = objects[at].state.inputs.entries().values().filter_map(Value::text);
        let respelt = texts
            .filter_map(tail)
            .filter_map(|own| objects.iter().position(|other| tail(&other.state.id) == Some(own)));
        let mut candidates: Vec<_> = self.ancestors(at).chain(respelt).collect();
        // The deepest candidate is linked first, since depending on it implies its ancestors.
        let depths = if candidates.len() > 1 { self.depths() } else { Vec::new() };
        candidates.sort_by_key(|other| std::cmp::Reverse(depths.get(*other)));
        candidates.retain(|other| !self.reaches(at, *other) && self.link(at, *other));
        candidates.into_iter().map(|other| self.spell(other, "")).collect()
    }

    /// The object that its properties refer to first.
    pub fn parent(&self, at: usize) -> Option<String> {
        let mut texts = self.objects[at].state.inputs.entries().values().filter_map(Value::text);
        texts.find_map(|id| self.with_id(id)).map(|parent| self.spell(parent, ""))
    }

    /// A Deployment's triggers: the `revision` of the object whose ID it shares, and of that
    /// object's ancestors and descendants.
    pub fn revisions_around(&mut self, at: usize) -> Vec<String> {
        let Some(host) = self.with_id(&self.objects[at].state.id) else { return Vec::new() };
        let is_near = |other: &usize| {
            *other == host || self.edges[host].contains(other) || self.edges[*other].contains(&host)
        };
        let has_revision =
            |other: &usize| self.objects[*other].state.outputs.get(REVISION).is_some();
        let mut near: Vec<_> =
            (0..self.objects.len()).filter(is_near).filter(has_revision).collect();
        near.retain(|other| self.link(at, *other));
        near.into_iter().map(|other| self.spell(other, REVISION)).collect()
    }

    /// For each object, the length of the longest chain of dependencies below it.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.edges.len()];
        loop {
            let deeper = |edges: &BTreeSet<usize>| edges.iter().map(|it| depths[*it] + 1).max();
            let next: Vec<_> = self.edges.iter().map(|it| deeper(it).unwrap_or_default()).collect();
            if next == depths {
                return depths;
            }
            depths = next;
        }
    }
}
