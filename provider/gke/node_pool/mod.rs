mod blocks;

use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use self::blocks::*;
use super::address::{Address, CLUSTER, Id, NODE_POOL, last_segment};
use super::blocks::{Labels, check_annotations};
use super::common::{Common, Health, Record};
use super::lifecycle;
use super::object::Object;
use super::preflight::Request;
use super::query::{PlaceQuery, is_cluster};
use super::removal::Removal;
use super::version::is_version;
use crate::json::{put, take};
use crate::operation::Result;
use crate::readiness::Preflight;
use crate::resource::Flag::*;
use crate::resource::{
    Case, Change, Context, Description, Differences, Findings, Leftovers, Listed, Live, Moment,
    Resource, Saved, flags,
};

/// Google updates one node at a time, and gives each this long to drain.
const TIME_PER_NODE: Duration = Duration::from_secs(2 * 3600);
const AUTO_REPAIR: &str = "management.autoRepair";
const UPDATABLE: &[&str] = &[
    "version",
    "annotations",
    "autoscaling.minNodeCount",
    "autoscaling.maxNodeCount",
    "config.sshConfig.authorizedKey",
    AUTO_REPAIR,
];

/// A group of identical nodes in an `AzureCluster`. Deleting one drains its nodes without regard
/// to disruption budgets, so leave `name` unset: a replacement then starts before the old one goes.
///
/// GKE on Azure shuts down on 17 March 2027.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureNodePool {
    #[serde(flatten)]
    common: Common,
    /// The name or ID of its cluster.
    #[schemars(transform = flags([
        Replaces, InId, NotSent, CheckedBy(is_cluster), ComparedBy(last_segment),
    ]))]
    cluster: String,
    /// The GKE version: that of the control plane, or up to two minor versions older.
    #[schemars(transform = CheckedBy(is_version))]
    version: String,
    /// How a new version is checked before it is rolled out.
    #[schemars(transform = Local)]
    preflight: Option<Preflight>,
    /// Notes to keep on the pool. Those that other tools add are left alone.
    #[serde(default)]
    #[schemars(transform = Shared)]
    annotations: Labels,
    /// The ARM ID of the nodes' subnet, in the cluster's virtual network.
    #[schemars(transform = flags([Replaces, IgnoresCase]))]
    subnet_id: String,
    /// The nodes' availability zone. Google picks `"1"` if it is unset.
    #[schemars(transform = flags([Replaces, ServerFilled]))]
    azure_availability_zone: Option<String>,
    /// What each node is like.
    config: AzureNodePoolConfig,
    /// How many nodes there may be.
    autoscaling: AzureNodePoolAutoscaling,
    /// How many pods a node may run.
    #[schemars(transform = Replaces)]
    max_pods_constraint: AzureNodePoolMaxPodsConstraint,
    /// Whether broken nodes are repaired.
    #[schemars(transform = ServerFilled)]
    management: Option<AzureNodePoolManagement>,
    /// Whether deleting it carries on past errors, which can leave Azure resources behind.
    #[schemars(transform = Local)]
    ignore_errors: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AzureNodePoolOutputs {
    #[serde(flatten)]
    record: Record,
    #[serde(flatten)]
    health: Health,
}

/// The cluster whose pools to list.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AzureNodePoolQuery {
    /// The cluster's name or ID.
    #[schemars(transform = flags([Parent("flotilla:gke:AzureCluster"), CheckedBy(is_cluster)]))]
    cluster: String,
    #[serde(flatten)]
    place: PlaceQuery,
}

#[async_trait]
impl Resource for AzureNodePool {
    type Outputs = AzureNodePoolOutputs;
    type Query = AzureNodePoolQuery;

    fn describe() -> Description {
        Description::new("gke", "AzureNodePool")
            .imported_by(&[
                "projects/PROJECT/locations/LOCATION/azureClusters/CLUSTER/azureNodePools/NAME",
                "PROJECT/LOCATION/CLUSTER/NAME",
                "LOCATION/CLUSTER/NAME",
            ])
            .alias("gcp:container/azureNodePool:AzureNodePool")
            .unique_by(&["project", "location", "cluster", "name"])
            .timeout_minutes(45)
            .preflight_on("version", &["project", "location", "cluster"])
            .without_lookup()
            .example(include_str!("example.yaml"))
    }

    fn check(&self, _old: Option<&Self>, findings: &mut Findings) {
        check_annotations(&self.annotations, findings);
        self.config.check(findings);
        if self.autoscaling.max_node_count < self.autoscaling.min_node_count {
            let finding =
                findings.fail("autoscaling.maxNodeCount", "must be at least `minNodeCount`");
            finding.given(&["autoscaling.minNodeCount"]);
        }
        if let Some(cluster) = Id::parse(&self.cluster, CLUSTER) {
            self.common.check_beside(&cluster, "cluster", findings);
        }
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        let record = &saved.outputs.record;
        self.common.diff(&saved.id, record, differences);
        // `cluster` is compared by name, and another project may have a cluster of that name.
        let project = Id::parse(&self.cluster, CLUSTER).and_then(|cluster| cluster.project);
        if project.is_some_and(|project| !record.may_be_in(project, &saved.id)) {
            differences.force_update("cluster");
            differences.replace_on("cluster");
        }
        Removal::of(saved).amend(self.ignore_errors, differences);
        let versions = [self, &saved.last_seen].map(|it| it.version.as_str());
        saved.outputs.health.refuse_downgrade("version", versions, differences);
    }

    async fn preflight(
        &self,
        cx: &Context,
        saved: Option<&Saved<Self>>,
        moment: Moment,
    ) -> Result<()> {
        let address = match saved {
            Some(saved) => Object::with_id(cx, NODE_POOL, &saved.id).map(|it| it.address),
            None => self.address(cx),
        };
        // If the project or location is missing, the write itself reports that.
        let Ok(address) = address else { return Ok(()) };
        let request = Request { cx, address, version: &self.version, exists: saved.is_some() };
        request.of_node_pool(Preflight::at(&self.preflight, moment)).await
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        lifecycle::provision(cx, self.address(cx)?, Case::Camel.body(self)).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let adapt = |answer: &mut Json| {
            // The API may leave out a block whose only value is false.
            if saved.inputs.management.is_some() {
                let enabled = take(answer, AUTO_REPAIR) == true;
                put(answer, AUTO_REPAIR, enabled.into());
            }
        };
        lifecycle::read(cx, NODE_POOL, saved, adapt).await
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let pool = Object::with_id(cx, NODE_POOL, &change.id)?;
        let nodes = self.autoscaling.max_node_count.max(change.live.autoscaling.max_node_count);
        cx.extend_default(TIME_PER_NODE.saturating_mul(nodes.unsigned_abs()));
        lifecycle::revise(cx, &pool, change, self, UPDATABLE).await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        Removal::of(saved).delete(cx, NODE_POOL, &saved.id).await
    }

    async fn leftovers(&self, cx: &Context) -> Result<Leftovers> {
        Ok(Leftovers::Among(vec![self.address(cx)?.to_string()]))
    }

    async fn list(cx: &Context, query: &AzureNodePoolQuery) -> Result<Vec<Listed>> {
        let cluster = query.place.cluster(cx, &query.cluster)?;
        Object::at(cx, cluster.node_pool(""))?.list(cx).await
    }
}

impl AzureNodePool {
    fn address(&self, cx: &Context) -> Result<Address> {
        let Common { project, location, name, .. } = self.common.clone();
        let place = PlaceQuery { project, location: Some(location) };
        Ok(place.cluster(cx, &self.cluster)?.node_pool(&name))
    }
}
