//! The facts about a resource that belong to none of its fields.

use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Description {
    pub(in crate::resource) module: &'static str,
    pub(in crate::resource) name: &'static str,
    pub(in crate::resource) id_forms: &'static [&'static str],
    pub(in crate::resource) aliases: Vec<&'static str>,
    pub(in crate::resource) unique_keys: Vec<&'static [&'static str]>,
    pub(in crate::resource) write_timeout: Duration,
    pub(in crate::resource) lookup: Option<Lookup>,
    pub(in crate::resource) example: &'static str,
    pub(in crate::resource) preflight: Option<PreflightInputs>,
    pub(in crate::resource) is_listed_on_request: bool,
    pub(in crate::resource) has_list: bool,
    pub(in crate::resource) previews_unknowns: bool,
    pub(in crate::resource) shares_types_of: Option<&'static str>,
}

/// The input whose change calls `Resource::preflight`, and the others that must be known for it.
#[derive(Clone, Copy, Debug)]
pub(in crate::resource) struct PreflightInputs {
    pub trigger: &'static str,
    pub other_trigger: Option<&'static str>,
    pub needed: &'static [&'static str],
}

/// The `get…` function that the framework derives from `read` and `list`.
#[derive(Clone, Debug)]
pub(in crate::resource) struct Lookup {
    pub name_argument: &'static str,
    pub ignored_arguments: &'static [&'static str],
}

impl Description {
    /// The resource `flotilla:{module}:{name}`, with a function `get{name}`.
    pub fn new(module: &'static str, name: &'static str) -> Self {
        Self {
            module,
            name,
            id_forms: &["ID"],
            aliases: Vec::new(),
            unique_keys: Vec::new(),
            write_timeout: Duration::from_secs(20 * 60),
            lookup: Some(Lookup { name_argument: "name", ignored_arguments: &[] }),
            example: "",
            preflight: None,
            is_listed_on_request: false,
            has_list: true,
            previews_unknowns: false,
            shares_types_of: None,
        }
    }

    /// What `pulumi import` takes, such as `ORGANIZATION_ID,ID`. The first is the usual form.
    /// A resource with none cannot be imported.
    pub fn imported_by(mut self, forms: &'static [&'static str]) -> Self {
        self.id_forms = forms;
        self
    }

    /// Another package's type whose resources this one takes over.
    pub fn alias(mut self, token: &'static str) -> Self {
        self.aliases.push(token);
        self
    }

    /// Two objects cannot share all of these inputs, so a replacement that keeps them deletes
    /// first. Call it once for each such rule.
    pub fn unique_by(mut self, paths: &'static [&'static str]) -> Self {
        self.unique_keys.push(paths);
        self
    }

    /// The default limit for create, update and delete, if not 20 minutes.
    pub fn timeout_minutes(mut self, minutes: u64) -> Self {
        self.write_timeout = Duration::from_secs(minutes * 60);
        self
    }

    /// A new value at the path `trigger` calls the resource's `preflight`, if `needed` are known.
    pub fn preflight_on(mut self, trigger: &'static str, needed: &'static [&'static str]) -> Self {
        self.preflight = Some(PreflightInputs { trigger, other_trigger: None, needed });
        self
    }

    /// A new value at this path calls `preflight` too.
    pub fn preflight_also_on(mut self, trigger: &'static str) -> Self {
        let other_trigger = Some(trigger);
        self.preflight = self.preflight.map(|it| PreflightInputs { other_trigger, ..it });
        self
    }

    /// Runs the resource's `preview` even if some inputs are unknown. Those get their saved values.
    pub fn previewed_with_unknowns(mut self) -> Self {
        self.previews_unknowns = true;
        self
    }

    /// `discover` and `doctor` pass it over unless `--type` names it, so that no object is listed
    /// twice.
    pub fn listed_on_request(mut self) -> Self {
        self.is_listed_on_request = true;
        self
    }

    /// The schema names the types that it shares with the resource `other` after this one.
    pub fn sharing_types_of(mut self, other: &'static str) -> Self {
        self.shares_types_of = Some(other);
        self
    }

    /// Offers no List, because the objects cannot be told from those of another type. Only the
    /// look-up calls `list`.
    pub fn without_list(mut self) -> Self {
        self.has_list = false;
        self.listed_on_request()
    }

    pub fn without_lookup(mut self) -> Self {
        self.lookup = None;
        self
    }

    /// The look-up's argument that matches `Listed::name`, if it is not called `name`.
    pub fn looked_up_by(mut self, argument: &'static str) -> Self {
        self.lookup = self.lookup.map(|lookup| Lookup { name_argument: argument, ..lookup });
        self
    }

    /// Inputs that the look-up accepts and ignores, because an aliased package's did.
    pub fn lookup_ignores(mut self, inputs: &'static [&'static str]) -> Self {
        self.lookup = self.lookup.map(|lookup| Lookup { ignored_arguments: inputs, ..lookup });
        self
    }

    /// The manual's example: the YAML that goes under `properties:`, with literal values only.
    pub fn example(mut self, properties: &'static str) -> Self {
        self.example = properties;
        self
    }
}
