//! What each kind of resource accepts, and what the server fills in.

use std::sync::LazyLock;

use ipnet::Ipv4Net;
use regex::Regex;
use serde_json::{Value as Json, json};

use super::catalog::{AZURE_REGIONS, Release, Support, is_number, project_number};
use super::messages::{self, Type};
use super::paths::{get, set, text};
use super::service::Service;
use super::status::{Answer, Code, invalid, require};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Client,
    Cluster,
    NodePool,
}

impl Kind {
    /// The kind that a collection, given by its full name, holds.
    pub fn in_collection(collection: &str) -> Option<Self> {
        match collection.split('/').skip(4).collect::<Vec<_>>()[..] {
            ["azureClients"] => Some(Self::Client),
            ["azureClusters"] => Some(Self::Cluster),
            ["azureClusters", _, "azureNodePools"] => Some(Self::NodePool),
            _ => None,
        }
    }

    pub fn of(name: &str) -> Option<Self> {
        Self::in_collection(name.rsplit_once('/')?.0)
    }

    pub fn message_name(self) -> &'static str {
        match self {
            Self::Client => "AzureClient",
            Self::Cluster => "AzureCluster",
            Self::NodePool => "AzureNodePool",
        }
    }

    pub fn message(self) -> Type {
        match self {
            Self::Client => messages::CLIENT,
            Self::Cluster => messages::CLUSTER,
            Self::NodePool => messages::NODE_POOL,
        }
    }

    pub fn mask_paths(self) -> &'static [&'static str] {
        match self {
            Self::Client => &[],
            Self::Cluster => &[
                "annotations",
                "authorization.adminGroups",
                "authorization.adminUsers",
                "azureClient",
                "azureServicesAuthentication",
                "azureServicesAuthentication.applicationId",
                "azureServicesAuthentication.tenantId",
                "controlPlane.proxyConfig",
                "controlPlane.proxyConfig.resourceGroupId",
                "controlPlane.proxyConfig.secretId",
                "controlPlane.rootVolume.sizeGib",
                "controlPlane.sshConfig.authorizedKey",
                "controlPlane.version",
                "controlPlane.vmSize",
                "description",
                "loggingConfig.componentConfig.enableComponents",
                "monitoringConfig.managedPrometheusConfig.enabled",
            ],
            Self::NodePool => &[
                "annotations",
                "autoscaling.maxNodeCount",
                "autoscaling.minNodeCount",
                "config.sshConfig.authorizedKey",
                "management",
                "management.autoRepair",
                "version",
            ],
        }
    }
}

/// The cluster that a node pool's name lies under.
pub fn cluster_of(name: &str) -> Option<&str> {
    Some(name.split_once("/azureNodePools")?.0)
}

/// Checks `object` as a whole, as it is to be after a create or an update of `old`, and completes it.
pub fn admit(service: &Service, kind: Kind, object: &mut Json, old: Option<&Json>) -> Answer<()> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([a-z0-9.-]{1,253}/)?[[:alnum:]]([\w.-]{0,61}[[:alnum:]])?$").unwrap()
    });
    kind.message().check_complete(object, "")?;
    let mut keys = object["annotations"].as_object().into_iter().flat_map(|map| map.keys());
    require(keys.all(|key| KEY.is_match(key)), "An annotation's key is not valid.")?;
    match kind {
        Kind::Client => Ok(()),
        Kind::Cluster => admit_cluster(service, object, old),
        Kind::NodePool => admit_node_pool(service, object, old),
    }
}

fn admit_cluster(service: &Service, cluster: &mut Json, old: Option<&Json>) -> Answer<()> {
    require(text(cluster, "description").len() <= 255, "The description is over 255 bytes.")?;
    let region = text(cluster, "azureRegion").to_lowercase();
    require(
        AZURE_REGIONS.contains(&&*region),
        format!("Azure region {region:?} is not supported."),
    )?;
    let group = text(cluster, "resourceGroupId").to_lowercase();
    require(group.starts_with("/subscriptions/"), "resource_group_id is not an ARM ID.")?;
    for (path, most) in [
        ("authorization.adminUsers", 10),
        ("authorization.adminGroups", 10),
        ("controlPlane.replicaPlacements", 3),
    ] {
        let count = get(cluster, path).as_array().map_or(0, Vec::len);
        require(count <= most, format!("{path} has more than {most} entries."))?;
    }
    for path in ["networking.podAddressCidrBlocks", "networking.serviceAddressCidrBlocks"] {
        let ranges = get(cluster, path);
        let is_range = ranges[0].as_str().is_some_and(|range| range.parse::<Ipv4Net>().is_ok());
        require(is_range && ranges[1].is_null(), format!("{path} must be one IPv4 range."))?;
    }
    check_subnet(cluster, text(cluster, "controlPlane.subnetId"))?;
    check_control_plane_version(service, cluster, old)?;
    resolve_references(service, cluster)?;

    let subnet = get(cluster, "controlPlane.subnetId").clone();
    complete_machines(&mut cluster["controlPlane"]);
    fill(cluster, "controlPlane.mainVolume.sizeGib", json!(8));
    fill(cluster, "controlPlane.endpointSubnetId", subnet.clone());
    fill(cluster, "networking.serviceLoadBalancerSubnetId", subnet);
    fill(cluster, "loggingConfig.componentConfig.enableComponents", json!(["SYSTEM_COMPONENTS"]));
    fill(cluster, "monitoringConfig.managedPrometheusConfig", json!({}));
    if service.behaviour.respells_answers {
        cluster["resourceGroupId"] = group.into();
    }
    // The order of sets is not promised.
    for list in [
        "/authorization/adminUsers",
        "/authorization/adminGroups",
        "/loggingConfig/componentConfig/enableComponents",
    ] {
        if let Some(Json::Array(items)) = cluster.pointer_mut(list) {
            items.sort_by_key(|item| std::cmp::Reverse(item.to_string()));
        }
    }
    Ok(())
}

fn check_control_plane_version(
    service: &Service,
    cluster: &Json,
    old: Option<&Json>,
) -> Answer<()> {
    let new = Release::named(text(cluster, "controlPlane.version"))?;
    let Some(old) = old else {
        return require(new.support == Support::Enabled, "The version is closed to new clusters.");
    };
    let old = Release::named(text(old, "controlPlane.version"))?;
    require(new.numbers >= old.numbers, "The control plane cannot be downgraded.")?;
    require(new.minor() <= old.minor() + 1, "An upgrade cannot skip a minor version.")?;
    let pools = format!("{}/azureNodePools", text(cluster, "name"));
    service.members(&pools).try_for_each(|pool| check_skew(&new, pool))
}

fn check_skew(control_plane: &Release, pool: &Json) -> Answer<()> {
    let version = text(pool, "version");
    let nodes = Release::named(version)?;
    let problem = match () {
        () if nodes.numbers > control_plane.numbers => "newer than",
        () if nodes.minor() + 2 < control_plane.minor() => "over two minor versions behind",
        () => return Ok(()),
    };
    let message = format!("Node pool version {version} would be {problem} the control plane.");
    Err(Code::FailedPrecondition.saying(message))
}

/// Rewrites the fleet and the client with project numbers, and checks that the client exists.
fn resolve_references(service: &Service, cluster: &mut Json) -> Answer<()> {
    let by_number = |path: &str| {
        let mut parts: Vec<_> = text(cluster, path).split('/').map(str::to_owned).collect();
        match &mut parts[..] {
            [projects, project, ..]
                if projects == "projects"
                    && (is_number(project) || service.behaviour.accepts_project_ids) =>
            {
                *project = project_number(project);
            }
            _ => return Err(invalid(format!("{path} must start with projects/<project-number>."))),
        }
        Ok(parts.join("/"))
    };
    let fleet = by_number("fleet.project")?;
    let (place, id) = text(cluster, "name").split_once("/azureClusters/").unwrap_or_default();
    let has_client = !cluster["azureClient"].is_null();
    require(
        has_client == cluster["azureServicesAuthentication"].is_null(),
        "Exactly one of azure_client and azure_services_authentication must be set.",
    )?;
    let client = has_client.then(|| by_number("azureClient")).transpose()?;
    if let Some(client) = &client {
        let is_beside = client.starts_with(&format!("{place}/azureClients/"));
        require(is_beside, "The client must be in the cluster's project and location.")?;
        require(service.find(client).is_ok(), format!("There is no client {client}."))?;
    }
    let membership = format!("{fleet}/locations/global/memberships/{id}");
    cluster["fleet"] = json!({ "project": fleet, "membership": membership });
    set(cluster, "azureClient", client.into());
    Ok(())
}

fn admit_node_pool(service: &Service, pool: &mut Json, old: Option<&Json>) -> Answer<()> {
    let cluster = service.find(cluster_of(text(pool, "name")).unwrap_or_default())?;
    check_subnet(cluster, text(pool, "subnetId"))?;
    check_skew(&Release::named(text(cluster, "controlPlane.version"))?, pool)?;
    if let Some(old) = old {
        let (old, new) =
            (Release::named(text(old, "version"))?, Release::named(text(pool, "version"))?);
        require(new.numbers >= old.numbers, "A node pool cannot be downgraded.")?;
    }
    let [fewest, most] =
        ["minNodeCount", "maxNodeCount"].map(|key| pool["autoscaling"][key].as_i64());
    let in_order = [Some(1), fewest, most, Some(50)].is_sorted();
    require(in_order, "autoscaling must have 1 <= min_node_count <= max_node_count <= 50.")?;
    let tags = pool["config"]["tags"].as_object().map_or(0, |tags| tags.len());
    require(tags <= 50, "config.tags has more than 50 entries.")?;

    complete_machines(&mut pool["config"]);
    fill(pool, "config.imageType", json!("ubuntu"));
    fill(pool, "azureAvailabilityZone", json!("1"));
    if pool["management"].is_object() && pool["management"]["autoRepair"] != true {
        let kept = (!service.behaviour.respells_answers).then(|| json!({ "autoRepair": false }));
        set(pool, "management", kept.into());
    }
    require(pool["config"]["imageType"] == "ubuntu", "config.image_type must be ubuntu.")
}

fn check_subnet(cluster: &Json, subnet: &str) -> Answer<()> {
    let subnets = format!("{}/subnets/", text(cluster, "networking.virtualNetworkId"));
    let is_inside = subnet.is_empty() || subnet.to_lowercase().starts_with(&subnets.to_lowercase());
    require(is_inside, "The subnet is not in the cluster's virtual network.")
}

fn complete_machines(machines: &mut Json) {
    fill(machines, "vmSize", json!("Standard_DS2_v2"));
    fill(machines, "rootVolume.sizeGib", json!(32));
    let key = text(machines, "sshConfig.authorizedKey").trim().to_owned();
    set(machines, "sshConfig.authorizedKey", key.into());
}

fn fill(object: &mut Json, path: &str, default: Json) {
    if get(object, path).is_null() {
        set(object, path, default);
    }
}
