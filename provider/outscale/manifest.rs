//! `OksManifest`: Kubernetes objects on an OKS cluster.

use async_trait::async_trait;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::access::{Access, Account};
use crate::manifest::{
    Cluster, Contents, Documents, Inventory, ManifestObject, Rollout, Spec, observe, recovery,
    removal, trial,
};
use crate::operation::Result;
use crate::resource::Flag::{InId, Parent, Replaces, SelectsTarget};
use crate::resource::{
    Advice, Change, Context, Description, Differences, Findings, Leftovers, Listed, Live, Resource,
    Saved, flags,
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
    #[serde(flatten)]
    spec: Spec,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Outputs {
    #[serde(flatten)]
    contents: Contents,
    #[serde(flatten)]
    account: Account,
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
            .sharing_types_of("Manifest")
            .example(EXAMPLE)
    }

    fn check(&self, _: Option<&Self>, findings: &mut Findings) {
        self.spec.check(findings);
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        // The `outscale` package dropped every document but the first.
        if is_taken_over(saved)
            && Documents::parse(&self.spec.manifest).is_ok_and(|documents| documents.0.len() > 1)
        {
            differences.force_update("manifest");
        }
        if !self.spec.supersedes(&inventory(saved), differences)
            && !differences.changes("clusterId")
        {
            // This applies to a replacement that the user asks for, whose objects would have the
            // same names.
            differences.delete_before_replace();
        }
    }

    async fn preview(&self, cx: &Context, saved: Option<&Saved<Self>>) -> Result<()> {
        let (_, cluster) = self.open(cx, saved.map(|saved| &saved.outputs))?;
        trial::run(&cluster, &self.spec, &saved.map(inventory).unwrap_or_default()).await
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let (access, cluster) = self.open(cx, None)?;
        access.record_account().await?;
        access.record_region();
        Rollout::of_create(&cluster, &self.spec).run().await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let Saved { inputs, outputs, .. } = saved;
        let (access, observed) = if saved.is_import {
            let (cluster_id, objects) = parse_id(&saved.id).ok_or_else(|| cx.malformed_id())?;
            let access = Access::open(cx, cluster_id, None)?;
            let observed = observe::import(&engine_for(&access), &objects, &inputs.spec).await;
            (access, observed)
        } else {
            let (access, cluster) = inputs.open(cx, Some(outputs))?;
            (access, observe::refresh(&cluster, &inputs.spec, inventory(saved)).await)
        };
        let Some(observed) = access.unless_gone(observed).await? else { return Ok(None) };
        let (cluster_id, account) = (access.cluster_id.to_owned(), access.record_account().await?);
        let complete = |spec, contents| (Self { cluster_id, spec }, Outputs { contents, account });
        Ok(Some(observed.into_live(complete)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let (access, cluster) = self.open(cx, Some(&change.outputs))?;
        access.record_region();
        let (owned, earlier) = (change.outputs.contents.inventory(), change.earlier.iter());
        let earlier = earlier.map(|each| &each.spec);
        let rollout = Rollout::of_update(&cluster, &self.spec, owned, &change.live.spec, earlier);
        rollout.run().await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        if saved.inputs.spec.skip_delete {
            return Ok(());
        }
        let (access, cluster) = saved.inputs.open(cx, Some(&saved.outputs))?;
        let outcome = removal::remove_all(&cluster, &saved.inputs.spec, inventory(saved)).await;
        access.unless_gone(outcome.map(Some)).await.map(drop)
    }

    async fn data_within(cx: &Context, saved: &Saved<Self>) -> Result<Vec<String>> {
        let (access, cluster) = saved.inputs.open(cx, Some(&saved.outputs))?;
        let leaving =
            if saved.inputs.spec.skip_delete { Vec::new() } else { inventory(saved).objects() };
        let claims = crate::manifest::claims_within(&cluster, &leaving).await.map(Some);
        Ok(access.unless_gone(claims).await?.unwrap_or_default())
    }

    async fn leftovers(&self, cx: &Context) -> Result<Leftovers> {
        let (access, cluster) = self.open(cx, None)?;
        let found = recovery::leftovers(&cluster, &self.spec).await;
        Ok(access.unless_gone(found.map(Some)).await?.unwrap_or(Leftovers::Among(Vec::new())))
    }

    async fn reclaim(&self, cx: &Context, saved: &Saved<Self>, since: Timestamp) -> Result<()> {
        let (access, cluster) = self.open(cx, Some(&saved.outputs))?;
        let outcome = recovery::reclaim(&cluster, &self.spec, inventory(saved), since).await;
        if access.unless_gone(outcome.map(Some)).await?.is_some() {
            access.record_region();
        }
        Ok(())
    }

    fn advice(saved: &Saved<Self>) -> Advice {
        saved.outputs.contents.inventory().advice()
    }

    async fn list(cx: &Context, query: &Query) -> Result<Vec<Listed>> {
        let cluster = engine_for(&Access::open(cx, &query.cluster_id, None)?);
        let kind = [&*query.api_version, &query.kind];
        observe::list(&cluster, kind, &query.namespace, &query.label_selector).await
    }
}

impl OksManifest {
    fn open<'a>(
        &'a self,
        cx: &'a Context,
        saved: Option<&'a Outputs>,
    ) -> Result<(Access<'a>, Cluster<'a>)> {
        let access = Access::open(cx, &self.cluster_id, saved.map(|saved| &saved.account))?;
        let cluster = engine_for(&access).holding(&self.spec.manifest);
        Ok((access, cluster))
    }
}

fn engine_for<'a>(access: &Access<'a>) -> Cluster<'a> {
    let id_prefix = format!("{}/", access.cluster_id);
    Cluster::new(access.cx, access.client.clone(), "flotilla:outscale:OksManifest", id_prefix)
}

fn parse_id(id: &str) -> Option<(&str, Vec<ManifestObject>)> {
    let (cluster_id, objects) = id.trim().split_once('/').filter(|(id, _)| !id.is_empty())?;
    Some((cluster_id, ManifestObject::parse_all(objects)?))
}

/// Whether its state is still that of the `outscale` package.
fn is_taken_over(saved: &Saved<OksManifest>) -> bool {
    saved.outputs.account.api_region.is_empty()
}

fn inventory(saved: &Saved<OksManifest>) -> Inventory {
    if !is_taken_over(saved) {
        return saved.outputs.contents.inventory();
    }
    // The `outscale` package applied only the first document, and used its uid as the ID.
    let documents = Documents::parse(&saved.last_seen.spec.manifest).unwrap_or_default();
    Inventory::new(documents.0.first().map(|first| ManifestObject {
        api_version: first.api_version.clone(),
        kind: first.identity.kind.clone(),
        namespace: first.identity.namespace.clone(),
        name: first.identity.name.clone(),
        uid: saved.id.clone(),
    }))
}
