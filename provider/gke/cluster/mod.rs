mod blocks;
mod steps;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use self::blocks::*;
use super::address::{
    Address, CLIENT, CLUSTER, Id, Place, bare_project, is_number, is_reference, last_segment,
    may_be_project, project_in,
};
use super::blocks::{Labels, check_annotations};
use super::common::{Common, Health, Record};
use super::google::{Google, status_of};
use super::lifecycle;
use super::object::Object;
use super::preflight::Request;
use super::query::PlaceQuery;
use super::removal::Removal;
use crate::json::{put, take};
use crate::operation::Result;
use crate::readiness::Preflight;
use crate::resource::Flag::*;
use crate::resource::{
    Advice, Case, Change, Context, Description, Differences, Findings, Leftovers, Listed, Live,
    Moment, Resource, Saved, flags, rule,
};

const PROMETHEUS: &str = "monitoringConfig.managedPrometheusConfig.enabled";
const UPDATABLE: &[&str] = &[
    "controlPlane.version",
    "controlPlane.vmSize",
    "controlPlane.sshConfig.authorizedKey",
    "controlPlane.rootVolume.sizeGib",
    "controlPlane.proxyConfig",
    "description",
    "annotations",
    "azureClient",
    "azureServicesAuthentication",
    "authorization.adminUsers",
    "authorization.adminGroups",
    "loggingConfig.componentConfig.enableComponents",
    PROMETHEUS,
];

/// A Kubernetes control plane that Google runs in your Azure subscription.
///
/// GKE on Azure shuts down on 17 March 2027.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureCluster {
    #[serde(flatten)]
    common: Common,
    /// What the cluster is for, in at most 255 bytes.
    #[schemars(transform = CheckedBy(is_description))]
    description: Option<String>,
    /// Notes to keep on the cluster. Those that other tools add are left alone.
    #[serde(default)]
    #[schemars(transform = Shared)]
    annotations: Labels,
    /// The Azure region that it runs in, such as `westus2`. `getAzureVersions` lists them.
    #[schemars(transform = flags([Replaces, IgnoresCase]))]
    azure_region: String,
    /// The ARM ID of the resource group for its Azure resources.
    #[schemars(transform = flags([Replaces, IgnoresCase]))]
    resource_group_id: String,
    /// The name or ID of the `AzureClient` with which Google signs in to Azure. It must be in the
    /// same project and location. Set this or `azureServicesAuthentication`.
    #[schemars(transform = flags([
        Wire("azureClient"), AlwaysManaged, CheckedBy(is_client), ComparedBy(last_segment),
    ]))]
    client: Option<String>,
    /// Signs in to Azure by workload identity federation, in place of `client`.
    #[schemars(transform = AlwaysManaged)]
    azure_services_authentication: Option<AzureClusterAzureServicesAuthentication>,
    /// Who administers the cluster.
    authorization: AzureClusterAuthorization,
    /// The fleet that it joins, if not that of its own project.
    #[schemars(transform = ServerFilled)]
    fleet: Option<AzureClusterFleet>,
    /// Its network and address ranges.
    #[schemars(transform = Replaces)]
    networking: AzureClusterNetworking,
    /// Its control plane.
    control_plane: AzureClusterControlPlane,
    /// Whether one `pulumi up` may go up several minor versions, one at a time.
    #[schemars(transform = Local)]
    stepwise: Option<bool>,
    /// How a new version is checked before it is rolled out.
    #[schemars(transform = Local)]
    preflight: Option<Preflight>,
    /// What it sends to Cloud Logging.
    #[schemars(transform = ServerFilled)]
    logging_config: Option<AzureClusterLoggingConfig>,
    /// What it sends to Cloud Monitoring.
    #[schemars(transform = ServerFilled)]
    monitoring_config: Option<AzureClusterMonitoringConfig>,
    /// Whether deleting it carries on past errors, which can leave Azure resources behind.
    #[schemars(transform = Local)]
    ignore_errors: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureClusterOutputs {
    #[serde(flatten)]
    record: Record,
    #[serde(flatten)]
    health: Health,
    /// The address of the Kubernetes API inside the virtual network.
    #[schemars(transform = Stable)]
    endpoint: String,
    /// The certificate of the cluster's authority, in PEM form.
    #[schemars(transform = Stable)]
    cluster_ca_certificate: String,
    /// Its workload identity settings, as a list of one.
    #[schemars(transform = Stable)]
    workload_identity_configs: Vec<AzureClusterWorkloadIdentityConfig>,
    /// The Azure resources that Google has made for it.
    #[schemars(transform = flags([Stable, DerivedFrom("resourceGroupId")]))]
    managed_resources: Option<AzureClusterManagedResources>,
}

#[async_trait]
impl Resource for AzureCluster {
    type Outputs = AzureClusterOutputs;
    type Query = PlaceQuery;

    fn describe() -> Description {
        Description::new("gke", "AzureCluster")
            .imported_by(&[
                "projects/PROJECT/locations/LOCATION/azureClusters/NAME",
                "PROJECT/LOCATION/NAME",
                "LOCATION/NAME",
            ])
            .alias("gcp:container/azureCluster:AzureCluster")
            .unique_by(&["project", "location", "name"])
            .timeout_minutes(45)
            .preflight_on("controlPlane.version", &["project", "location", "name"])
            .example(include_str!("example.yaml"))
    }

    fn check(&self, _old: Option<&Self>, findings: &mut Findings) {
        findings.exactly_one(&["client", "azureServicesAuthentication"]);
        check_annotations(&self.annotations, findings);
        if let Some(client) = self.client.as_deref().and_then(|client| Id::parse(client, CLIENT)) {
            self.common.check_beside(&client, "client", findings);
        }
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        self.common.diff(&saved.id, &saved.outputs.record, differences);

        let membership =
            saved.last_seen.fleet.as_ref().and_then(|fleet| fleet.membership.as_deref());
        let number = membership.and_then(project_in);
        let is_own = number.is_some() && number == saved.outputs.record.project_number.as_deref();
        let known =
            [number, saved.last_seen.fleet_project(), project_in(&saved.id).filter(|_| is_own)];
        if !differences.is_unknown("fleet")
            && self.fleet_project().is_none_or(|wanted| may_be_project(wanted, known))
        {
            differences.ignore("fleet");
        }
        Removal::of(saved).amend(self.ignore_errors, differences);
        let versions = [self, &saved.last_seen].map(|it| it.control_plane.version.as_str());
        saved.outputs.health.refuse_downgrade("controlPlane.version", versions, differences);
    }

    async fn preflight(
        &self,
        cx: &Context,
        saved: Option<&Saved<Self>>,
        moment: Moment,
    ) -> Result<()> {
        let address = match saved {
            Some(saved) => Object::with_id(cx, CLUSTER, &saved.id).map(|it| it.address),
            None => self.address(cx),
        };
        // If the project or location is missing, the write itself reports that.
        let Ok(address) = address else { return Ok(()) };
        let request =
            Request { cx, address, version: &self.control_plane.version, exists: saved.is_some() };
        request
            .of_cluster(Preflight::at(&self.preflight, moment), self.stepwise == Some(true))
            .await
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let place = self.common.place(cx)?;
        let google = cx.platform::<Google>()?;
        let fleet = place.in_project(self.fleet_project().unwrap_or(place.project()))?;
        let fleet = format!("projects/{}", google.project_number(cx, &fleet).await?);
        let mut body = Case::Camel.body(&self.with_client_in(cx, &place).await?);
        put(&mut body, "fleet", json!({"project": fleet}));
        lifecycle::provision(cx, Address::new(place, CLUSTER, &self.common.name), body).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let adapt = |answer: &mut Json| {
            let identity = Some(take(answer, "workloadIdentityConfig")).filter(Json::is_object);
            put(answer, "workloadIdentityConfigs", identity.into_iter().collect());
            // The fleet cannot change, so a project ID in the program still names it.
            let asked = saved.inputs.fleet_project().map(bare_project).filter(|p| !is_number(p));
            let fleet = asked.or(answer["fleet"]["project"].as_str().map(bare_project));
            put(answer, "fleet.project", fleet.into());
            // The API may leave out a block whose only value is false.
            if saved.inputs.monitoring_config.is_some() {
                let enabled = take(answer, PROMETHEUS) == true;
                put(answer, PROMETHEUS, enabled.into());
            }
        };
        lifecycle::read(cx, CLUSTER, saved, adapt).await
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let cluster = Object::with_id(cx, CLUSTER, &change.id)?;
        let wanted = match self.client == change.live.client && !change.resumed {
            true => self.clone(),
            false => self.with_client_in(cx, &cluster.address.place).await?,
        };
        if self.stepwise == Some(true) {
            steps::upgrade_stepwise(cx, &cluster, &self.control_plane.version, &self.preflight)
                .await?;
        }
        lifecycle::revise(cx, &cluster, change, &wanted, UPDATABLE).await
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let deleted = Removal::of(saved).delete(cx, CLUSTER, &saved.id).await;
        deleted.map_err(|error| match status_of(&error) {
            "FAILED_PRECONDITION" => error.with_hint(
                "A cluster can be deleted only once it has no node pools. Set each pool's \
                 `cluster` from this resource's `name`, so that Pulumi deletes the pools first.",
            ),
            _ => error,
        })
    }

    async fn leftovers(&self, cx: &Context) -> Result<Leftovers> {
        Ok(Leftovers::Among(vec![self.address(cx)?.to_string()]))
    }

    fn advice(_: &Saved<Self>) -> Advice {
        Advice::holds_data()
    }

    async fn list(cx: &Context, query: &PlaceQuery) -> Result<Vec<Listed>> {
        query.list(cx, CLUSTER).await
    }
}

impl AzureCluster {
    fn address(&self, cx: &Context) -> Result<Address> {
        Ok(Address::new(self.common.place(cx)?, CLUSTER, &self.common.name))
    }

    fn fleet_project(&self) -> Option<&str> {
        self.fleet.as_ref()?.project.as_deref()
    }

    /// The same inputs, with `client` as the API documents it: in full, by project number.
    async fn with_client_in(&self, cx: &Context, place: &Place) -> Result<Self> {
        let Some(client) = &self.client else { return Ok(self.clone()) };
        let project = Id::parse(client, CLIENT).and_then(|id| id.project);
        let place = place.in_project(project.unwrap_or(place.project()))?;
        let number = cx.platform::<Google>()?.project_number(cx, &place).await?;
        let client = Address::new(place.in_project(&number)?, CLIENT, &last_segment(client));
        Ok(Self { client: Some(client.to_string()), ..self.clone() })
    }
}

fn is_client(text: &str) -> Result<(), String> {
    is_reference(text, CLIENT)
}

fn is_description(text: &str) -> Result<(), String> {
    rule(text.len() <= 255, "must be at most 255 bytes long")
}
