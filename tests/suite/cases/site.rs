//! A sandbox with one resource's prerequisites in it, ready for instances of that resource.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

use harness::values::merged;
use harness::{Plugin, Resource, Sandbox};
use serde_json::{Value as Json, json};

use super::{Case, Instance, Verb, substitute};

/// How many objects there are of each kind.
pub type Census = BTreeMap<String, i64>;

pub struct Site {
    pub case: Case,
    pub plugin: Plugin,
    pub sandbox: Sandbox,
    prerequisites: BTreeMap<String, Resource>,
    made: AtomicU32,
}

impl Site {
    pub fn new(case: Case) -> Self {
        let sandbox = Self::sandbox_for(&case);
        let mut command = sandbox.plugin_command();
        let plugin = Plugin::launch(command.env("FLOTILLA_LOG", "trace"), json!({}));
        let mut site =
            Self { case, plugin, sandbox, prerequisites: BTreeMap::new(), made: 0.into() };
        for call in &site.case.setup {
            let [path, body] = [&call.path, &call.body].map(|part| site.resolve(part, 0, None));
            site.sandbox.control(&call.method, path.as_str().unwrap(), body);
        }
        for (key, case) in site.case.prerequisites() {
            let mut resource = site.plugin.resource(&case.token(), &key);
            let number = site.next_number();
            let made = match &case.existing {
                Some(id) => resource.import(site.resolve(id, 0, None).as_str().unwrap()).map(drop),
                None => resource.up(&site.resolve(&case.inputs, number, None)).map(drop),
            };
            made.unwrap_or_else(|failure| panic!("the prerequisite `{key}`: {failure:?}"));
            site.prerequisites.insert(key, resource);
        }
        site
    }

    /// One in which long operations take no time.
    pub fn sandbox_for(case: &Case) -> Sandbox {
        let sandbox = match &*case.name {
            "OksProject" | "OksCluster" => Sandbox::without_kubernetes(&[&case.module]),
            _ => Sandbox::start(&[&case.module]),
        };
        sandbox.instant();
        sandbox
    }

    fn next_number(&self) -> u32 {
        self.made.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// What `${name}`, `${number}` and `${env.NAME}` stand for.
    pub fn constant(sandbox: &Sandbox, number: u32, reference: &str) -> Option<Json> {
        match reference {
            "name" => Some(format!("case{number}n").into()),
            "number" => Some((number % 250 + 1).into()),
            _ => Some(sandbox.var(reference.strip_prefix("env.")?).into()),
        }
    }

    pub(super) fn resolve(&self, template: &Json, number: u32, own: Option<&Resource>) -> Json {
        let output = |reference: &str| {
            let (key, path) = reference.split_once('.').unwrap_or(("self", reference));
            let resource = if key == "self" { own } else { self.prerequisites.get(key) }?;
            let properties = merged(&resource.outputs(), &json!({ "id": resource.id() }));
            properties.pointer(&format!("/{}", path.replace('.', "/"))).cloned()
        };
        substitute(template, &|reference| {
            let found =
                Self::constant(&self.sandbox, number, reference).or_else(|| output(reference));
            found.unwrap_or_else(|| panic!("nothing is known of ${{{reference}}}"))
        })
    }

    /// An instance that has not been created.
    pub fn planned(&self) -> Instance<'_> {
        Instance::new(self, self.next_number())
    }

    #[track_caller]
    pub fn created(&self) -> Instance<'_> {
        let mut instance = self.planned();
        instance.perform(Verb::Create).unwrap();
        instance
    }

    /// An instance on which `verb` is the next step.
    #[track_caller]
    pub fn ready_for(&self, verb: Verb) -> Instance<'_> {
        if verb == Verb::Create { self.planned() } else { self.created() }
    }

    /// The verbs that reach the vendor.
    pub fn verbs(&self) -> Vec<Verb> {
        let (owns, changes) = (self.case.existing.is_none(), self.case.change.is_some());
        let verbs = [(Verb::Create, owns), (Verb::Update, changes), (Verb::Delete, owns)];
        verbs.into_iter().filter_map(|(verb, applies)| applies.then_some(verb)).collect()
    }

    pub fn census(&self) -> Census {
        let mut census = Census::new();
        for object in self.sandbox.objects() {
            *census.entry(object.kind).or_default() += 1;
        }
        census
    }

    /// The census while one instance exists.
    pub fn census_with_one(&self) -> Census {
        let _one = self.created();
        self.census()
    }

    /// Back to a sandbox without faults or delays, and a plugin at the start of a run.
    pub fn reset(&self) {
        self.sandbox.clear_faults();
        self.sandbox.instant();
        self.plugin.configure(&json!({}));
    }
}
