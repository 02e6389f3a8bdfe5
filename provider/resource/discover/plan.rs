//! Which lists a search calls for. The `Parent` flags on List queries give the tree.

use std::collections::{BTreeMap, BTreeSet};

use crate::operation::{Error, Result};
use crate::resource::lifecycle::ResourceType;
use crate::resource::shape::{Field, flag_value};
use crate::resource::walk::check::did_you_mean;
use crate::resource::{Package, Value};

pub struct Search {
    pub module: String,
    /// Arguments for every List that takes them. One that names a parent is where the search starts.
    pub filters: BTreeMap<String, String>,
    /// Type names such as `Container`. If there are none, all types.
    pub only: Vec<String>,
    pub skipped: Vec<String>,
}

/// One List call.
pub struct Listing {
    pub token: String,
    pub query: Value,
    /// The ID of the only object that is wanted, which makes the call unnecessary.
    pub only: Option<String>,
    pub lineage: Vec<String>,
}

pub struct Plan<'a> {
    search: &'a Search,
    /// The module's types that can be listed with the filters given.
    types: BTreeMap<&'a str, &'a ResourceType>,
    /// The token and ID of the object that a filter names.
    start: Option<(&'static str, &'a str)>,
}

impl<'a> Plan<'a> {
    pub fn new(package: &'a Package, search: &'a Search, tell: fn(&str)) -> Result<Self> {
        let all = package.resources.iter().map(|(token, each)| (token.as_str(), each));
        known("module", &search.module, all.clone().map(|(_, each)| each.description.module))?;
        let mut types: BTreeMap<_, _> =
            all.filter(|(_, each)| each.description.module == search.module).collect();
        for name in search.only.iter().chain(&search.skipped) {
            known("type", name, types.values().map(|each| each.description.name))?;
        }
        let arguments: Vec<_> = types.values().flat_map(|each| each.query().fields()).collect();
        for key in search.filters.keys() {
            known("filter", key, arguments.iter().map(|field| field.name.as_str()))?;
        }
        let starts = arguments.iter().filter_map(|field| {
            Some((flag_value!(field.shape, Parent)?, search.filters.get(&field.name)?.as_str()))
        });
        let start = match Vec::from_iter(starts.collect::<BTreeSet<_>>())[..] {
            [] => None,
            [start] => Some(start),
            _ => return Err(Error::new("only one filter can name a parent: give the innermost")),
        };

        types.retain(|token, resource| {
            let lacking = resource.query().fields().iter().find(|field| {
                field.is_required_input()
                    && flag_value!(field.shape, Parent).is_none()
                    && !search.filters.contains_key(&field.name)
            });
            lacking.inspect(|field| tell(&format!("skipping {token}: give {}=…", field.name)));
            lacking.is_none()
        });
        if types.is_empty() {
            return Err(Error::new("nothing can be listed without those filters"));
        }
        let plan = Self { search, types, start };
        if search.skipped.is_empty() && search.only.is_empty() && plan.wanted().next().is_none() {
            return Err(Error::new("this module's types are listed only on request")
                .with_hint("Name one with --type."));
        }
        Ok(plan)
    }

    pub fn wants(&self, token: &str) -> bool {
        let named =
            |names: &[String]| names.iter().any(|name| token.ends_with(&format!(":{name}")));
        let is_on_request =
            self.types.get(token).is_some_and(|it| it.description.is_listed_on_request);
        let is_implied = self.search.only.is_empty() && !is_on_request;
        let has_list = self.types.get(token).is_none_or(|it| it.description.has_list);
        has_list && (is_implied || named(&self.search.only)) && !named(&self.search.skipped)
    }

    pub fn roots(&self) -> Vec<Listing> {
        match self.start {
            Some((token, id)) => {
                vec![Listing { only: Some(id.into()), ..self.listing(token, None) }]
            }
            None => self.children(None).map(|token| self.listing(token, None)).collect(),
        }
    }

    pub fn wanted(&self) -> impl Iterator<Item = &'a str> {
        self.types.keys().copied().filter(|token| self.wants(token))
    }

    /// The lists of what an object of the type `parent` holds.
    pub fn below(&self, parent: &str, id: &str, lineage: &[String]) -> Vec<Listing> {
        let listing =
            |token| Listing { lineage: lineage.to_vec(), ..self.listing(token, Some(id)) };
        self.children(Some(parent)).map(listing).collect()
    }

    /// The types directly below `parent` that are wanted, or lead to one that is.
    fn children(&self, parent: Option<&str>) -> impl Iterator<Item = &'a str> {
        let below = self.types.keys().filter(|token| self.parent_of(token).map(|p| p.1) == parent);
        let needed = |token: &&str| self.wants(token) || self.children(Some(token)).count() > 0;
        below.copied().filter(needed).collect::<Vec<_>>().into_iter()
    }

    /// The query field that holds a type's parent, and that parent's token.
    fn parent_of(&self, token: &str) -> Option<(&'static Field, &'static str)> {
        let mut fields = self.types.get(token)?.query().fields().iter();
        fields.find_map(|field| Some((field, flag_value!(field.shape, Parent)?)))
    }

    fn listing(&self, token: &str, parent_id: Option<&str>) -> Listing {
        let takes =
            |key: &str| self.types.get(token).is_some_and(|t| t.query().field(key).is_some());
        let filters = self.search.filters.iter().filter(|(key, _)| takes(key));
        let filters = filters.map(|(key, text)| (key, text.as_str()));
        let by_parent =
            self.parent_of(token).zip(parent_id).map(|((field, _), id)| (&field.name, id));
        let query =
            filters.chain(by_parent).map(|(key, text)| (key.clone(), Value::Text(text.to_owned())));
        Listing {
            token: token.to_owned(),
            query: Value::object(query),
            only: None,
            lineage: Vec::new(),
        }
    }
}

fn known<'a>(what: &str, typed: &str, names: impl Iterator<Item = &'a str>) -> Result<()> {
    let names: BTreeSet<_> = names.collect();
    if names.contains(typed) {
        return Ok(());
    }
    let guess = did_you_mean(typed, names.iter().copied());
    Err(Error::new(format!("there is no {what} `{typed}`{guess}"))
        .with_hint(format!("The {what}s are: {}.", Vec::from_iter(names).join(", "))))
}
