//! Settings for the charts that Qovery installs on a partially managed cluster.

use std::net::Ipv4Addr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::eks_anywhere::ClusterEksAnywhereParameters;
use crate::resource::Flag::CheckedBy;
use crate::resource::rule;

/// Settings for the charts that Qovery installs on a cluster.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterInfrastructureChartsParameters {
    /// The ingress controller.
    nginx_parameters: Option<ClusterNginxParameters>,
    /// The certificate issuer.
    cert_manager_parameters: Option<ClusterCertManagerParameters>,
    /// The load balancer. Required.
    pub metal_lb_parameters: Option<ClusterMetalLbParameters>,
    /// Where the cluster's EKS Anywhere definition is, and how it is backed up.
    eks_anywhere_parameters: Option<ClusterEksAnywhereParameters>,
}

/// Settings for a cluster's NGINX ingress controller.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterNginxParameters {
    /// How many pods it runs.
    #[schemars(range(min = 1))]
    replica_count: Option<u32>,
    /// The secret with the certificate for hosts that have none, as `namespace/name`.
    default_ssl_certificate: Option<String>,
    /// The address that it reports in the status of each Ingress.
    publish_status_address: Option<String>,
    /// The addresses that it asks MetalLB for.
    annotation_metal_lb_load_balancer_ips: Option<String>,
    /// The address that ExternalDNS points host names at.
    annotation_external_dns_kubernetes_target: Option<String>,
}

/// Settings for a cluster's cert-manager.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterCertManagerParameters {
    /// The namespace that it runs in.
    kubernetes_namespace: Option<String>,
}

/// Settings for a cluster's MetalLB.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterMetalLbParameters {
    /// The addresses that it gives out, each an IPv4 address or a range `first-last`.
    #[schemars(length(min = 1), transform = CheckedBy(is_pool))]
    ip_address_pools: Vec<String>,
}

fn is_pool(text: &str) -> Result<(), String> {
    let holds = text.splitn(2, '-').all(|address| address.trim().parse::<Ipv4Addr>().is_ok());
    rule(holds, "must be an IPv4 address, or a range such as 10.0.0.10-10.0.0.20")
}
