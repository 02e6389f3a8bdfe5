//! The fields of `OksCluster`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::outscale::rules::{
    is_address, is_cluster_range, is_public_source, is_version, short_subregion,
    without_host_prefix,
};
use crate::readiness::Preflight;
use crate::resource::Flag::*;
use crate::resource::{NameStyle, Timeouts, choices, flags};

/// A Kubernetes control plane in an OKS project. Give it nodes with an `OksNodePool`.
///
/// A new `version` or `controlPlanes` upgrades it in place, and an upgrade that was interrupted
/// carries on at the next `pulumi up`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OksCluster {
    /// A name that is unique in the project: lower-case letters, digits and inner hyphens.
    #[schemars(length(max = 40), pattern("^[a-z][a-z0-9-]*[a-z0-9]$"))]
    #[schemars(transform = flags([Replaces, AutoNamed(NameStyle::Label)]))]
    pub name: String,
    /// The ID of the project that it lives in.
    #[schemars(length(min = 1), transform = Replaces)]
    pub project_id: String,
    /// The Kubernetes version, such as `"1.32"`. It can rise by one minor version at a time, or
    /// by more with `stepwise`.
    /// A cluster that upgrades itself in a maintenance window may be ahead of it.
    //
    // It is `Adjusted` because OKS may get ahead. The upgrade checks that the cluster is not
    // behind.
    #[schemars(transform = flags([Adjusted, CheckedBy(is_version)]))]
    pub version: String,
    /// Whether one `pulumi up` may go up several minor versions, one at a time.
    #[schemars(transform = Local)]
    pub stepwise: Option<bool>,
    /// How a new version is checked before it is rolled out.
    #[schemars(transform = Local)]
    pub preflight: Option<Preflight>,
    /// The control plane's size, such as `cp.mono.master`. OKS starts with `cp.3.masters.small`.
    #[schemars(transform = ServerFilled)]
    pub control_planes: Option<String>,
    /// The pods' address range: private, and clear of the project's and the services'.
    #[schemars(transform = flags([Replaces, CheckedBy(is_cluster_range)]))]
    pub cidr_pods: String,
    /// The services' address range: private, and clear of the project's and the pods'.
    #[schemars(transform = flags([Replaces, CheckedBy(is_cluster_range)]))]
    pub cidr_service: String,
    /// The DNS service's address within `cidrService`. OKS picks the tenth.
    #[schemars(transform = flags([Replaces, ServerFilled, CheckedBy(is_address)]))]
    pub cluster_dns: Option<String>,
    /// The public IPv4 addresses and networks that may reach the Kubernetes API. To manage
    /// manifests, include the machine that runs Pulumi.
    #[schemars(transform = flags([Set, Wire("admin_whitelist")]))]
    #[schemars(transform = flags([CheckedBy(is_public_source), ComparedBy(without_host_prefix)]))]
    pub admin_whitelists: Vec<String>,
    /// Whether the Kubernetes API is served through a load balancer.
    #[schemars(extend("default" = false), transform = Replaces)]
    pub admin_lbu: bool,
    /// Whether the control plane is spread over at least three subregions.
    #[schemars(extend("default" = false), transform = Replaces)]
    pub cp_multi_az: bool,
    /// The control plane's subregions, as `2a` or `eu-west-2a`.
    #[schemars(transform = flags([Replaces, ServerFilled, Set, ComparedBy(short_subregion)]))]
    pub cp_subregions: Option<Vec<String>>,
    /// Admission plugins to turn on or off.
    pub admission_flags: Option<OksClusterAdmissionFlags>,
    /// When OKS may maintain and upgrade the cluster.
    pub maintenance_window: Option<OksClusterMaintenanceWindow>,
    /// When OKS may apply minor and patch upgrades.
    #[schemars(transform = Deprecated("Use `maintenanceWindow`."))]
    pub auto_maintenances: Option<OksClusterAutoMaintenances>,
    /// Ways to sign in to the cluster besides client certificates.
    pub auth: Option<OksClusterAuth>,
    /// What the cluster is for.
    pub description: Option<String>,
    /// Labels of your own.
    #[serde(default)]
    pub tags: BTreeMap<String, String>,
    /// Switches for special behaviour, as Outscale's support gives them.
    #[schemars(transform = flags([WriteOnly, Set]))]
    pub quirks: Option<Vec<String>>,
    /// Deletion protection. Deploy `false` before you delete or replace the cluster.
    #[schemars(extend("default" = false))]
    pub disable_api_termination: bool,
    /// Time limits, in place of an hour for each write.
    #[schemars(transform = Local)]
    pub timeouts: Option<Timeouts>,
}

/// Departures from the API server's default admission plugins.
#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OksClusterAdmissionFlags {
    /// The plugins to turn on, such as `EventRateLimit`.
    #[serde(default)]
    #[schemars(transform = Set)]
    enable_admission_plugins: Vec<String>,
    /// The plugins to turn off.
    #[serde(default)]
    #[schemars(transform = Set)]
    disable_admission_plugins: Vec<String>,
}

/// A weekly period for maintenance.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OksClusterMaintenanceWindow {
    /// The day that it starts on.
    week_day: OksWeekDay,
    /// The hour that it starts at.
    #[schemars(range(max = 23))]
    start_hour: u32,
    /// How many hours it lasts.
    #[schemars(range(max = 23))]
    duration_hours: u32,
    /// The time zone, such as `Europe/Paris`.
    #[schemars(extend("default" = "UTC"))]
    tz: String,
}

/// A weekly period for each kind of automatic upgrade.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OksClusterAutoMaintenances {
    /// For the next minor version.
    #[schemars(transform = ServerFilled)]
    minor_upgrade_maintenance: Option<OksClusterAutoMaintenance>,
    /// For patch releases.
    #[schemars(transform = ServerFilled)]
    patch_upgrade_maintenance: Option<OksClusterAutoMaintenance>,
}

impl OksClusterAutoMaintenances {
    /// Whether minor upgrades, and whether patch upgrades, are on.
    pub fn enabled(&self) -> [bool; 2] {
        [&self.minor_upgrade_maintenance, &self.patch_upgrade_maintenance]
            .map(|window| window.as_ref().is_some_and(|window| window.enabled == Some(true)))
    }
}

/// A weekly period for automatic upgrades.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OksClusterAutoMaintenance {
    /// Whether OKS upgrades in this period.
    #[schemars(transform = ServerFilled)]
    enabled: Option<bool>,
    /// The day that it starts on.
    #[schemars(extend("default" = "Tue"))]
    week_day: OksWeekDay,
    /// The hour that it starts at.
    #[schemars(range(max = 23), extend("default" = 12))]
    start_hour: u32,
    /// How many hours it lasts.
    #[schemars(range(max = 23), extend("default" = 0))]
    duration_hours: u32,
    /// The time zone, such as `Europe/Paris`.
    #[schemars(extend("default" = "UTC"))]
    tz: String,
}

choices! {
    /// A day of the week.
    pub enum OksWeekDay {
        Mon = "Mon",
        Tue = "Tue",
        Wed = "Wed",
        Thu = "Thu",
        Fri = "Fri",
        Sat = "Sat",
        Sun = "Sun",
    }
}

/// Ways to sign in to a cluster.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct OksClusterAuth {
    /// An OpenID Connect provider whose tokens the API server accepts.
    oidc: OksClusterOidc,
}

/// An OpenID Connect provider.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OksClusterOidc {
    /// The provider's URL.
    #[schemars(transform = Wire("issuer-url"))]
    issuer_url: String,
    /// The client that tokens must be issued for.
    #[schemars(transform = Wire("client-id"))]
    client_id: String,
    /// The claim that holds the user's name.
    #[schemars(transform = Wire("username-claim"))]
    username_claim: Option<String>,
    /// Text to put before each user's name.
    #[schemars(transform = Wire("username-prefix"))]
    username_prefix: Option<String>,
    /// The claims that hold the user's groups.
    #[schemars(transform = flags([Set, Wire("groups-claim")]))]
    groups_claim: Option<Vec<String>>,
    /// Text to put before each group's name.
    #[schemars(transform = Wire("groups-prefix"))]
    groups_prefix: Option<String>,
    /// Claims that a token must hold, with their values.
    #[schemars(transform = Wire("required-claim"))]
    required_claim: Option<BTreeMap<String, String>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// A kubeconfig for the cluster. A refresh or update renews it once half its life is over;
    /// `getOksKubeconfig` gives a new one at every run.
    #[schemars(transform = Secret)]
    pub kubeconfig: String,
    /// The network plugin.
    #[schemars(transform = Stable)]
    pub cni: String,
    /// The admission plugins that OKS reports as active.
    #[schemars(transform = flags([Set, ReadFrom("admission_flags.applied_admission_plugins")]))]
    pub applied_admission_plugins: Vec<String>,
    /// The version that the last upgrade asked for, if OKS reports one.
    pub expected_version: Option<String>,
    /// The control plane size that the last upgrade asked for, if OKS reports one.
    pub expected_control_planes: Option<String>,
    /// Set while an upgrade has yet to see its node pools ready.
    #[schemars(transform = Recorded)]
    pub awaits_node_pools: Option<bool>,
    /// What OKS is doing with the cluster.
    pub statuses: OksClusterStatuses,
    /// The region whose API it was created through. A provider for another region is refused.
    #[schemars(transform = flags([Recorded, Stable]))]
    pub api_region: String,
    /// The ID of the account that made it. To another account OKS answers that it does not exist,
    /// which is then an error.
    #[schemars(transform = Recorded)]
    pub account_id: Option<String>,
}

/// The state of a cluster.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OksClusterStatuses {
    /// `ready`, `pending`, `deploying`, `updating`, `upgrading`, `deleting` or `failed`.
    status: Option<String>,
    /// The version that it can be upgraded to, if there is one.
    available_upgrade: Option<String>,
    /// When it was created, in RFC 3339.
    created_at: String,
    /// When it last changed, in RFC 3339.
    updated_at: Option<String>,
}

/// Which clusters to find.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Query {
    /// The ID of the project to look in. Without it, all the account's clusters are searched.
    #[schemars(transform = flags([SelectsTarget, Parent("flotilla:outscale:OksProject")]))]
    pub project_id: Option<String>,
}
