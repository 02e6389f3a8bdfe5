//! The fields of `OksNodePool`, which follow the `oks.dev/v1beta2` custom resource.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::outscale::access::Account;
use crate::outscale::cluster::OksWeekDay;
use crate::resource::Flag::*;
use crate::resource::{NameStyle, Timeouts, choices, flags};

/// A group of identical nodes in an `OksCluster`. `pulumi up` returns when they are all ready.
///
/// The machine that runs Pulumi must be in the cluster's `adminWhitelists`. OKS keeps a cluster's
/// last pool, so deleting that one only removes its nodes.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OksNodePool {
    /// The cluster's ID.
    #[schemars(transform = flags([Replaces, InId, NotSent, SelectsTarget]))]
    pub cluster_id: String,
    /// A name that is unique in the cluster: lower-case letters, digits and inner hyphens.
    #[schemars(length(max = 63), pattern("^[a-z0-9]([a-z0-9-]*[a-z0-9])?$"))]
    #[schemars(transform = flags([Replaces, InId, NotSent, AutoNamed(NameStyle::Label)]))]
    pub name: String,
    /// The machines' type, such as `tinav6.c2r4p3`.
    #[schemars(length(min = 1))]
    node_type: String,
    /// How many nodes it has. With `autoscaling`, how many it starts with.
    #[schemars(range(max = 5000))]
    pub desired_nodes: u32,
    /// Whether OKS adds and removes nodes as pods need them.
    #[schemars(extend("default" = false))]
    pub autoscaling: bool,
    /// The fewest nodes.
    #[schemars(range(max = 5000), extend("default" = 0))]
    pub min_nodes: u32,
    /// The most nodes, where 0 sets no limit.
    #[schemars(range(max = 5000), extend("default" = 0))]
    pub max_nodes: u32,
    /// The subregions of the nodes, such as `eu-west-2a`.
    #[schemars(length(min = 1), transform = flags([Set, ServerFilled]))]
    zones: Option<Vec<String>>,
    /// Whether broken nodes are replaced.
    #[schemars(extend("default" = true))]
    auto_healing: bool,
    /// How the nodes follow the cluster's version.
    upgrade_strategy: Option<OksNodePoolUpgradeStrategy>,
    /// The disks of each node.
    #[schemars(transform = ServerFilled)]
    volumes: Option<Vec<OksNodePoolVolume>>,
    /// Labels for the nodes.
    node_labels: Option<BTreeMap<String, String>>,
    /// Annotations for the nodes.
    node_annotations: Option<BTreeMap<String, String>>,
    /// Whether the nodes are tainted, so that only pods which tolerate that run there.
    #[schemars(extend("default" = false))]
    taint: bool,
    /// The nodes' operating system, such as `oks.debian12`.
    #[schemars(transform = ServerFilled)]
    flavour: Option<String>,
    /// A flexible GPU for each node.
    fgpu: Option<OksNodePoolGpu>,
    /// The name of the IPPool that gives the nodes their public addresses.
    ip_pool_name: Option<String>,
    /// Which machines the nodes should share hardware with, or keep away from.
    physical_placement: Option<OksNodePoolPlacement>,
    /// The Helm charts that OKS installs for the pool.
    helms: Option<Vec<String>>,
    /// Whether to wait until the nodes are ready.
    #[schemars(extend("default" = true), transform = Local)]
    pub wait: bool,
    /// Whether to leave the pool and its nodes in the cluster when it leaves the program.
    #[schemars(extend("default" = false), transform = Local)]
    pub skip_delete: bool,
    /// Time limits, in place of an hour for each write.
    #[schemars(transform = Local)]
    timeouts: Option<Timeouts>,
}

/// How a pool's nodes are replaced.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OksNodePoolUpgradeStrategy {
    /// Whether the nodes are upgraded when the cluster is.
    auto_upgrade_enabled: Option<bool>,
    /// When they may be.
    auto_upgrade_maintenance: Option<OksNodePoolMaintenance>,
    /// How many nodes may be added meanwhile.
    max_surge: Option<u32>,
    /// How many nodes may be missing meanwhile.
    max_unavailable: Option<u32>,
}

/// A recurring period for a pool's upgrades.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OksNodePoolMaintenance {
    /// The day that it starts on.
    week_day: Option<OksWeekDay>,
    /// The hour that it starts at.
    #[schemars(range(max = 23))]
    start_hour: Option<u32>,
    /// How many hours it lasts.
    #[schemars(range(min = 1, max = 24))]
    duration_hours: Option<u32>,
    /// When it recurs, as an iCalendar rule such as `FREQ=MONTHLY;BYDAY=1TU`.
    rrule: Option<String>,
}

/// A disk of a node.
#[derive(Serialize, Deserialize, JsonSchema)]
struct OksNodePoolVolume {
    /// Its kind.
    r#type: OksNodePoolVolumeType,
    /// Its size, in GiB.
    #[schemars(range(min = 1, max = 14900))]
    size: u32,
    /// Where it is mounted.
    dir: String,
    /// `root`, or a device such as `xvdl`.
    device: Option<String>,
    /// The operations that an `io1` disk allows in a second.
    #[schemars(range(max = 13000), extend("default" = 0))]
    iops: u32,
    /// Its name.
    name: Option<String>,
    /// The ID of the snapshot that it is made from.
    snapshot: Option<String>,
}

choices! {
    /// A kind of disk.
    open enum OksNodePoolVolumeType {
        /// Magnetic.
        Standard = "standard",
        /// Solid-state.
        Gp2 = "gp2",
        /// Solid-state, with chosen `iops`.
        Io1 = "io1",
    }
}

/// A node's flexible GPU.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OksNodePoolGpu {
    /// Its model, such as `nvidia-l40`.
    model: String,
    /// Whether OKS installs NVIDIA's operator.
    #[schemars(extend("default" = true), transform = Wire("k8s-operator"))]
    operator: bool,
}

/// Tags that draw nodes to the same hardware as other machines with that tag, or keep them away.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OksNodePoolPlacement {
    /// To share a hardware cluster.
    node_attract_cluster: Option<String>,
    /// To share a server.
    node_attract_server: Option<String>,
    /// To avoid a hardware cluster.
    node_repulse_cluster: Option<String>,
    /// To avoid a server.
    node_repulse_server: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// What tells it from an earlier or later pool of the same name.
    #[schemars(transform = flags([Recorded, Stable, Identifies]))]
    pub uid: String,
    /// How many of its nodes are ready.
    pub ready_nodes: u32,
    /// What OKS is doing with it, such as `idle` or `reconciliation`.
    pub state: String,
    #[serde(flatten)]
    pub account: Account,
}

/// Which pools to find.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Query {
    /// The cluster's ID.
    #[schemars(transform = flags([SelectsTarget, Parent("flotilla:outscale:OksCluster")]))]
    pub cluster_id: String,
}
