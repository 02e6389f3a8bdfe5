//! A cluster's lifecycle. Its configuration is spread over five calls, and a deploy applies it.

mod access;
mod calls;
mod charts;
mod dns_provider;
mod eks_anywhere;
mod features;
mod inputs;
mod inventory;
mod karpenter;
mod metrics;
mod network;
mod node_pools;
mod part;
mod pending;
mod request;
mod rules;
mod secret_managers;
mod upgrade;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub use self::access::GetClusterKubeconfig;
use self::calls::{Calls, DELETE_ENVIRONMENTS};
pub use self::dns_provider::ClusterDnsProvider;
use self::inputs::ClusterDesiredState;
pub use self::inputs::{Cluster, plain_text};
pub use self::inventory::inventory;
pub use self::part::{Host, PartOutputs};
use super::client::{
    CLUSTER, Collection, InOrganization, State, into_results, off_contract, parent_id,
};
use super::record::{Found, ID_FORMS, Identity};
use crate::json::{entries, remove, text};
use crate::operation::Result;
use crate::resource::Case::Snake;
use crate::resource::Flag::{AlwaysSet, ReadFrom, Stable};
use crate::resource::{
    Advice, Change, Context, Description, Differences, Findings, Listed, Live, Moment, Readiness,
    Resource, Saved,
};

/// The fields that take effect without a deploy.
const LABELS: [&str; 3] = ["name", "description", "production"];

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// The cluster's state when it was last read, such as `DEPLOYED` or `DEPLOYMENT_ERROR`.
    status: String,
    /// The Kubernetes version that it runs.
    #[schemars(transform = ReadFrom("version"))]
    #[schemars(transform = AlwaysSet)]
    running_version: Option<String>,
    /// The version that Qovery can upgrade it to, if there is one.
    next_version: Option<String>,
    /// Whether a refresh has found a change that is saved, and that no deploy has applied.
    has_undeployed_changes: Option<bool>,
    /// What the cloud calls the cluster. Set once it has been deployed.
    #[schemars(transform = Stable)]
    infrastructure_outputs: Option<ClusterInfrastructureOutputs>,
}

/// A deployed cluster, as its cloud knows it.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterInfrastructureOutputs {
    /// The cluster's name in the cloud.
    cluster_name: Option<String>,
    /// On AWS: the cluster's ARN.
    cluster_arn: Option<String>,
    /// On AWS: the ID of the cluster's VPC.
    vpc_id: Option<String>,
    /// On AWS and Azure: the URL of the cluster's OpenID Connect issuer.
    cluster_oidc_issuer: Option<String>,
    /// On Google Cloud: the cluster's URL.
    cluster_self_link: Option<String>,
}

impl Cluster {
    fn clusters(&self, cx: &Context) -> Result<Collection> {
        Collection::new(cx, &CLUSTER, &self.identity.organization_id)
    }

    fn settings(&self) -> Option<&str> {
        self.advanced_settings_json.as_deref()
    }
}

#[async_trait]
impl Resource for Cluster {
    type Outputs = Outputs;
    type Query = InOrganization;

    fn describe() -> Description {
        Description::new("qovery", "Cluster")
            .alias("qovery:index/cluster:Cluster")
            .imported_by(ID_FORMS)
            .timeout_minutes(240)
            .preflight_on("kubernetesVersion", &[])
            .lookup_ignores(&[
                "advancedSettingsJson",
                "description",
                "diskSize",
                "features",
                "instanceType",
                "kubernetesMode",
                "maxRunningNodes",
                "minRunningNodes",
                "production",
                "routingTables",
                "state",
            ])
            .example(
                "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
                 credentialsId: 4d7a1b38-9f2e-4c60-8b15-6e3f0a9d2c74\n\
                 cloudProvider: SCW\n\
                 region: fr-par-2\n\
                 instanceType: DEV1-L\n\
                 minRunningNodes: 3\n\
                 maxRunningNodes: 6",
            )
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        rules::check(self, old, findings);
        upgrade::check(self, findings);
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        let status = State::new(&saved.outputs.status);
        features::diff(self, &saved.last_seen, &status, differences);
        // State from before readiness was recorded shows a failure only in `status`.
        let is_older_state = saved.outputs.has_undeployed_changes.is_none();
        if status.is_failed() && is_older_state && self.state != ClusterDesiredState::Ready {
            differences.force_update("state");
        }
    }

    async fn preflight(
        &self,
        cx: &Context,
        saved: Option<&Saved<Self>>,
        moment: Moment,
    ) -> Result<()> {
        // Qovery alone knows which version a new cluster gets.
        let Some(saved) = saved else { return Ok(()) };
        let clusters = &saved.last_seen.clusters(cx)?;
        upgrade::preflight(&Calls { cx, clusters, id: &saved.id }, self, moment).await
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let mut body = self.body(&Json::Null);
        body["cloud_provider_credentials"] = self.credentials();
        let clusters = &self.clusters(cx)?;
        let cluster = clusters.create(cx, &body).await?;
        let calls = Calls { cx, clusters, id: text(&cluster["id"]) };
        calls.write_parts(self, None).await?;
        if self.is_self_managed() {
            return Ok(());
        }
        calls.reach(&self.state, true).await?;
        upgrade::run(&calls, self, true).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let found = Found::of(cx, &CLUSTER, saved, |each| &each.identity.organization_id).await?;
        let found = found.filter(|found| found.object["status"] != "DELETED");
        let Some(Found { collection, id, object }) = found else { return Ok(None) };
        let (asked, calls) = (&saved.inputs, Calls { cx, clusters: &collection, id: &id });
        let mut live = Self::seen(&object, asked)?;

        let is_partial = live.is_partially_managed();
        let routes = async {
            if is_partial { Ok(Vec::new()) } else { into_results(calls.get("routingTable").await?) }
        };
        let has_kubeconfig = is_partial || asked.kubeconfig.is_some();
        let kubeconfig = async { if has_kubeconfig { calls.kubeconfig().await } else { Ok(None) } };
        let settings = calls.advanced_settings();
        let settings = settings.read(asked.settings(), saved.is_import);
        let (info, next) = (calls.get("cloudProviderInfo"), calls.next_version(cx));
        let (info, routes, kubeconfig, settings, next) =
            tokio::try_join!(info, routes, kubeconfig, settings, next)?;
        if entries(&info).next().is_none() {
            return Err(off_contract("cloud provider"));
        }
        live.identity = Identity::read(&collection, &object)?;
        live.credentials_id = text(&info["credentials"]["id"]).to_owned();
        live.routing_tables = Snake.read(&routes.into())?;
        (live.kubeconfig, live.advanced_settings_json) = (kubeconfig, settings);

        let mut outputs: Outputs = Snake.read(&object)?;
        outputs.next_version = next;
        // These outputs vanish while the cluster is in error, though nothing has changed in the
        // cloud.
        let known = saved.outputs.infrastructure_outputs.clone();
        outputs.infrastructure_outputs = outputs.infrastructure_outputs.or(known);
        let is_undeployed = pending::is_found(&object, &live, saved);
        outputs.has_undeployed_changes = Some(is_undeployed);
        let readiness = match State::new(&outputs.status) {
            _ if asked.state == ClusterDesiredState::Ready || live.is_self_managed() => {
                Readiness::Ready
            }
            state if state.is_new() && asked.state == ClusterDesiredState::Deployed => {
                Readiness::Failed("the cluster has never been deployed".to_owned())
            }
            state if state.is_running() && is_undeployed => {
                Readiness::Failed("the cluster has a saved change that is not deployed".to_owned())
            }
            state => state.readiness(CLUSTER.noun),
        };
        let live = Live::new(live, outputs, readiness).with_id(id);
        Ok(Some(live.with_created_at(&object["created_at"]).with_raw(object)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let clusters = &change.live.clusters(cx)?;
        let (mut body, mut live) = (self.body(&change.raw), change.live.body(&change.raw));
        if self.credentials_id != change.live.credentials_id {
            body["cloud_provider_credentials"] = self.credentials();
        }
        if body != live {
            clusters.put(cx, &change.id, &body).await?;
        }
        remove(&mut body, &LABELS);
        remove(&mut live, &LABELS);
        let calls = Calls { cx, clusters, id: &change.id };
        let parts_changed = calls.write_parts(self, Some(change)).await?;
        if self.is_self_managed() {
            return Ok(());
        }
        let pending = body != live || parts_changed || pending::is_possible(change);
        // A stopped cluster is started only when asked. After a refresh, the preview shows a new
        // `state`.
        let is_as_before = change.earlier.iter().all(|each| each.state == self.state);
        let is_stopped = State::new(&change.outputs.status).is_stopped();
        if self.state == ClusterDesiredState::Deployed && is_stopped && is_as_before && !pending {
            cx.warn(
                "the cluster was stopped outside Pulumi, and stays stopped. \
                 `pulumi up --refresh` starts it",
            );
            return Ok(());
        }
        if change.resumed {
            calls.watch()?.catch_up(cx).await?;
        }
        calls.reach(&self.state, pending).await?;
        upgrade::run(&calls, self, false).await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let organization = parent_id(saved, |each| &each.identity.organization_id);
        let clusters = Collection::new(cx, &CLUSTER, organization)?;
        if saved.last_seen.is_self_managed() {
            return Calls { cx, clusters: &clusters, id: &saved.id }.forget().await;
        }
        clusters.delete_and_wait(cx, &saved.id, &[]).await.map_err(|error| match error.status() {
            Some(400) => error.with_hint(DELETE_ENVIRONMENTS),
            _ => error,
        })
    }

    fn advice(_: &Saved<Self>) -> Advice {
        Advice::holds_data()
    }

    async fn list(cx: &Context, query: &InOrganization) -> Result<Vec<Listed>> {
        let clusters = Collection::new(cx, &CLUSTER, query.parent())?;
        clusters.listed(cx, |cluster| cluster["status"] != "DELETED").await
    }
}
