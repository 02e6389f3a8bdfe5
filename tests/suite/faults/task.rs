//! The operations that are swept, and what each does when nothing goes wrong.

use std::collections::BTreeMap;

use harness::values::map_children;
use harness::{Exchange, Failure};
use serde_json::Value as Json;

use crate::cases::{Census, Instance, Site, Verb, without};

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Task {
    Create,
    /// The update that the file's `change` asks for.
    Change,
    /// An update that drops every optional input, and so writes every part that can go.
    Strip,
    /// The update that puts them back.
    Fill,
    Delete,
}

/// What a clean run of one task does.
pub struct Recording {
    pub task: Task,
    pub requests: Vec<Exchange>,
    /// The inputs that `Strip` drops.
    optional: Vec<String>,
    pub result: Picture,
}

/// What can be seen of an instance, in terms that are the same for every instance.
#[derive(Debug, PartialEq)]
pub struct Picture {
    /// Counted from the instance's own start, so that what one trial leaks does not fail the next.
    objects: Census,
    /// The inputs whose text the vendor holds. A refresh cannot show the write-only ones.
    held: Vec<String>,
    /// What the vendor has for the optional inputs that the program lacks.
    unset: BTreeMap<String, Json>,
}

impl Picture {
    /// No read can tell whether a write of a value that the API never returns has had its effect.
    pub fn excuse_write_only(&mut self, expected: &Self) {
        self.held.clone_from(&expected.held);
    }
}

/// An instance on which a task is the next step. A program of `None` is one without the resource.
pub struct Subject<'a> {
    pub it: Instance<'a>,
    pub before: Option<Json>,
    pub after: Option<Json>,
    site: &'a Site,
    optional: &'a [String],
    census_at_start: Census,
}

impl Recording {
    pub fn all(site: &Site) -> Vec<Self> {
        let optional = site.created().drop_optional_inputs().dropped;
        let tasks = site.verbs().into_iter().map(|verb| match verb {
            Verb::Create => Task::Create,
            Verb::Update => Task::Change,
            Verb::Delete => Task::Delete,
        });
        let broad = [Task::Strip, Task::Fill].into_iter().filter(|_| !optional.is_empty());
        tasks.chain(broad).map(|task| Self::of(site, task, &optional)).collect()
    }

    fn of(site: &Site, task: Task, optional: &[String]) -> Self {
        let mut subject = Subject::new(site, task, optional);
        let (mark, program) = (site.sandbox.mark(), subject.after.clone());
        subject.run(&program).unwrap();
        let requests = site.sandbox.requests_since(mark);
        Self { task, requests, optional: optional.to_vec(), result: subject.picture(&program) }
    }

    pub fn subject<'a>(&'a self, site: &'a Site) -> Subject<'a> {
        Subject::new(site, self.task, &self.optional)
    }

    /// Each with its number, from 1. The reads of the broad updates are those of the other tasks.
    pub fn swept_requests(&self) -> impl Iterator<Item = (usize, &Exchange)> {
        let is_broad = matches!(self.task, Task::Strip | Task::Fill);
        (1..).zip(&self.requests).filter(move |(_, request)| request.is_write() || !is_broad)
    }
}

impl<'a> Subject<'a> {
    fn new(site: &'a Site, task: Task, optional: &'a [String]) -> Self {
        let census_at_start = site.census();
        let mut it = if task == Task::Create { site.planned() } else { site.created() };
        let full = it.inputs.clone();
        let bare = optional.iter().fold(full.clone(), |program, name| without(&program, name));
        if task == Task::Fill {
            it.apply(&bare).unwrap();
        }
        let (before, after) = match task {
            Task::Create => (None, Some(full)),
            Task::Change => (Some(full), it.changed()),
            Task::Strip => (Some(full), Some(bare)),
            Task::Fill => (Some(bare), Some(full)),
            Task::Delete => (Some(full), None),
        };
        // A new run, so that signing in is swept too.
        site.reset();
        Self { it, before, after, site, optional, census_at_start }
    }

    pub fn run(&mut self, program: &Option<Json>) -> Result<(), Failure> {
        match program {
            Some(program) => self.it.apply(program).map(drop),
            None => self.it.destroy(),
        }
    }

    /// Also asserts that the object is as `program` asks.
    pub fn picture(&mut self, program: &Option<Json>) -> Picture {
        let objects = difference(&self.site.census(), &self.census_at_start);
        let Some(program) = program else {
            return Picture { objects, held: Vec::new(), unset: BTreeMap::new() };
        };
        self.it.assert_settled(program);
        let outputs = self.it.outputs();
        let unset = self.optional.iter().filter(|name| program[name].is_null());
        let unset = unset.map(|name| (name.clone(), without_ids(&outputs[name]))).collect();
        Picture { objects, held: self.it.held_by_vendor(program), unset }
    }

    pub fn assert_destroy_leaves_nothing(&mut self) {
        self.it.destroy().unwrap();
        let is_clean = self.site.case.is_exempt(37) || self.site.census() == self.census_at_start;
        assert!(is_clean, "a destroy left something");
    }
}

fn difference(after: &Census, before: &Census) -> Census {
    let count = |census: &Census, kind| census.get(kind).copied().unwrap_or_default();
    let kinds = after.keys().chain(before.keys());
    let changes = kinds.map(|kind| (kind.clone(), count(after, kind) - count(before, kind)));
    changes.filter(|(_, change)| *change != 0).collect()
}

fn without_ids(value: &Json) -> Json {
    let value = map_children(value, without_ids);
    if value.is_object() { without(&value, "id") } else { value }
}
