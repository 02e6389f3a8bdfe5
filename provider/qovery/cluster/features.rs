//! Features are sent as `[{id, value}]` and read as `[{id, value_object: {type, value}}]`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::inputs::{Cluster, ClusterCloudProvider};
use super::karpenter::ClusterFeaturesKarpenter;
use super::network::{
    ClusterFeaturesExistingVpc, ClusterFeaturesGcpExistingVpc, ClusterFeaturesNatGateways,
    ClusterNatGatewayType,
};
use crate::json::{items, text};
use crate::operation::Result;
use crate::qovery::client::State;
use crate::resource::Case::Snake;
use crate::resource::Flag::{CheckedBy, Replaces, ServerFilled};
use crate::resource::{Differences, choices, flags, rule};

pub const DEFAULT_SUBNET: &str = "10.0.0.0/16";
const CONTROL_PLANE: &str = "SCW_CONTROL_PLANE_TYPE";

/// A cluster's network, and how its nodes are chosen.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterFeatures {
    /// The address range of the VPC that Qovery creates; `10.0.0.0/16` for a new cluster. Not for
    /// Google Cloud.
    #[schemars(transform = flags([Replaces, ServerFilled, CheckedBy(is_range)]))]
    pub vpc_subnet: Option<String>,
    /// Whether traffic leaves from fixed addresses. Only on Scaleway can it change once the
    /// cluster is deployed.
    #[schemars(extend("default" = false))]
    pub static_ip: bool,
    /// On Google Cloud with `staticIp`: the addresses of the NAT gateway.
    pub nat_gateways: Option<ClusterFeaturesNatGateways>,
    /// On Scaleway with `staticIp`: the size of the gateway. A new one is `VPC-GW-S`.
    #[schemars(transform = ServerFilled)]
    pub nat_gateway_type: Option<ClusterNatGatewayType>,
    /// On Scaleway: the size of the control plane. A new cluster has `KAPSULE`.
    #[schemars(transform = ServerFilled)]
    pub control_plane_type: Option<ClusterControlPlaneType>,
    /// On AWS: a VPC of your own to run in.
    #[schemars(transform = Replaces)]
    pub existing_vpc: Option<ClusterFeaturesExistingVpc>,
    /// On Google Cloud: a VPC of your own to run in.
    #[schemars(transform = Replaces)]
    pub gcp_existing_vpc: Option<ClusterFeaturesGcpExistingVpc>,
    /// On Google Cloud: the full name of a KMS key that encrypts the cluster's data.
    #[schemars(transform = Replaces)]
    pub gke_kms_key: Option<String>,
    /// On AWS: lets Karpenter choose the nodes, in place of `instanceType` and the node counts.
    pub karpenter: Option<ClusterFeaturesKarpenter>,
}

choices! {
    /// The control plane of a Scaleway cluster.
    pub open enum ClusterControlPlaneType {
        /// Shared with other customers.
        Kapsule = "KAPSULE",
        /// Dedicated, with 4 GB.
        KapsuleDedicated4 = "KAPSULE_DEDICATED4",
        /// Dedicated, with 8 GB.
        KapsuleDedicated8 = "KAPSULE_DEDICATED8",
        /// Dedicated, with 16 GB.
        KapsuleDedicated16 = "KAPSULE_DEDICATED16",
    }
}

fn is_range(text: &str) -> Result<(), String> {
    // pulumi-qovery took an empty text for the default.
    let holds = text.is_empty() || text.parse::<ipnet::Ipv4Net>().is_ok();
    rule(holds, "must be an address range such as 10.0.0.0/16")
}

/// The features that are set, by ID, each as `{type, value}`.
fn by_id(features: &Json) -> BTreeMap<&str, &Json> {
    let features = items(features).iter().map(|each| (text(&each["id"]), &each["value_object"]));
    features.filter(|(_, object)| !object["value"].is_null()).collect()
}

pub fn seen(features: &Json, asked: &Cluster) -> Result<ClusterFeatures> {
    let (live, unset) = (by_id(features), ClusterFeatures::default());
    let asked = asked.features.as_ref().unwrap_or(&unset);
    let value = |id| live.get(id).map_or(&Json::Null, |object| &object["value"]);
    let network = |kind| {
        let network = live.get("EXISTING_VPC").filter(|network| network["type"] == kind);
        network.map(|network| &network["value"])
    };

    let subnet = match (text(value("VPC_SUBNET")), &asked.vpc_subnet) {
        ("" | DEFAULT_SUBNET, Some(asked)) if asked.is_empty() => "",
        ("", _) => DEFAULT_SUBNET,
        (subnet, _) => subnet,
    };
    let static_ip = *value("STATIC_IP") == true;
    // Qovery remembers the gateway's values after `staticIp` goes off.
    let gateway = &value("NAT_GATEWAY")["nat_gateway_type"];
    let gateway_type = gateway["type"].as_str().filter(|_| static_ip);
    let gateway = if static_ip && gateway["provider"] == "gcp" { gateway } else { &Json::Null };
    let gateways: ClusterFeaturesNatGateways = Snake.read(gateway)?;
    let gateways_matter = asked.nat_gateways.is_some() || gateways != Default::default();
    let karpenter = live.get("KARPENTER").map(|object| &object["value"]);
    Ok(ClusterFeatures {
        vpc_subnet: Some(subnet.to_owned()),
        static_ip,
        nat_gateways: gateways_matter.then_some(gateways),
        nat_gateway_type: gateway_type.map(|size| size.to_owned().into()),
        control_plane_type: value(CONTROL_PLANE).as_str().map(|size| size.to_owned().into()),
        existing_vpc: network("AWS_USER_PROVIDED_NETWORK").map(|v| Snake.read(v)).transpose()?,
        gcp_existing_vpc: network("GCP_USER_PROVIDED_NETWORK")
            .map(|v| Snake.read(v))
            .transpose()?,
        gke_kms_key: value("GKE_KMS_KEY").as_str().map(str::to_owned),
        karpenter: karpenter
            .map(|live| ClusterFeaturesKarpenter::seen(live, asked.karpenter.as_ref()))
            .transpose()?,
    })
}

/// The live features with ours laid over them. `live` is null for a new cluster.
pub fn request(cluster: &Cluster, live: &Json) -> Json {
    let unset = ClusterFeatures::default();
    let wanted = cluster.features.as_ref().unwrap_or(&unset);
    let mut values = values_in(live);
    if cluster.cloud_provider == ClusterCloudProvider::Scw {
        wanted.set_for_scaleway(&mut values, live.is_null());
    }
    if live.is_null() {
        values.extend(wanted.fixed_at_creation(&cluster.cloud_provider));
    }
    if wanted.static_ip || values.contains_key("STATIC_IP") {
        values.insert("STATIC_IP", wanted.static_ip.into());
    }
    if cluster.cloud_provider == ClusterCloudProvider::Gcp {
        values.remove("VPC_SUBNET");
        values.remove("NAT_GATEWAY");
        if wanted.static_ip {
            let mut gateway = Snake.body(&wanted.nat_gateways.clone().unwrap_or_default());
            gateway["provider"] = "gcp".into();
            values.insert("NAT_GATEWAY", json!({ "nat_gateway_type": gateway }));
        }
    }
    let live_karpenter = values.remove("KARPENTER").unwrap_or_default();
    values.extend(wanted.karpenter.as_ref().map(|it| ("KARPENTER", it.request(live_karpenter))));
    listed(values)
}

/// The live features as a request spells them.
pub fn unchanged(live: &Json) -> Json {
    listed(values_in(live))
}

fn values_in(live: &Json) -> BTreeMap<&str, Json> {
    by_id(&live["features"]).into_iter().map(|(id, it)| (id, it["value"].clone())).collect()
}

fn listed(values: BTreeMap<&str, Json>) -> Json {
    values.into_iter().map(|(id, value)| json!({ "id": id, "value": value })).collect()
}

impl ClusterFeatures {
    fn fixed_at_creation(&self, cloud: &ClusterCloudProvider) -> Vec<(&'static str, Json)> {
        let network = self.existing_vpc.as_ref().map(|vpc| Snake.body(vpc));
        let network = network.or_else(|| self.gcp_existing_vpc.as_ref().map(|vpc| Snake.body(vpc)));
        let needs_subnet = *cloud == ClusterCloudProvider::Aws && network.is_none();
        let subnet = self.vpc_subnet.as_deref().filter(|subnet| !subnet.is_empty());
        let subnet = subnet.or(needs_subnet.then_some(DEFAULT_SUBNET)).map(Json::from);
        let key = self.gke_kms_key.as_deref().map(Json::from);
        let features = [("VPC_SUBNET", subnet), ("EXISTING_VPC", network), ("GKE_KMS_KEY", key)];
        features.into_iter().filter_map(|(id, value)| Some((id, value?))).collect()
    }

    fn set_for_scaleway(&self, values: &mut BTreeMap<&str, Json>, is_new: bool) {
        let plane = self.control_plane_type.clone();
        let plane = plane.or(is_new.then_some(ClusterControlPlaneType::Kapsule));
        values.extend(plane.map(|plane| (CONTROL_PLANE, plane.as_str().into())));

        let had_static_ip = values.get("STATIC_IP") == Some(&true.into());
        let size = self.nat_gateway_type.clone();
        if !self.static_ip {
            values.remove("NAT_GATEWAY");
        } else if let Some(size) = size.or((!had_static_ip).then_some(ClusterNatGatewayType::Small))
        {
            let gateway = json!({ "provider": "scaleway", "type": size });
            values.insert("NAT_GATEWAY", json!({ "nat_gateway_type": gateway }));
        }
    }

    fn subnet(&self) -> &str {
        self.vpc_subnet.as_deref().filter(|subnet| !subnet.is_empty()).unwrap_or(DEFAULT_SUBNET)
    }
}

/// Refuses in preview what Qovery would refuse halfway through an update.
pub fn diff(cluster: &Cluster, last_seen: &Cluster, status: &State, differences: &mut Differences) {
    let unset = ClusterFeatures::default();
    let (Some(wanted), live) = (&cluster.features, last_seen.features.as_ref().unwrap_or(&unset))
    else {
        return;
    };
    if wanted.subnet() == live.subnet() && !differences.is_unknown("features.vpcSubnet") {
        differences.ignore("features.vpcSubnet");
    }
    let is_fixed = !status.is_new()
        && cluster.cloud_provider != ClusterCloudProvider::Scw
        && !cluster.is_self_managed();
    if wanted.static_ip != live.static_ip && is_fixed && !differences.replaces() {
        let reason = "cannot change once the cluster has been deployed";
        let advice = format!("set it to {}, or create another cluster", live.static_ip);
        differences.refuse("features.staticIp", format!("{reason}: {advice}"));
    }
}
