//! What is on offer, and the routes that tell.

use serde_json::{Value as Json, json};

use super::behaviour::Behaviour;

pub const VERSIONS: [&str; 5] = ["1.30", "1.31", "1.32", "1.33", "1.34"];
pub const SUBREGIONS: [&str; 3] = ["2a", "2b", "2c"];
pub const PLANS: [&str; 4] =
    ["cp.mono.master", "cp.3.masters.small", "cp.3.masters.medium", "cp.3.masters.large"];
pub const OPTIONAL_PLUGINS: [&str; 4] =
    ["AlwaysPullImages", "DefaultStorageClass", "EventRateLimit", "PodNodeSelector"];
pub const APPLIED_PLUGINS: [&str; 4] =
    ["DefaultStorageClass", "LimitRanger", "NamespaceLifecycle", "PodSecurity"];

pub fn version_after(version: &str) -> Option<&'static str> {
    VERSIONS.iter().skip_while(|each| **each != version).nth(1).copied()
}

pub fn look_up(path: &[&str], behaviour: &Behaviour) -> Option<Json> {
    Some(match path {
        ["myip"] => json!({ "IP": { "x_real_ip": "203.0.113.7" } }),
        ["quotas"] => json!({ "Quotas": {
            "Projects": behaviour.projects, "ClustersPerProject": behaviour.clusters_per_project,
            "KubeVersions": VERSIONS, "CPSubregions": SUBREGIONS,
        }}),
        ["clusters", "limits", "kubernetes_versions"] => json!({ "Versions": VERSIONS }),
        ["clusters", "limits", "cp_subregions"] => json!({ "CPSubregions": SUBREGIONS }),
        ["clusters", "limits", "control_plane_plans"] => json!({ "ControlPlanes": PLANS }),
        ["templates", "project"] => json!({ "Template": {
            "name": "default", "description": "", "cidr": "10.50.0.0/16", "region": super::REGION,
            "tags": {}, "disable_api_termination": false,
        }}),
        ["templates", "cluster"] => json!({ "Template": {
            "project_id": "", "version": VERSIONS.last(), "control_planes": PLANS[1],
            "cidr_pods": "10.91.0.0/16", "cidr_service": "10.92.0.0/16", "cluster_dns": "10.92.0.10",
            // oks-cli takes this for the caller's own address.
            "admin_whitelist": ["203.0.113.7/32"],
        }}),
        ["templates", name] => json!({ "Template": template(name)? }),
        _ => return None,
    })
}

fn template(name: &str) -> Option<Json> {
    let (version, kind, spec) = match name {
        // The kind's spelling and the quoted count are the API's own slips.
        "nodepool" => ("v1beta2", "Nodepool", node_pool()),
        "netpeeringrequest" => {
            let spec =
                json!({ "accepterNetId": "vpc-00000000", "accepterOwnerId": "000000000000" });
            ("v1beta", "NetPeeringRequest", spec)
        }
        "netpeeringacceptance" => {
            ("v1beta", "NetPeeringAcceptance", json!({ "netPeeringId": "pcx-00000000" }))
        }
        _ => return None,
    };
    let (api_version, metadata) = (format!("oks.dev/{version}"), json!({ "name": "sample" }));
    Some(json!({ "apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec }))
}

fn node_pool() -> Json {
    json!({
        "desiredNodes": "2", "nodeType": "tinav6.c2r4p3", "zones": ["eu-west-2a"], "autoHealing": true,
        "volumes": [{ "device": "root", "type": "gp2", "size": 100, "dir": "/" }],
        "upgradeStrategy": {
            "maxUnavailable": 1, "maxSurge": 0, "autoUpgradeEnabled": false,
            "autoUpgradeMaintenance": { "durationHours": 1, "startHour": 12, "weekDay": "Tue" },
        },
    })
}
