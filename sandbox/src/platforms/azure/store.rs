//! The fleets and what they hold, and the passing of time.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value as Json, json};

use super::behaviour::Behaviour;
use super::operations::Operation;
use super::reply::{Answer, Refusal, timestamp};
use super::run::{Clusters, Run, World};
use crate::platforms::json::Fields;
use crate::platforms::new_id;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Fleet,
    Member,
    Strategy,
    Run,
    Profile,
}

impl Kind {
    pub const IN_FLEET: [Self; 4] = [Self::Member, Self::Strategy, Self::Run, Self::Profile];

    /// The last part of its resource type, and of its collection's path.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fleet => "fleets",
            Self::Member => "members",
            Self::Strategy => "updateStrategies",
            Self::Run => "updateRuns",
            Self::Profile => "autoUpgradeProfiles",
        }
    }
}

/// Where an object is, or would be.
#[derive(Clone)]
pub struct Address {
    pub kind: Kind,
    pub fleet: String,
    pub id: String,
}

impl Address {
    pub fn child(&self, kind: Kind, name: &str) -> Self {
        Self {
            kind,
            fleet: self.fleet.clone(),
            id: format!("{}/{}/{name}", self.fleet, kind.name()),
        }
    }

    pub fn name(&self) -> &str {
        self.id.rsplit('/').next().unwrap_or_default()
    }
}

pub struct Stored {
    pub kind: Kind,
    pub id: String,
    /// What a GET answers, but for a run's status.
    pub document: Json,
    pub run: Option<Run>,
    /// The operation under way on it.
    pub operation: Option<String>,
    /// For a member: its fleet had a hub at its last PUT. The API does not show this.
    pub has_joined_hub: bool,
}

impl Stored {
    pub fn new(at: &Address, mut document: Json, run: Option<Run>) -> Self {
        let child =
            if at.kind == Kind::Fleet { String::new() } else { format!("/{}", at.kind.name()) };
        document["id"] = at.id.as_str().into();
        document["name"] = at.name().into();
        document["type"] = format!("Microsoft.ContainerService/fleets{child}").into();
        document["systemData"] = system_data();
        document["properties"]["provisioningState"] = "Succeeded".into();
        let mut stored = Self {
            kind: at.kind,
            id: at.id.clone(),
            document,
            run,
            operation: None,
            has_joined_hub: false,
        };
        stored.touch();
        stored
    }

    pub fn touch(&mut self) {
        self.document["eTag"] = format!("\"{}\"", new_id()).into();
    }

    pub fn show(&self) -> Json {
        let mut document = self.document.clone();
        if let Some(run) = &self.run {
            document["properties"]["status"] = run.show();
        }
        document
    }

    pub fn property(&self, name: &str) -> &str {
        self.document["properties"].text(name)
    }
}

pub fn system_data() -> Json {
    json!({
        "createdAt": timestamp(), "createdBy": "sandbox", "createdByType": "Application",
        "lastModifiedAt": timestamp(), "lastModifiedBy": "sandbox", "lastModifiedByType": "Application",
    })
}

#[derive(Default)]
pub struct Store {
    pub behaviour: Behaviour,
    /// By ID in lower case.
    pub objects: BTreeMap<String, Stored>,
    pub operations: HashMap<String, Operation>,
    pub now: f64,
    pub clusters: Clusters,
    /// What every AKS cluster hands out.
    pub kubeconfig: String,
}

impl Store {
    pub fn get(&self, id: &str) -> Option<&Stored> {
        self.objects.get(&id.to_lowercase())
    }

    pub fn existing(&mut self, id: &str) -> Answer<&mut Stored> {
        let missing = || Refusal::new(404, "ResourceNotFound", format!("There is no {id}."));
        self.objects.get_mut(&id.to_lowercase()).ok_or_else(missing)
    }

    pub fn insert(&mut self, mut object: Stored) {
        // Azure keeps the creation time of a fleet only. That of its contents is their last write's.
        if let Some(old) = self.get(&object.id).filter(|old| old.kind == Kind::Fleet) {
            object.document["systemData"]["createdAt"] =
                old.document["systemData"]["createdAt"].clone();
        }
        self.objects.insert(object.id.to_lowercase(), object);
    }

    /// Removes an object and whatever it holds.
    pub fn remove(&mut self, id: &str) {
        let (id, inside) = (id.to_lowercase(), format!("{id}/").to_lowercase());
        self.objects.retain(|key, _| *key != id && !key.starts_with(&inside));
    }

    /// The objects of one kind below `scope`, which is any ID.
    pub fn within(&self, scope: &str, kind: Kind) -> impl Iterator<Item = &Stored> + use<'_> {
        let inside = format!("{scope}/").to_lowercase();
        let found =
            self.objects.iter().filter(move |(key, o)| o.kind == kind && key.starts_with(&inside));
        found.map(|(_, object)| object)
    }

    pub fn advance_to(&mut self, now: f64) {
        let earlier = std::mem::replace(&mut self.now, now);
        self.end_due_operations();
        for object in self.objects.values_mut() {
            let Some(run) = object.run.as_mut().filter(|run| run.can_move()) else { continue };
            let before = run.show();
            let mut world =
                World { behaviour: &self.behaviour, clusters: &mut self.clusters, now: earlier };
            run.advance(&mut world, now);
            if run.show() != before {
                object.touch();
            }
        }
    }
}
