//! `Manifest`: Kubernetes objects on the cluster that a kubeconfig leads to.

use async_trait::async_trait;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cluster::Cluster;
use super::inventory::Inventory;
use super::object::ManifestObject;
use super::rollout::Rollout;
use super::spec::{Contents, Spec};
use super::{observe, recovery, removal, trial};
use crate::clusters::{Home, client, is_kubeconfig_text};
use crate::operation::Result;
use crate::resource::Flag::{Local, SecretWhen, SelectsTarget};
use crate::resource::{
    Advice, Change, Context, Description, Differences, Findings, Leftovers, Listed, Live, Resource,
    Saved, flags,
};

const EXAMPLE: &str = "\
context: staging
manifest: |
  apiVersion: v1
  kind: Namespace
  metadata:
    name: shop
";

/// Kubernetes objects on any cluster, kept as a manifest describes them.
///
/// They are written with server-side apply, so fields that others add are left alone.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    #[serde(flatten)]
    spec: Spec,
    /// The cluster's kubeconfig, as text or a path, in place of the provider's. It can change as
    /// long as it leads to the same cluster.
    #[schemars(transform = flags([Local, SelectsTarget, SecretWhen(is_kubeconfig_text)]))]
    kubeconfig: Option<String>,
    /// The kubeconfig's context to use, in place of its current one.
    #[schemars(transform = flags([Local, SelectsTarget]))]
    context: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Outputs {
    #[serde(flatten)]
    contents: Contents,
    #[serde(flatten)]
    home: Home,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Query {
    /// The objects' API version.
    api_version: String,
    /// The objects' kind.
    kind: String,
    /// The one namespace to look in.
    namespace: Option<String>,
    /// A label selector, such as `app=web`.
    label_selector: Option<String>,
    /// The cluster's kubeconfig, as text or a path, in place of the provider's.
    #[schemars(transform = flags([SelectsTarget, SecretWhen(is_kubeconfig_text)]))]
    kubeconfig: Option<String>,
    /// The kubeconfig's context to use, in place of its current one.
    #[schemars(transform = SelectsTarget)]
    context: Option<String>,
}

#[async_trait]
impl Resource for Manifest {
    type Outputs = Outputs;
    type Query = Query;

    fn describe() -> Description {
        Description::new("kubernetes", "Manifest")
            .imported_by(&["API_VERSION/KIND/NAMESPACE/NAME", "API_VERSION/KIND/NAME"])
            .without_lookup()
            .listed_on_request()
            .example(EXAMPLE)
    }

    fn check(&self, _: Option<&Self>, findings: &mut Findings) {
        self.spec.check(findings);
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        if !self.spec.supersedes(&saved.outputs.contents.inventory(), differences) {
            // This applies to a replacement that the user asks for, whose objects would have the
            // same names.
            differences.delete_before_replace();
        }
    }

    async fn preview(&self, cx: &Context, saved: Option<&Saved<Self>>) -> Result<()> {
        let Some(Saved { outputs, .. }) = saved else {
            return trial::run(&self.cluster(cx)?, &self.spec, &Inventory::default()).await;
        };
        let cluster = self.own_cluster(cx, outputs).await?;
        trial::run(&cluster, &self.spec, &outputs.contents.inventory()).await
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let cluster = self.cluster(cx)?;
        Home::of(cx, &cluster.client).await?.record(cx);
        Rollout::of_create(&cluster, &self.spec).run().await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let Saved { inputs, outputs, .. } = saved;
        let (observed, home) = if saved.is_import {
            let objects = ManifestObject::parse_all(&saved.id).ok_or_else(|| cx.malformed_id())?;
            let cluster = inputs.cluster(cx)?;
            let home = Home::of(cx, &cluster.client).await?;
            (observe::import(&cluster, &objects, &inputs.spec).await?, home)
        } else {
            let cluster = inputs.own_cluster(cx, outputs).await?;
            let observed = observe::refresh(&cluster, &inputs.spec, outputs.contents.inventory());
            (observed.await?, outputs.home.clone())
        };
        let complete = |spec, contents| {
            let (kubeconfig, context) = (inputs.kubeconfig.clone(), inputs.context.clone());
            (Self { spec, kubeconfig, context }, Outputs { contents, home })
        };
        Ok(observed.map(|observed| observed.into_live(complete)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        // The read before this update has already checked that this is the right cluster.
        let (cluster, owned) = (self.cluster(cx)?, change.outputs.contents.inventory());
        let earlier = change.earlier.iter().map(|each| &each.spec);
        let rollout = Rollout::of_update(&cluster, &self.spec, owned, &change.live.spec, earlier);
        rollout.run().await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let Saved { inputs, outputs, .. } = saved;
        if inputs.spec.skip_delete {
            return Ok(());
        }
        let cluster = inputs.own_cluster(cx, outputs).await?;
        removal::remove_all(&cluster, &inputs.spec, outputs.contents.inventory()).await
    }

    async fn data_within(cx: &Context, saved: &Saved<Self>) -> Result<Vec<String>> {
        let Saved { inputs, outputs, .. } = saved;
        let leaving = outputs.contents.inventory().objects();
        super::claims_within(
            &inputs.cluster(cx)?,
            if inputs.spec.skip_delete { &[] } else { &leaving },
        )
        .await
    }

    async fn leftovers(&self, cx: &Context) -> Result<Leftovers> {
        recovery::leftovers(&self.cluster(cx)?, &self.spec).await
    }

    async fn reclaim(&self, cx: &Context, saved: &Saved<Self>, since: Timestamp) -> Result<()> {
        let cluster = self.own_cluster(cx, &saved.outputs).await?;
        recovery::reclaim(&cluster, &self.spec, saved.outputs.contents.inventory(), since).await
    }

    fn advice(saved: &Saved<Self>) -> Advice {
        Advice { goes_with_parent: false, ..saved.outputs.contents.inventory().advice() }
    }

    async fn list(cx: &Context, query: &Query) -> Result<Vec<Listed>> {
        let cluster = open(cx, &query.kubeconfig, &query.context)?;
        let kind = [&*query.api_version, &query.kind];
        observe::list(&cluster, kind, &query.namespace, &query.label_selector).await
    }
}

impl Manifest {
    fn cluster<'a>(&self, cx: &'a Context) -> Result<Cluster<'a>> {
        Ok(open(cx, &self.kubeconfig, &self.context)?.holding(&self.spec.manifest))
    }

    /// Fails if the kubeconfig now leads to another cluster than the resource was made on.
    async fn own_cluster<'a>(&self, cx: &'a Context, saved: &Outputs) -> Result<Cluster<'a>> {
        let cluster = self.cluster(cx)?;
        saved.home.expect(cx, &cluster.client, "Manifest").await?;
        Ok(cluster)
    }
}

fn open<'a>(
    cx: &'a Context,
    kubeconfig: &Option<String>,
    context: &Option<String>,
) -> Result<Cluster<'a>> {
    let client = client(cx, kubeconfig, context)?;
    Ok(Cluster::new(cx, client, "flotilla:kubernetes:Manifest", String::new()))
}
