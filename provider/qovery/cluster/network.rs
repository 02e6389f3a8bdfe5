//! The features that describe a cluster's network.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::resource::Flag::{ServerFilled, Set};
use crate::resource::choices;

/// An AWS VPC that a cluster runs in. Qovery ignores later edits, so a change replaces the cluster.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterFeaturesExistingVpc {
    /// The ID of the VPC.
    aws_vpc_eks_id: String,
    /// The subnets for nodes in the first zone.
    #[schemars(transform = Set)]
    eks_subnets_zone_a_ids: Vec<String>,
    /// The subnets for nodes in the second zone.
    #[schemars(transform = Set)]
    eks_subnets_zone_b_ids: Vec<String>,
    /// The subnets for nodes in the third zone.
    #[schemars(transform = Set)]
    eks_subnets_zone_c_ids: Vec<String>,
    /// Whether nodes go into private subnets. If not, theirs must give out public addresses.
    #[schemars(transform = ServerFilled)]
    eks_create_nodes_in_private_subnet: Option<bool>,
    /// The subnets for Karpenter's Fargate profile in the first zone.
    #[schemars(transform = Set)]
    eks_karpenter_fargate_subnets_zone_a_ids: Option<Vec<String>>,
    /// The subnets for Karpenter's Fargate profile in the second zone.
    #[schemars(transform = Set)]
    eks_karpenter_fargate_subnets_zone_b_ids: Option<Vec<String>>,
    /// The subnets for Karpenter's Fargate profile in the third zone.
    #[schemars(transform = Set)]
    eks_karpenter_fargate_subnets_zone_c_ids: Option<Vec<String>>,
    /// The subnets for RDS databases in the first zone.
    #[schemars(transform = Set)]
    rds_subnets_zone_a_ids: Option<Vec<String>>,
    /// The subnets for RDS databases in the second zone.
    #[schemars(transform = Set)]
    rds_subnets_zone_b_ids: Option<Vec<String>>,
    /// The subnets for RDS databases in the third zone.
    #[schemars(transform = Set)]
    rds_subnets_zone_c_ids: Option<Vec<String>>,
    /// The subnets for DocumentDB databases in the first zone.
    #[schemars(transform = Set)]
    documentdb_subnets_zone_a_ids: Option<Vec<String>>,
    /// The subnets for DocumentDB databases in the second zone.
    #[schemars(transform = Set)]
    documentdb_subnets_zone_b_ids: Option<Vec<String>>,
    /// The subnets for DocumentDB databases in the third zone.
    #[schemars(transform = Set)]
    documentdb_subnets_zone_c_ids: Option<Vec<String>>,
    /// The subnets for ElastiCache databases in the first zone.
    #[schemars(transform = Set)]
    elasticache_subnets_zone_a_ids: Option<Vec<String>>,
    /// The subnets for ElastiCache databases in the second zone.
    #[schemars(transform = Set)]
    elasticache_subnets_zone_b_ids: Option<Vec<String>>,
    /// The subnets for ElastiCache databases in the third zone.
    #[schemars(transform = Set)]
    elasticache_subnets_zone_c_ids: Option<Vec<String>>,
}

/// A Google Cloud VPC that a cluster runs in. Qovery ignores later edits, so a change replaces the
/// cluster.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterFeaturesGcpExistingVpc {
    /// The name of the VPC.
    vpc_name: String,
    /// The project that holds the VPC, if it is not the cluster's.
    vpc_project_id: Option<String>,
    /// The subnetwork for nodes.
    subnetwork_name: Option<String>,
    /// The subnetwork's secondary range for services.
    ip_range_services_name: Option<String>,
    /// The subnetwork's secondary range for pods.
    ip_range_pods_name: Option<String>,
    /// Further secondary ranges for pods.
    #[schemars(transform = Set)]
    additional_ip_range_pods_names: Option<Vec<String>>,
    /// Whether nodes have no public addresses.
    #[schemars(extend("default" = false))]
    private_nodes: bool,
}

/// The addresses of a Google Cloud cluster's NAT gateway.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterFeaturesNatGateways {
    /// Whether to reserve the addresses, so that they never change.
    static_ips_enabled: bool,
    /// How many addresses to reserve.
    #[schemars(range(min = 1))]
    static_ips_count: u32,
}

impl Default for ClusterFeaturesNatGateways {
    fn default() -> Self {
        Self { static_ips_enabled: false, static_ips_count: 1 }
    }
}

choices! {
    /// The size of a Scaleway cluster's public gateway.
    pub open enum ClusterNatGatewayType {
        /// 100 Mbit/s.
        Small = "VPC-GW-S",
        /// 1 Gbit/s.
        Medium = "VPC-GW-M",
        /// 3 Gbit/s.
        Large = "VPC-GW-L",
        /// 10 Gbit/s.
        ExtraLarge = "VPC-GW-XL",
    }
}
