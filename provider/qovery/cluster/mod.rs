//! A cluster's lifecycle. Its configuration is spread over five calls, and a deploy applies it.

mod calls;
mod charts;
mod dns_provider;
mod features;
mod inputs;
mod karpenter;
mod network;
mod part;
mod rules;
mod secret_managers;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use self::calls::Calls;
pub use self::dns_provider::ClusterDnsProvider;
pub use self::inputs::Cluster;
use self::inputs::{ClusterDesiredState, ClusterKeda, ClusterKubernetesMode};
pub use self::part::{Host, PartOutputs};
use super::client::{
    CLUSTER, Collection, InOrganization, State, ids_in, only, parent_id, references, results,
};
use super::record::{Found, ID_FORMS, Identity};
use crate::json::{remove, text};
use crate::operation::Result;
use crate::resource::Case::Snake;
use crate::resource::Flag::Stable;
use crate::resource::{
    Change, Context, Description, Differences, Findings, Listed, Live, Readiness, Resource, Saved,
};

/// What a PUT starts from, because it would reset the parts of these that we do not declare.
const KEPT: &[&str] = &[
    "disk_size",
    "disk_iops",
    "disk_throughput",
    "ssh_keys",
    "metrics_parameters",
    "infrastructure_charts_parameters",
];
/// The fields that take effect without a deploy.
const LABELS: [&str; 3] = ["name", "description", "production"];
const NODE_FIELDS: [&str; 4] =
    ["min_running_nodes", "max_running_nodes", "instance_type", "disk_size"];
const DEFAULT_NODES: (u32, u32) = (3, 10);

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// The cluster's state when it was last read, such as `DEPLOYED` or `DEPLOYMENT_ERROR`.
    status: String,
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

    fn is_partially_managed(&self) -> bool {
        self.kubernetes_mode == ClusterKubernetesMode::PartiallyManaged
    }

    fn has_karpenter(&self) -> bool {
        self.features.as_ref().is_some_and(|features| features.karpenter.is_some())
    }

    /// Whether node counts mean anything. Where they do not, Qovery reports filler that changes.
    fn counts_nodes(&self) -> bool {
        let kind = self.instance_type.as_deref().unwrap_or_default();
        !(self.has_karpenter()
            || self.is_partially_managed()
            || kind.eq_ignore_ascii_case("AUTO_PILOT"))
    }

    fn credentials(&self) -> Json {
        json!({
            "cloud_provider": self.cloud_provider,
            "region": self.region,
            "credentials": { "id": self.credentials_id, "name": self.identity.name },
        })
    }

    /// The request. `live` is null for a new cluster.
    fn body(&self, live: &Json) -> Json {
        let mut body = Snake.overlay(self, only(live, KEPT));
        body["labels_groups"] = references(&self.labels_group_ids);
        body["production"] = self.production.unwrap_or_default().into();
        secret_managers::encode_key_files(&mut body);
        if !self.is_partially_managed() {
            body["features"] = features::request(self, live);
        }
        if self.counts_nodes() {
            let (min, max) = (self.min_running_nodes, self.max_running_nodes);
            let min = min.unwrap_or(DEFAULT_NODES.0.min(max.unwrap_or(u32::MAX)));
            body["min_running_nodes"] = min.into();
            body["max_running_nodes"] = max.unwrap_or(DEFAULT_NODES.1.max(min)).into();
        } else {
            let unused = if self.has_karpenter() { &NODE_FIELDS[..] } else { &NODE_FIELDS[..2] };
            remove(&mut body, unused);
        }
        body
    }

    /// The fields in Qovery's answer, with what it says nothing useful about taken from `asked`.
    fn seen(object: &Json, asked: &Self) -> Result<Self> {
        let mut live: Self = Snake.read(object)?;
        live.labels_group_ids = ids_in(&object["labels_groups"]);
        live.state = asked.state.seen_in(&State::new(text(&object["status"])));
        live.features = None;
        if !live.is_partially_managed() {
            live.features = Some(features::seen(&object["features"], asked)?);
        }
        let switched_off = asked.keda.as_ref().map(|_| ClusterKeda { enabled: false });
        live.keda = live.keda.filter(|keda| keda.enabled).or(switched_off);
        if !live.counts_nodes() {
            live.min_running_nodes = asked.min_running_nodes;
            live.max_running_nodes = asked.max_running_nodes;
        }
        if live.has_karpenter() || live.is_partially_managed() {
            live.instance_type.clone_from(&asked.instance_type);
            live.disk_size = asked.disk_size;
        }
        Ok(live)
    }
}

/// A run that failed, was killed or was under `READY` may have saved what it never deployed.
fn may_be_undeployed(change: &Change<Cluster>) -> bool {
    let configuration = |cluster: &Cluster| {
        let mut fields = json!(cluster);
        remove(&mut fields, &LABELS);
        fields
    };
    let is_edited = |old: &Cluster| configuration(old) != configuration(&change.program);
    change.resumed
        || change.earlier.iter().any(|old| old.state == ClusterDesiredState::Ready)
        || (change.raw["deployment_status"] == "OUT_OF_DATE"
            && change.earlier.iter().any(is_edited))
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
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        let status = State::new(&saved.outputs.status);
        features::diff(self, &saved.last_seen, &status, differences);
        if status.is_failed() && self.state != ClusterDesiredState::Ready {
            differences.force_update("state");
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let mut body = self.body(&Json::Null);
        body["cloud_provider_credentials"] = self.credentials();
        let clusters = &self.clusters(cx)?;
        let cluster = clusters.create(cx, &body).await?;
        let calls = Calls { cx, clusters, id: text(&cluster["id"]) };
        calls.write_parts(self, None).await?;
        calls.reach(&self.state, true).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let found = Found::of(cx, &CLUSTER, saved, |each| &each.identity.organization_id).await?;
        let found = found.filter(|found| found.object["status"] != "DELETED");
        let Some(Found { collection, id, object }) = found else { return Ok(None) };
        let (asked, calls) = (&saved.inputs, Calls { cx, clusters: &collection, id: &id });
        let mut live = Self::seen(&object, asked)?;

        let is_partial = live.is_partially_managed();
        let routes =
            async { if is_partial { Ok(Json::Null) } else { calls.get("routingTable").await } };
        let has_kubeconfig = is_partial || asked.kubeconfig.is_some();
        let kubeconfig = async { if has_kubeconfig { calls.kubeconfig().await } else { Ok(None) } };
        let settings = calls.advanced_settings();
        let settings = settings.read(asked.settings(), saved.is_import);
        let (info, routes, kubeconfig, settings) =
            tokio::try_join!(calls.get("cloudProviderInfo"), routes, kubeconfig, settings)?;
        live.identity = Identity::read(&collection, &object)?;
        live.credentials_id = text(&info["credentials"]["id"]).to_owned();
        live.routing_tables = Snake.read(&results(&routes).into())?;
        (live.kubeconfig, live.advanced_settings_json) = (kubeconfig, settings);

        let mut outputs: Outputs = Snake.read(&object)?;
        // They vanish while the cluster is in error, though nothing has changed in the cloud.
        let known = saved.outputs.infrastructure_outputs.clone();
        outputs.infrastructure_outputs = outputs.infrastructure_outputs.or(known);
        let live = Live::new(live, outputs, Readiness::Ready).with_id(id);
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
        let pending = body != live || parts_changed || may_be_undeployed(change);
        // Nothing stopped starts unasked. After a refresh, the preview shows a new `state`.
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
        calls.reach(&self.state, pending).await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let organization = parent_id(saved, |each| &each.identity.organization_id);
        let clusters = Collection::new(cx, &CLUSTER, organization)?;
        clusters.delete_and_wait(cx, &saved.id, &[]).await.map_err(|error| match error.status() {
            Some(400) => error.with_hint("Delete the environments that run on it first."),
            _ => error,
        })
    }

    async fn list(cx: &Context, query: &InOrganization) -> Result<Vec<Listed>> {
        let clusters = Collection::new(cx, &CLUSTER, query.parent())?;
        clusters.listed(cx, |cluster| cluster["status"] != "DELETED").await
    }
}
