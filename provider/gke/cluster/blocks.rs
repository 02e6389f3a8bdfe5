//! The nested blocks of a cluster. The types have pulumi-gcp's names.

use ipnet::Ipv4Net;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gke::address::{bare_project, is_project};
use crate::gke::blocks::{
    AzureConfigEncryption, AzureDiskTemplate, AzureProxyConfig, AzureSshConfig, Labels,
};
use crate::gke::version::is_version;
use crate::resource::Flag::*;
use crate::resource::{choices, flags};

/// The three machines that run the Kubernetes API.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureClusterControlPlane {
    /// The GKE version, such as `1.34.6-gke.200`. Upgrades go one minor version at a time.
    #[schemars(transform = CheckedBy(is_version))]
    pub version: String,
    /// The Azure VM size. Google picks `Standard_DS2_v2` if it is unset.
    #[schemars(transform = flags([ServerFilled, IgnoresCase]))]
    vm_size: Option<String>,
    /// Who can log in to the machines.
    ssh_config: AzureSshConfig,
    /// The ARM ID of the machines' subnet.
    #[schemars(transform = flags([Replaces, IgnoresCase]))]
    subnet_id: Option<String>,
    /// The ARM ID of the subnet for the API's load balancer, if not `subnetId`.
    #[schemars(transform = flags([Replaces, ServerFilled, IgnoresCase]))]
    endpoint_subnet_id: Option<String>,
    /// The system disk: 32 GiB unless set.
    #[schemars(transform = ServerFilled)]
    root_volume: Option<AzureDiskTemplate>,
    /// The disk that holds etcd's data: 8 GiB unless set.
    #[schemars(transform = flags([Replaces, ServerFilled]))]
    main_volume: Option<AzureDiskTemplate>,
    /// Encrypts Kubernetes secrets with a key of your own.
    #[schemars(transform = Replaces)]
    database_encryption: Option<AzureClusterControlPlaneDatabaseEncryption>,
    /// Encrypts the machines' start-up configuration with a key of your own.
    #[schemars(transform = Replaces)]
    config_encryption: Option<AzureConfigEncryption>,
    /// The machines' HTTP proxy.
    proxy_config: Option<AzureProxyConfig>,
    /// Where the machines run. They are spread over the entries.
    #[serde(default)]
    #[schemars(length(max = 3), transform = Replaces)]
    replica_placements: Vec<AzureClusterControlPlaneReplicaPlacement>,
    /// Azure tags for the control plane's resources.
    #[serde(default)]
    #[schemars(transform = Replaces)]
    tags: Labels,
}

/// The key that encrypts Kubernetes secrets in etcd.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AzureClusterControlPlaneDatabaseEncryption {
    /// The ARM ID of a Key Vault key, without a version.
    #[schemars(transform = IgnoresCase)]
    key_id: String,
}

/// A place for a control plane machine.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AzureClusterControlPlaneReplicaPlacement {
    /// The ARM ID of the subnet.
    #[schemars(transform = IgnoresCase)]
    subnet_id: String,
    /// The availability zone, such as `"1"`.
    azure_availability_zone: String,
}

/// The cluster's network and address ranges.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureClusterNetworking {
    /// The ARM ID of the virtual network that holds every subnet of the cluster and its pools.
    #[schemars(transform = IgnoresCase)]
    virtual_network_id: String,
    /// The one IPv4 range from which pods get addresses.
    #[schemars(length(min = 1, max = 1), transform = CheckedBy(is_ipv4_range))]
    pod_address_cidr_blocks: Vec<String>,
    /// The one IPv4 range from which services get addresses.
    #[schemars(length(min = 1, max = 1), transform = CheckedBy(is_ipv4_range))]
    service_address_cidr_blocks: Vec<String>,
    /// The ARM ID of the subnet for internal load balancers, if not the control plane's.
    #[schemars(transform = flags([ServerFilled, IgnoresCase]))]
    service_load_balancer_subnet_id: Option<String>,
}

fn is_ipv4_range(text: &str) -> Result<(), String> {
    let advice = "must be an IPv4 range such as 10.200.0.0/16";
    text.parse::<Ipv4Net>().map(drop).map_err(|_| advice.to_owned())
}

/// Who is bound to the `cluster-admin` role.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureClusterAuthorization {
    /// The users, in any order.
    #[serde(default)]
    #[schemars(length(max = 10), transform = KeyedBy(&["username"]))]
    admin_users: Vec<AzureClusterAuthorizationAdminUser>,
    /// The groups, in any order.
    #[serde(default)]
    #[schemars(length(max = 10), transform = KeyedBy(&["group"]))]
    admin_groups: Vec<AzureClusterAuthorizationAdminGroup>,
}

/// A user who administers the cluster.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct AzureClusterAuthorizationAdminUser {
    /// The email address of their Google account.
    username: String,
}

/// A group whose members administer the cluster.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct AzureClusterAuthorizationAdminGroup {
    /// The group's email address.
    group: String,
}

/// The Entra application that Google acts as, by workload identity federation.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureClusterAzureServicesAuthentication {
    /// The ID of the Entra tenant.
    #[schemars(transform = IgnoresCase)]
    tenant_id: String,
    /// The ID of the Entra application.
    #[schemars(transform = IgnoresCase)]
    application_id: String,
}

/// The Google Cloud fleet that the cluster is a member of.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AzureClusterFleet {
    /// The ID or number of the fleet's project, if not the cluster's own.
    #[schemars(transform = flags([
        Replaces, ServerFilled, SelectsTarget, CheckedBy(is_project), ComparedBy(bare_project),
    ]))]
    pub project: Option<String>,
    /// The full name of the cluster's membership.
    #[schemars(transform = flags([Output, Stable]))]
    pub membership: Option<String>,
}

/// What the cluster sends to Cloud Logging.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureClusterLoggingConfig {
    /// Which parts of the cluster send logs.
    #[schemars(transform = ServerFilled)]
    component_config: Option<AzureClusterLoggingConfigComponentConfig>,
}

/// Which parts of the cluster send logs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AzureClusterLoggingConfigComponentConfig {
    /// The parts, in any order and either case.
    #[schemars(transform = flags([Set, ServerFilled, IgnoresCase]))]
    enable_components: Option<Vec<LoggingComponent>>,
}

choices! {
    /// A source of logs.
    enum LoggingComponent {
        /// Kubernetes itself, and what Google runs on it.
        SystemComponents = "SYSTEM_COMPONENTS",
        /// Your own pods.
        Workloads = "WORKLOADS",
    }
}

/// What the cluster sends to Cloud Monitoring.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureClusterMonitoringConfig {
    /// Google's managed collection of Prometheus metrics.
    #[schemars(transform = ServerFilled)]
    managed_prometheus_config: Option<AzureClusterMonitoringConfigManagedPrometheusConfig>,
}

/// Google's managed collection of Prometheus metrics.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct AzureClusterMonitoringConfigManagedPrometheusConfig {
    /// Whether metrics are collected.
    #[schemars(extend("default" = false))]
    enabled: bool,
}

/// How the cluster's service accounts prove who they are to Google Cloud.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureClusterWorkloadIdentityConfig {
    /// The URL of the cluster's OIDC issuer.
    issuer_uri: Option<String>,
    /// The workload identity pool that the cluster belongs to.
    workload_pool: Option<String>,
    /// The pool's provider for this cluster.
    identity_provider: Option<String>,
}

/// Azure resources that Google has made for the cluster.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureClusterManagedResources {
    /// The ARM ID of the cluster's network security group.
    network_security_group_id: Option<String>,
    /// The ARM ID of the control plane's application security group.
    control_plane_application_security_group_id: Option<String>,
}
