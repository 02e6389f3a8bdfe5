//! Where an object lives, and the several ways in which people and the API write that down.

use std::fmt;

use crate::operation::{Error, Result};
use crate::resource::rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CollectionType {
    pub noun: &'static str,
    pub collection: &'static str,
    pub id_parameter: &'static str,
}

pub const CLIENT: CollectionType =
    CollectionType { noun: "client", collection: "azureClients", id_parameter: "azureClientId" };
pub const CLUSTER: CollectionType =
    CollectionType { noun: "cluster", collection: "azureClusters", id_parameter: "azureClusterId" };
pub const NODE_POOL: CollectionType = CollectionType {
    noun: "node pool",
    collection: "azureNodePools",
    id_parameter: "azureNodePoolId",
};

/// A project and a Google Cloud region. The region is safe to put into a host name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    project: String,
    location: String,
}

impl Place {
    pub fn new(project: &str, location: &str) -> Result<Self> {
        is_project(project).map_err(|why| Error::new(format!("the project {why}")))?;
        is_name(location).map_err(|why| Error::new(format!("the location {why}")))?;
        Ok(Self { project: bare_project(project), location: location.to_owned() })
    }

    pub fn project(&self) -> &str {
        &self.project
    }

    pub fn location(&self) -> &str {
        &self.location
    }

    pub fn path<'a>(&'a self, below: &[&'a str]) -> Vec<&'a str> {
        [&["projects", &self.project, "locations", &self.location], below].concat()
    }

    /// The same region of another project.
    pub fn in_project(&self, project: &str) -> Result<Self> {
        Self::new(project, &self.location)
    }
}

/// An object's full name, which is also its ID.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub place: Place,
    /// Set for a node pool.
    pub cluster: Option<String>,
    pub kind: CollectionType,
    pub name: String,
}

impl Address {
    pub fn new(place: Place, kind: CollectionType, name: &str) -> Self {
        Self { place, cluster: None, kind, name: name.to_owned() }
    }

    /// One of this cluster's node pools.
    pub fn node_pool(&self, name: &str) -> Self {
        Self { cluster: Some(self.name.clone()), ..Self::new(self.place.clone(), NODE_POOL, name) }
    }

    /// The cluster that this is, or that it belongs to.
    pub fn whole_cluster(&self) -> Option<Self> {
        let name = self.cluster.as_ref().or((self.kind == CLUSTER).then_some(&self.name))?;
        Some(Self::new(self.place.clone(), CLUSTER, name))
    }

    /// The path of the collection that holds it.
    pub fn collection(&self) -> Vec<&str> {
        match &self.cluster {
            Some(cluster) => self.place.path(&[CLUSTER.collection, cluster, self.kind.collection]),
            None => self.place.path(&[self.kind.collection]),
        }
    }

    pub fn path(&self) -> Vec<&str> {
        [self.collection(), vec![&self.name]].concat()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path().join("/"))
    }
}

/// The parts of an ID in any of its forms: a full name, or `[PROJECT/]LOCATION/[CLUSTER/]NAME`.
#[derive(Debug, PartialEq, Eq)]
pub struct Id<'a> {
    pub project: Option<&'a str>,
    pub location: &'a str,
    pub cluster: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> Id<'a> {
    pub fn parse(text: &'a str, kind: CollectionType) -> Option<Self> {
        let segments: Vec<_> = text.trim().split('/').collect();
        let (project, location, cluster, name) = match (kind == NODE_POOL, &segments[..]) {
            (false, &["projects", project, "locations", location, collection, name])
                if collection == kind.collection =>
            {
                (Some(project), location, None, name)
            }
            (false, &[project, location, name]) => (Some(project), location, None, name),
            (false, &[location, name]) => (None, location, None, name),
            (
                true,
                &[
                    "projects",
                    project,
                    "locations",
                    location,
                    "azureClusters",
                    cluster,
                    collection,
                    name,
                ],
            ) if collection == kind.collection => (Some(project), location, Some(cluster), name),
            (true, &[project, location, cluster, name]) => {
                (Some(project), location, Some(cluster), name)
            }
            (true, &[location, cluster, name]) => (None, location, Some(cluster), name),
            _ => return None,
        };
        let well_formed = project.is_none_or(|project| is_project(project).is_ok())
            && [location, name].into_iter().chain(cluster).all(|each| is_name(each).is_ok());
        well_formed.then_some(Self { project, location, cluster, name })
    }
}

pub fn is_name(text: &str) -> Result<(), String> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let fits = (1..=63).contains(&text.len()) && text.chars().all(allowed);
    rule(fits, "must be 1 to 63 lower-case letters, digits or hyphens")
}

/// For an input that takes an object's name or its ID.
pub fn is_reference(text: &str, kind: CollectionType) -> Result<(), String> {
    let fits = is_name(text).is_ok() || Id::parse(text, kind).is_some();
    rule(fits, &format!("must be the name or the ID of a {}", kind.noun))
}

pub fn is_project(text: &str) -> Result<(), String> {
    let project = bare_project(text);
    // Older project IDs start with a domain and a colon.
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.:".contains(c);
    let fits = project.starts_with(char::is_alphanumeric) && project.chars().all(allowed);
    rule(fits, "must be a project's ID or number")
}

pub fn bare_project(text: &str) -> String {
    text.strip_prefix("projects/").unwrap_or(text).to_owned()
}

pub fn last_segment(path: &str) -> String {
    path.trim().rsplit('/').next().unwrap_or_default().to_owned()
}

/// The project in a full name.
pub fn project_in(name: &str) -> Option<&str> {
    name.strip_prefix("projects/")?.split('/').next()
}

pub fn is_number(project: &str) -> bool {
    !project.is_empty() && project.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `wanted` may be the project that goes by the `known` names. An ID is compared with an
/// ID and a number with a number, so that doubt never replaces a cluster.
pub fn may_be_project<'a>(wanted: &str, known: impl IntoIterator<Item = Option<&'a str>>) -> bool {
    let wanted = bare_project(wanted);
    let mut known = known.into_iter().flatten().map(bare_project);
    known.find(|each| is_number(each) == is_number(&wanted)).is_none_or(|each| each == wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_an_id_gives_the_same_parts() {
        let pool = |project| Id { project, location: "l", cluster: Some("c"), name: "n" };
        let full = "projects/p/locations/l/azureClusters/c/azureNodePools/n";
        assert_eq!(Id::parse(full, NODE_POOL), Some(pool(Some("p"))));
        assert_eq!(Id::parse("p/l/c/n\n", NODE_POOL), Some(pool(Some("p"))));
        assert_eq!(Id::parse("l/c/n", NODE_POOL), Some(pool(None)));
    }

    #[test]
    fn an_id_of_another_kind_or_with_a_stray_character_is_refused() {
        let client = "projects/p/locations/l/azureClients/n";
        for text in [client, "n", "l/", "p/a.example#/n", "../l/n", "p/l/n?x", "p/l/c/n"] {
            assert_eq!(Id::parse(text, CLUSTER), None, "{text}");
        }
    }

    #[test]
    fn projects_differ_only_where_that_is_certain() {
        let both = [Some("shop"), Some("projects/42")];
        assert!(may_be_project("42", both) && may_be_project("projects/shop", both));
        assert!(!may_be_project("43", both) && !may_be_project("other", both));
        assert!(may_be_project("43", [Some("shop")]) && may_be_project("shop", [Some("42")]));
    }
}
