//! A cluster's features: sent as `[{id, value}]`, kept as a map by ID, shown as `[{id, value_object}]`.

use serde_json::{Value, json};

use super::form::{Field, accept, any, choice, filled, flag, integer, map, object, text};
use super::reply::{Result, require};
use super::world::Draft;
use crate::platforms::json::Fields;

const IDS: &str =
    "VPC_SUBNET STATIC_IP NAT_GATEWAY EXISTING_VPC GKE_KMS_KEY KARPENTER SCW_CONTROL_PLANE_TYPE";
const FIXED_AT_CREATION: &str = "VPC_SUBNET EXISTING_VPC GKE_KMS_KEY";
const NODE_POOLS: [&str; 3] = ["stable_override", "default_override", "cronjob_override"];

pub fn resolve(draft: &Draft, cluster: &Value) -> Result<Value> {
    let request = accept(
        draft.body,
        [object("features", [choice("id", IDS).required(), any("value")]).list()],
    )?;
    let gcp = cluster["cloud_provider"] == "GCP";
    let scaleway = cluster["cloud_provider"] == "SCW";
    let mut features = json!({});
    for feature in request.items("features").iter().filter(|feature| !feature["value"].is_null()) {
        let id = feature.text("id");
        require(gcp || id != "GKE_KMS_KEY", "GKE_KMS_KEY is for GCP clusters only")?;
        require(!gcp || id != "VPC_SUBNET", "VPC_SUBNET is not available on GCP")?;
        require(
            scaleway || id != "SCW_CONTROL_PLANE_TYPE",
            "SCW_CONTROL_PLANE_TYPE is for Scaleway only",
        )?;
        features[id] = accept(feature, [form(id, gcp)])?.remove("value");
    }
    if let Some(karpenter) = features.get_mut("KARPENTER") {
        settle_karpenter(karpenter)?;
    }

    let old = &draft.old["features"];
    if !draft.is_new() {
        FIXED_AT_CREATION.split(' ').for_each(|id| drop(features.remove(id)));
        features = features.with(old.only(FIXED_AT_CREATION));
    }
    if features.has("EXISTING_VPC") {
        features.remove("VPC_SUBNET");
    }
    // An unset STATIC_IP is shown as false, and comes back so from a client that sends what it read.
    if features["STATIC_IP"] == false {
        features.remove("STATIC_IP");
    }
    if !features.flag("STATIC_IP") {
        features = features.with(old.only("NAT_GATEWAY"));
    }
    let deployed = draft.world.store.get(draft.id).is_some_and(|cluster| cluster.status.deployed);
    let same_ip = features.flag("STATIC_IP") == old.flag("STATIC_IP");
    require(
        same_ip || !deployed || scaleway,
        "STATIC_IP cannot change once the cluster has been deployed",
    )?;
    if draft.world.options.enforce_karpenter
        && cluster["cloud_provider"] == "AWS"
        && cluster["kubernetes"] == "MANAGED"
    {
        let expected = draft.is_new() || old.has("KARPENTER");
        require(
            features.has("KARPENTER") == expected,
            "Karpenter is required on new clusters, and cannot be added later",
        )?;
    }
    Ok(features)
}

fn form(id: &str, gcp: bool) -> Field {
    match id {
        "STATIC_IP" => flag("value"),
        "NAT_GATEWAY" if gcp => object("value", [map("nat_gateway_type")]),
        "NAT_GATEWAY" => {
            let size = choice("type", "VPC-GW-S VPC-GW-M VPC-GW-L VPC-GW-XL").required();
            object(
                "value",
                [object("nat_gateway_type", [choice("provider", "scaleway").required(), size])],
            )
        }
        "SCW_CONTROL_PLANE_TYPE" => {
            choice("value", "KAPSULE KAPSULE_DEDICATED4 KAPSULE_DEDICATED8 KAPSULE_DEDICATED16")
        }
        "EXISTING_VPC" if gcp => {
            let names = [
                "vpc_project_id",
                "subnetwork_name",
                "ip_range_services_name",
                "ip_range_pods_name",
            ]
            .map(text);
            let rest = [
                filled("vpc_name"),
                text("additional_ip_range_pods_names").list(),
                flag("private_nodes").or(false),
            ];
            object("value", names.into_iter().chain(rest))
        }
        "EXISTING_VPC" => {
            let eks = "eks_subnets_zone_a_ids eks_subnets_zone_b_ids eks_subnets_zone_c_ids";
            let others = "rds_subnets_zone_a_ids rds_subnets_zone_b_ids rds_subnets_zone_c_ids \
                documentdb_subnets_zone_a_ids documentdb_subnets_zone_b_ids documentdb_subnets_zone_c_ids \
                elasticache_subnets_zone_a_ids elasticache_subnets_zone_b_ids elasticache_subnets_zone_c_ids \
                eks_karpenter_fargate_subnets_zone_a_ids eks_karpenter_fargate_subnets_zone_b_ids \
                eks_karpenter_fargate_subnets_zone_c_ids";
            let fields =
                [filled("aws_vpc_eks_id"), flag("eks_create_nodes_in_private_subnet").or(true)]
                    .into_iter()
                    .chain(eks.split(' ').map(|name| text(name).list().required()))
                    .chain(others.split(' ').map(|name| text(name).list()));
            object("value", fields)
        }
        "KARPENTER" => object("value", karpenter_form()),
        _ => text("value"),
    }
}

fn karpenter_form() -> [Field; 6] {
    let requirement = [
        choice("key", "InstanceFamily InstanceSize Arch SkuFamily SkuVersion").required(),
        choice("operator", "In").required(),
        text("values").list().required(),
    ];
    let pool = |name| {
        let days = choice("days", "MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY")
            .list()
            .required();
        let limits = ["max_cpu_in_vcpu", "max_memory_in_gibibytes", "max_gpu"]
            .map(|name| integer(name, 0).required());
        let fields = [
            object(
                "consolidation",
                [flag("enabled").required(), days, filled("start_time"), filled("duration")],
            ),
            object("limits", limits.into_iter().chain([flag("enabled").required()])),
            flag("spot_enabled"),
            text("consolidate_after"),
        ];
        object(name, fields)
    };
    let pools = [object("requirements", requirement).list().required(), map("gpu_override")];
    [
        flag("spot_enabled").required(),
        integer("disk_size_in_gib", 1).required(),
        integer("disk_iops", 3000),
        integer("disk_throughput", 125),
        choice("default_service_architecture", "AMD64 ARM64").required(),
        object("qovery_node_pools", pools.into_iter().chain(NODE_POOLS.map(pool))).required(),
    ]
}

fn settle_karpenter(karpenter: &mut Value) -> Result<()> {
    let spot = karpenter.flag("spot_enabled");
    let pools = &mut karpenter["qovery_node_pools"];
    for key in ["InstanceFamily", "InstanceSize", "Arch"] {
        let covered = pools
            .items("requirements")
            .iter()
            .any(|it| it["key"] == key && !it.items("values").is_empty());
        require(covered, format!("Karpenter's requirements must give values for {key}"))?;
    }
    // A pool without a flag inherits the cluster-wide one, which reads back as their OR. A pool
    // shows its flag only where that differs.
    let names = &NODE_POOLS[..if pools.has("cronjob_override") { 3 } else { 2 }];
    let flags: Vec<_> =
        names.iter().map(|name| pools[name]["spot_enabled"].as_bool().unwrap_or(spot)).collect();
    let sum = flags.contains(&true);
    for (name, flag) in names.iter().zip(flags) {
        let mut pool = json!({}).with(pools.remove(name));
        pool.remove("spot_enabled");
        let pool = pool.with(json!({"spot_enabled": (flag != sum).then_some(flag)}));
        if pool != json!({}) || *name != "default_override" {
            pools[name] = pool;
        }
    }
    karpenter["spot_enabled"] = sum.into();
    Ok(())
}

pub fn view(features: &Value) -> Value {
    let show = |id| {
        let value = &features[id];
        let kind = match id {
            "STATIC_IP" => "BOOLEAN",
            "VPC_SUBNET" | "GKE_KMS_KEY" | "SCW_CONTROL_PLANE_TYPE" => "STRING",
            "EXISTING_VPC" if value.has("vpc_name") => "GCP_USER_PROVIDED_NETWORK",
            "EXISTING_VPC" => "AWS_USER_PROVIDED_NETWORK",
            id => id,
        };
        // Of the features that are unset, some are listed without a value and the others are left out.
        match value {
            Value::Null if id == "STATIC_IP" => {
                Some(json!({"id": id, "value_object": {"type": kind, "value": false}}))
            }
            Value::Null => (id == "EXISTING_VPC").then(|| json!({"id": id, "value_object": null})),
            value => Some(json!({"id": id, "value_object": {"type": kind, "value": value}})),
        }
    };
    IDS.split(' ').filter_map(show).collect()
}
