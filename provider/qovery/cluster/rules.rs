//! Which of a cluster's inputs go together.

use super::features::{ClusterFeatures, DEFAULT_SUBNET};
use super::inputs::ClusterCloudProvider::{Aws, Gcp, Scw};
use super::inputs::{Cluster, ClusterDesiredState, ClusterKubernetesMode};
use crate::resource::Findings;

pub fn check(cluster: &Cluster, old: Option<&Cluster>, findings: &mut Findings) {
    if let Some((min, max)) = cluster.min_running_nodes.zip(cluster.max_running_nodes)
        && min > max
        && cluster.counts_nodes()
    {
        let reason = "must not be more than `maxRunningNodes`";
        findings.fail("minRunningNodes", reason).given(&["maxRunningNodes"]);
    }
    for (at, access) in cluster.secret_manager_accesses.iter().enumerate() {
        access.check(at, old.is_none(), findings);
    }
    check_mode(cluster, findings);
    if cluster.is_self_managed() {
        check_self_managed(cluster, old, findings);
    }
    if let Some(features) = &cluster.features {
        check_features(cluster, features, findings);
        if let Some(karpenter) = &features.karpenter {
            karpenter.check(old.is_none(), findings);
        }
    }
    if cluster.cloud_provider != Aws && !cluster.labels_group_ids.is_empty() {
        findings.fail("labelsGroupIds", "is for AWS only").given(&["cloudProvider"]);
    }
    let is_new_on_eks = old.is_none()
        && cluster.cloud_provider == Aws
        && cluster.kubernetes_mode == ClusterKubernetesMode::Managed;
    if is_new_on_eks && !cluster.has_karpenter() {
        findings.warn("features.karpenter", "is not set, and Qovery may require it on AWS");
    }
}

fn check_mode(cluster: &Cluster, findings: &mut Findings) {
    const CHARTS: &str = "infrastructureChartsParameters";
    let mut fail = |path: &str, reason| findings.fail(path, reason).given(&["kubernetesMode"]);
    let charts = cluster.infrastructure_charts_parameters.as_ref();
    if !cluster.is_partially_managed() {
        if charts.is_some() {
            fail(CHARTS, "is for PARTIALLY_MANAGED clusters only");
        }
        if cluster.kubeconfig.is_some() && cluster.kubernetes_mode == ClusterKubernetesMode::Managed
        {
            fail("kubeconfig", "cannot be set for a MANAGED cluster");
        }
        return;
    }
    let required = "is required for a PARTIALLY_MANAGED cluster";
    if cluster.kubeconfig.is_none() {
        fail("kubeconfig", required);
    }
    if charts.is_none_or(|charts| charts.metal_lb_parameters.is_none()) {
        fail(&format!("{CHARTS}.metalLbParameters"), required);
    }
    let forbidden = [
        ("features", cluster.features.is_some()),
        ("keda", cluster.keda.as_ref().is_some_and(|keda| keda.enabled)),
        ("routingTables", !cluster.routing_tables.is_empty()),
    ];
    for (path, _) in forbidden.into_iter().filter(|(_, is_set)| *is_set) {
        fail(path, "cannot be set for a PARTIALLY_MANAGED cluster");
    }
}

fn check_self_managed(cluster: &Cluster, old: Option<&Cluster>, findings: &mut Findings) {
    if cluster.state == ClusterDesiredState::Stopped
        && old.is_none_or(|it| it.state != cluster.state)
    {
        let reason = "cannot be STOPPED for a SELF_MANAGED cluster, which Qovery does not run";
        findings.fail("state", reason).given(&["kubernetesMode"]);
    }
    let unused = [
        ("features", cluster.features.is_some()),
        ("minRunningNodes", cluster.min_running_nodes.is_some()),
        ("maxRunningNodes", cluster.max_running_nodes.is_some()),
    ];
    for (path, _) in unused.into_iter().filter(|(_, is_set)| *is_set) {
        findings.warn(path, "has no effect on a SELF_MANAGED cluster").given(&["kubernetesMode"]);
    }
}

fn check_features(cluster: &Cluster, features: &ClusterFeatures, findings: &mut Findings) {
    let of_one_cloud = [
        ("features.existingVpc", features.existing_vpc.is_some(), Aws),
        ("features.karpenter", features.karpenter.is_some(), Aws),
        ("features.gcpExistingVpc", features.gcp_existing_vpc.is_some(), Gcp),
        ("features.gkeKmsKey", features.gke_kms_key.is_some(), Gcp),
        ("features.natGateways", features.nat_gateways.is_some(), Gcp),
        ("features.natGatewayType", features.nat_gateway_type.is_some(), Scw),
        ("features.controlPlaneType", features.control_plane_type.is_some(), Scw),
    ];
    for (path, is_set, cloud) in of_one_cloud {
        if is_set && cluster.cloud_provider != cloud {
            findings.fail(path, format!("is for {cloud} only")).given(&["cloudProvider"]);
        }
    }
    let subnet = features.vpc_subnet.as_deref().unwrap_or_default();
    if !["", DEFAULT_SUBNET].contains(&subnet) {
        if cluster.cloud_provider == Gcp {
            findings.fail("features.vpcSubnet", "cannot be chosen on GCP");
        } else if features.existing_vpc.is_some() {
            findings.fail("features.vpcSubnet", "cannot be set together with `existingVpc`");
        }
    }
    if features.nat_gateway_type.is_some() && !features.static_ip {
        findings.fail("features.natGatewayType", "needs `staticIp`").given(&["features.staticIp"]);
    }
    let gateways = features.nat_gateways.clone().unwrap_or_default();
    if gateways != Default::default() && !features.static_ip {
        findings.fail("features.natGateways", "needs `staticIp`").given(&["features.staticIp"]);
    }
}
