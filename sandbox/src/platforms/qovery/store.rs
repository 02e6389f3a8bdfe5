//! Every Qovery object, as a tree. Removing one removes what it holds and what is tied to it.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use super::runs::Status;
use crate::platforms::json::Fields;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Organization,
    Credentials,
    ContainerRegistry,
    HelmRepository,
    GitToken,
    AnnotationsGroup,
    LabelsGroup,
    CustomRole,
    ApiToken,
    Invitation,
    Member,
    Cluster,
    ArgocdCredentials,
    ArgocdMapping,
    Webhook,
    AlertReceiver,
    AlertRule,
    Project,
    ProjectRule,
    Environment,
    DeploymentStage,
    Application,
    Container,
    Job,
    Helm,
    Database,
    Terraform,
    CustomDomain,
    DeploymentRestriction,
    Variable,
    BuiltIn,
}

impl Kind {
    pub const SERVICES: [Self; 6] = [
        Self::Application,
        Self::Container,
        Self::Job,
        Self::Helm,
        Self::Database,
        Self::Terraform,
    ];

    pub fn is_service(self) -> bool {
        Self::SERVICES.contains(&self)
    }

    /// The spelling in variable scopes and service types.
    pub fn upper(self) -> String {
        format!("{self:?}").to_uppercase()
    }

    /// The spelling in paths and icons.
    pub fn lower(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone)]
pub struct Object {
    pub id: String,
    pub kind: Kind,
    pub parent: String,
    /// The object's own document, write-only fields included.
    pub fields: Value,
    /// What other routes serve about it: advanced settings, its stage, a routing table.
    pub extras: Value,
    pub status: Status,
    /// Made by Qovery itself rather than by a request for it.
    pub automatic: bool,
}

impl Object {
    pub fn name(&self) -> &str {
        self.fields.text("name")
    }
}

/// Sorts an object beside its siblings of the same kind: the parent's serial number, the kind, its own number.
type Place = (u64, Kind, u64);

#[derive(Default)]
pub struct Store {
    objects: BTreeMap<Place, Object>,
    places: HashMap<String, Place>,
    ties: HashMap<String, Vec<String>>,
    serial: u64,
}

impl Store {
    /// The parent of organizations.
    pub const ROOT: &str = "";

    pub fn insert(&mut self, kind: Kind, parent: &str, id: &str, fields: Value) -> &mut Object {
        self.serial += 1;
        let place = (self.serial_of(parent).unwrap_or_default(), kind, self.serial);
        self.places.insert(id.to_owned(), place);
        self.objects.entry(place).or_insert(Object {
            id: id.to_owned(),
            kind,
            parent: parent.to_owned(),
            fields: fields.with(stamp(id)),
            extras: json!({}),
            status: Status::default(),
            automatic: false,
        })
    }

    /// Replaces an object's document, which leaves whatever is deployed out of date.
    pub fn replace(&mut self, id: &str, fields: Value) {
        self.edit(id, |object| {
            object.fields = fields.with(stamp(id)).with(object.fields.only("created_at"));
            object.status.current = false;
        });
    }

    pub fn edit(&mut self, id: &str, change: impl FnOnce(&mut Object)) {
        if let Some(object) = self.places.get(id).and_then(|place| self.objects.get_mut(place)) {
            change(object);
        }
    }

    pub fn get(&self, id: &str) -> Option<&Object> {
        self.objects.get(self.places.get(id)?)
    }

    pub fn all(&self) -> impl Iterator<Item = &Object> {
        self.objects.values()
    }

    pub fn children<'a>(
        &'a self,
        parent: &str,
        kind: Kind,
    ) -> impl Iterator<Item = &'a Object> + use<'a> {
        let range = self
            .serial_of(parent)
            .map(|serial| self.objects.range((serial, kind, 0)..(serial, kind, u64::MAX)));
        range.into_iter().flatten().map(|(_, object)| object)
    }

    pub fn services<'a>(&'a self, environment: &'a str) -> impl Iterator<Item = &'a Object> {
        Kind::SERVICES.into_iter().flat_map(move |kind| self.children(environment, kind))
    }

    /// The object itself, then its parent, and so on up to its organization.
    pub fn lineage<'a>(&'a self, object: &'a Object) -> impl Iterator<Item = &'a Object> {
        std::iter::successors(Some(object), |object| self.get(&object.parent))
    }

    /// Makes `dependent` go when `id` goes.
    pub fn tie(&mut self, dependent: &str, id: &str) {
        self.ties.entry(id.to_owned()).or_default().push(dependent.to_owned());
    }

    pub fn tied_to(&self, id: &str) -> impl Iterator<Item = &Object> {
        self.ties.get(id).into_iter().flatten().filter_map(|id| self.get(id))
    }

    pub fn remove(&mut self, id: &str) {
        let Some(place) = self.places.remove(id) else { return };
        self.objects.remove(&place);
        let children = self
            .objects
            .range((place.2, Kind::Organization, 0)..(place.2 + 1, Kind::Organization, 0));
        let mut doomed: Vec<_> = children.map(|(_, child)| child.id.clone()).collect();
        doomed.extend(self.ties.remove(id).unwrap_or_default());
        for id in doomed {
            self.remove(&id);
        }
    }

    fn serial_of(&self, id: &str) -> Option<u64> {
        if id == Self::ROOT { Some(0) } else { self.places.get(id).map(|place| place.2) }
    }
}

/// The part of an ID that appears in host names and built-in variables.
pub fn short(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}

pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

/// The fields that every new object has.
pub fn stamp(id: &str) -> Value {
    let now = now();
    json!({"id": id, "created_at": now, "updated_at": now})
}
