//! `OksManifest`: Kubernetes objects on an OKS cluster.

mod access;
mod cascade;
mod definitions;
mod dependents;
mod documents;
mod found;
mod inventory;
mod observe;
mod recovery;
mod refused;
mod removal;
mod rollout;
mod secrets;
mod spelling;
mod trial;
mod wait_for;

use async_trait::async_trait;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub(super) use self::access::Clients;
pub(super) use self::access::Cluster;
use self::documents::{Document, Documents};
use self::inventory::{Inventory, OksManifestObject};
use self::rollout::Rollout;
use self::wait_for::OksManifestWaitFor;
use crate::kubernetes::Ownership;
use crate::operation::Result;
use crate::resource::Flag::{
    CheckedBy, ComparedBy, DerivedFrom, Identifies, InId, Local, Parent, Recorded, Replaces,
    SecretWhen, SelectsTarget, Stable, Trigger,
};
use crate::resource::{
    Change, Context, Description, Differences, Findings, Leftovers, Listed, Live, Resource, Saved,
    Timeouts, flags,
};

const EXAMPLE: &str = "\
clusterId: 9b2f6c1e-4d7a-4e83-a5c0-71d8e3f2b649
manifest: |
  apiVersion: oks.dev/v1beta2
  kind: NodePool
  metadata:
    name: workers
  spec:
    desiredNodes: 2
    nodeType: tinav6.c2r4p3
    zones: [eu-west-2a]
waitFor:
  fields:
    status.progress.ready: '2'
    status.state.name: idle
skipDelete: true
";

/// Kubernetes objects on an OKS cluster, such as a node pool, kept as a manifest describes them.
///
/// They are written with server-side apply, so fields that others add are left alone.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OksManifest {
    /// The cluster's ID.
    #[schemars(transform = flags([Replaces, InId, SelectsTarget]))]
    cluster_id: String,
    /// One or more objects, in YAML or JSON as kubectl reads it. One that is taken out is deleted.
    /// It is secret if it holds a Secret.
    #[schemars(transform = flags([
        CheckedBy(documents::is_manifest),
        ComparedBy(documents::meaning),
        SecretWhen(secrets::holds_secret),
        // Drift shows live values, which an earlier manifest may have set.
        DerivedFrom("manifest"),
    ]))]
    manifest: String,
    /// What must be true of an object before a create or update counts as done.
    #[schemars(transform = Trigger)]
    wait_for: Option<OksManifestWaitFor>,
    /// Whether deleting waits until the objects are gone, finalizers and all.
    #[schemars(transform = Local, extend("default" = false))]
    wait: bool,
    /// Whether to leave the objects in the cluster when they leave the program.
    #[schemars(transform = Local, extend("default" = false))]
    skip_delete: bool,
    /// Whether to take a field from whichever field manager owns it. A field that was edited with
    /// kubectl is taken back in any case.
    #[schemars(transform = Local, extend("default" = false))]
    force: bool,
    /// Whether to delete an object and create it again when an immutable field of it changes.
    #[schemars(transform = Local, extend("default" = false))]
    recreate: bool,
    /// How long each operation may take.
    #[schemars(transform = Local)]
    timeouts: Option<Timeouts>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// The objects as the cluster holds them, as YAML documents without `managedFields`.
    #[schemars(transform = flags([DerivedFrom("manifest"), SecretWhen(secrets::holds_secret)]))]
    object: String,
    /// The objects that this resource has created or imported. It changes and deletes no others.
    #[schemars(transform = flags([Recorded, Identifies]))]
    objects: Vec<OksManifestObject>,
    /// The region whose OKS API knows the cluster.
    #[schemars(transform = flags([Recorded, Stable]))]
    api_region: String,
    /// The ID of the account that made it. To another account OKS answers that the cluster does
    /// not exist, which is then an error.
    #[schemars(transform = Recorded)]
    account_id: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Query {
    /// The cluster's ID.
    #[schemars(transform = Parent("flotilla:outscale:OksCluster"))]
    cluster_id: String,
    /// The objects' API version.
    #[schemars(extend("default" = "oks.dev/v1beta2"))]
    api_version: String,
    /// The objects' kind.
    #[schemars(extend("default" = "NodePool"))]
    kind: String,
    /// The one namespace to look in.
    namespace: Option<String>,
    /// A label selector, such as `app=web`.
    label_selector: Option<String>,
}

#[async_trait]
impl Resource for OksManifest {
    type Outputs = Outputs;
    type Query = Query;

    fn describe() -> Description {
        Description::new("outscale", "OksManifest")
            .imported_by(&[
                "CLUSTER_ID/API_VERSION/KIND/NAMESPACE/NAME",
                "CLUSTER_ID/API_VERSION/KIND/NAME",
            ])
            .alias("outscale:index/oksManifest:OksManifest")
            .without_lookup()
            .example(EXAMPLE)
    }

    fn check(&self, _: Option<&Self>, findings: &mut Findings) {
        if self.recreate && self.skip_delete {
            findings.fail("recreate", "deletes, which `skipDelete` forbids").given(&["skipDelete"]);
        }
        if let Some(wait_for) = &self.wait_for {
            wait_for.check(&self.manifest, findings);
        }
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        // The `outscale` package dropped every document but the first.
        if saved.outputs.api_region.is_empty()
            && Documents::parse(&self.manifest).is_ok_and(|documents| documents.0.len() > 1)
        {
            differences.force_update("manifest");
        }
        if differences.changes("manifest")
            && let Ok(documents) = Documents::parse(&self.manifest)
            && Inventory::of(saved).is_superseded_by(&documents)
        {
            differences.replace_on("manifest");
        } else if !differences.changes("clusterId") {
            // For a replacement that the user asks for: the names are taken.
            differences.delete_before_replace();
        }
    }

    async fn preview(&self, cx: &Context, saved: Option<&Saved<Self>>) -> Result<()> {
        let cluster = Cluster::of(cx, self, saved.map(|saved| &saved.outputs))?;
        trial::run(&cluster, self, &saved.map(Inventory::of).unwrap_or_default()).await
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let cluster = Cluster::of(cx, self, None)?;
        cluster.record_account().await?;
        Rollout::of_create(&cluster, self).run().await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        if saved.is_import {
            return observe::import(cx, saved).await;
        }
        let cluster = Cluster::of(cx, &saved.inputs, Some(&saved.outputs))?;
        cluster.unless_gone(observe::refresh(&cluster, saved).await).await
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let cluster = Cluster::of(cx, self, Some(&change.outputs))?;
        Rollout::of_update(&cluster, self, change).run().await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        if saved.inputs.skip_delete {
            return Ok(());
        }
        let cluster = Cluster::of(cx, &saved.inputs, Some(&saved.outputs))?;
        let outcome = removal::remove_all(&cluster, &saved.inputs, Inventory::of(saved)).await;
        cluster.unless_gone(outcome.map(Some)).await.map(drop)
    }

    async fn leftovers(&self, cx: &Context) -> Result<Leftovers> {
        recovery::leftovers(&Cluster::of(cx, self, None)?, self).await
    }

    async fn reclaim(&self, cx: &Context, saved: &Saved<Self>, since: Timestamp) -> Result<()> {
        let cluster = Cluster::of(cx, self, Some(&saved.outputs))?;
        recovery::reclaim(&cluster, self, Inventory::of(saved), since).await
    }

    async fn list(cx: &Context, query: &Query) -> Result<Vec<Listed>> {
        observe::list(&Cluster::open(cx, &query.cluster_id, "")?, query).await
    }
}

/// The field manager of the `outscale` package.
const PREDECESSOR: &str = "terraform-provider-outscale";

impl OksManifest {
    fn ownership<'a>(&self, saved: Option<&'a Json>) -> Ownership<'a> {
        Ownership { force: self.force, saved, is_predecessor: |name| name == PREDECESSOR }
    }

    /// The document that `waitFor` is about.
    fn watched<'a>(&self, documents: &'a Documents) -> Option<&'a Document> {
        self.wait_for.as_ref()?.target_in(documents).ok()
    }

    fn with_manifest(&self, manifest: String) -> Self {
        Self { manifest, ..self.clone() }
    }
}
