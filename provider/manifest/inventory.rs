//! Which objects a resource owns. A name is not enough, so each is known by its `uid`.

use std::collections::{BTreeMap, HashSet};

use super::cluster::Cluster;
use super::documents::{Document, Documents, Identity};
use super::found::Found;
use super::object::ManifestObject;
use crate::operation::{Error, Result};

#[derive(Default)]
pub struct Inventory(BTreeMap<Identity, ManifestObject>);

impl Inventory {
    pub fn new(objects: impl IntoIterator<Item = ManifestObject>) -> Self {
        Self(objects.into_iter().map(|object| (object.identity(), object)).collect())
    }

    pub fn objects(&self) -> Vec<ManifestObject> {
        self.0.values().cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How `discover` should declare these objects. OKS refuses to delete a cluster's last node
    /// pool.
    pub fn advice(&self) -> crate::resource::Advice {
        let has = |start: &str| self.0.values().any(|object| object.kind.starts_with(start));
        let (holds_data, goes_with_parent) = (has("PersistentVolume"), has("NodePool"));
        crate::resource::Advice { holds_data, goes_with_parent, ..Default::default() }
    }

    pub fn add(&mut self, object: ManifestObject) {
        self.0.insert(object.identity(), object);
    }

    pub fn forget(&mut self, object: &ManifestObject) {
        self.0.remove(&object.identity());
    }

    pub fn find(&self, document: &Document) -> Option<&ManifestObject> {
        let cluster_scoped = Identity { namespace: None, ..document.identity.clone() };
        self.0.get(&document.identity).or_else(|| self.0.get(&cluster_scoped))
    }

    /// The objects that no document stands for, in the order in which to delete them.
    pub fn except(&self, documents: &Documents) -> Vec<ManifestObject> {
        let kept = documents.0.iter().filter_map(|document| self.find(document));
        let kept: HashSet<_> = kept.map(ManifestObject::identity).collect();
        let mut others: Vec<_> = self.0.iter().filter(|(each, _)| !kept.contains(each)).collect();
        others.sort_by_key(|(identity, _)| std::cmp::Reverse(identity.rank()));
        others.into_iter().map(|(_, object)| object.clone()).collect()
    }

    /// Whether the only object is swapped for one other. That excludes a new object inside the old
    /// one, because a replacement would delete both.
    pub fn is_superseded_by(&self, documents: &Documents) -> bool {
        match (&self.objects()[..], &documents.0[..]) {
            ([old], [new]) => self.find(new).is_none() && !old.may_hold(&new.identity),
            _ => false,
        }
    }

    /// The live object, if it is somebody else's.
    pub fn foreign_object(&self, document: &Document, found: &Found) -> Option<ManifestObject> {
        let live = found
            .lasting()
            .filter(|live| !(document.identity.is_provided() && live.is_unclaimed))?;
        let is_ours = self.find(document).is_some_and(|ours| ours.uid == live.uid);
        (!is_ours).then(|| ManifestObject::new(&found.address, &live.uid))
    }

    /// Refuses to adopt `foreign_objects`, if there are any.
    pub fn refuse_foreign(
        &self,
        cluster: &Cluster,
        foreign_objects: &[ManifestObject],
    ) -> Result<()> {
        let (first, others) = match foreign_objects {
            [] => return Ok(()),
            [first] => (first, String::new()),
            [first, others @ ..] => {
                (first, format!(", and so do {} more of the objects", others.len()))
            }
        };
        // An import makes a new resource, so its ID must also list the objects that this resource
        // owns.
        let is_intact = |ours: &ManifestObject| {
            foreign_objects.iter().all(|it| it.identity() != ours.identity())
        };
        let all =
            self.objects().into_iter().filter(is_intact).chain(foreign_objects.iter().cloned());
        let id = cluster.id_of(&all.collect::<Vec<_>>());
        let import = format!("`pulumi import {} NAME {id}`", cluster.token);
        let hint = match self.is_empty() {
            true => format!("To manage what is there, run {import}."),
            false => format!(
                "Delete it with kubectl, and the next `pulumi up` creates it. To keep it instead, \
                 run `pulumi state delete` on this resource, and then {import} with its name."
            ),
        };
        Err(Error::new(format!("{} {} already exists{others}", first.kind, first.name))
            .with_import_hint(hint))
    }
}
