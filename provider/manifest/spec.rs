//! The inputs and outputs that every manifest has, whichever way it chooses its cluster.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::documents::{self, Document, Documents};
use super::found::PREDECESSOR;
use super::inventory::Inventory;
use super::object::ManifestObject;
use super::wait_for::ManifestWaitFor;
use crate::kubernetes::Ownership;
use crate::resource::Flag::{
    CheckedBy, ComparedBy, DerivedFrom, Identifies, KeptInFile, Local, Recorded, SecretWhen,
    Trigger,
};
use crate::resource::{Differences, Findings, Timeouts, flags};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// One or more objects, in YAML or JSON as kubectl reads it. One that is taken out is deleted.
    /// It is secret if it holds a Secret.
    #[schemars(transform = flags([
        CheckedBy(documents::is_manifest),
        ComparedBy(documents::meaning),
        SecretWhen(documents::holds_secret),
        // Drift shows live values, which an earlier manifest may have set.
        DerivedFrom("manifest"),
    ]))]
    #[schemars(transform = KeptInFile)]
    pub manifest: String,
    /// What must be true of an object before a create or update counts as done.
    #[schemars(transform = Trigger)]
    pub wait_for: Option<ManifestWaitFor>,
    /// Whether deleting waits until the objects are gone, finalizers and all.
    #[schemars(transform = Local, extend("default" = false))]
    pub wait: bool,
    /// Whether to leave the objects in the cluster when they leave the program.
    #[schemars(transform = Local, extend("default" = false))]
    pub skip_delete: bool,
    /// Whether to take a field from whichever field manager owns it. A field that was edited with
    /// kubectl is taken back in any case.
    #[schemars(transform = Local, extend("default" = false))]
    force: bool,
    /// Whether to delete an object and create it again when an immutable field of it changes.
    #[schemars(transform = Local, extend("default" = false))]
    pub recreate: bool,
    /// How long each operation may take.
    #[schemars(transform = Local)]
    timeouts: Option<Timeouts>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Contents {
    /// The objects as the cluster holds them, as YAML documents without `managedFields`.
    #[schemars(transform = flags([DerivedFrom("manifest"), SecretWhen(documents::holds_secret)]))]
    pub object: String,
    /// The objects that this resource has created or imported. It changes and deletes no others.
    #[schemars(transform = flags([Recorded, Identifies]))]
    pub objects: Vec<ManifestObject>,
}

impl Contents {
    pub fn inventory(&self) -> Inventory {
        Inventory::new(self.objects.iter().cloned())
    }
}

impl Spec {
    pub fn check(&self, findings: &mut Findings) {
        if self.recreate && self.skip_delete {
            findings.fail("recreate", "deletes, which `skipDelete` forbids").given(&["skipDelete"]);
        }
        if let Some(wait_for) = &self.wait_for {
            wait_for.check(&self.manifest, findings);
        }
    }

    /// Asks for a replacement if the only object that it `owns` is swapped for one other. Returns
    /// whether it did.
    pub fn supersedes(&self, owns: &Inventory, differences: &mut Differences) -> bool {
        let supersedes = differences.changes("manifest")
            && Documents::parse(&self.manifest).is_ok_and(|new| owns.is_superseded_by(&new));
        if supersedes {
            differences.replace_on("manifest");
        }
        supersedes
    }

    pub(super) fn ownership<'a>(&self, saved: Option<&'a Json>) -> Ownership<'a> {
        Ownership { force: self.force, saved, is_predecessor: |name| name == PREDECESSOR }
    }

    /// The document that `waitFor` is about.
    pub(super) fn watched<'a>(&self, documents: &'a Documents) -> Option<&'a Document> {
        self.wait_for.as_ref()?.target_in(documents).ok()
    }

    pub(super) fn with_manifest(&self, manifest: String) -> Self {
        Self { manifest, ..self.clone() }
    }
}
