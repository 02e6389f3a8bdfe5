//! Clusters, with their credentials, routing table and kubeconfig.

use serde_json::{Value, json};

use super::form::{Field, accept, choice, description, filled, flag, integer, map, object, text};
use super::reply::{Reply, Result, ok, refusal, require};
use super::routes::Call;
use super::runs::Action;
use super::store::{Kind, Object, short, stamp};
use super::world::{Draft, World};
use super::{features, groups};
use crate::platforms::json::Fields;
use crate::platforms::new_id;

const CLOUDS: &str = "AWS GCP SCW AZURE ON_PREMISE";

/// A new cluster gets the first.
const VERSIONS: [&str; 3] = ["1.33", "1.34", "1.35"];

/// What one upgrade brings, for a cluster that Qovery runs and has deployed.
pub fn next_version(cluster: &Object) -> Option<&'static str> {
    let mut later = VERSIONS.into_iter().skip_while(|it| cluster.fields["version"] != *it).skip(1);
    later.next().filter(|_| cluster.status.deployed && cluster.fields["kubernetes"] == "MANAGED")
}

fn provider_info() -> [Field; 3] {
    [
        choice("cloud_provider", CLOUDS),
        text("region"),
        object("credentials", [filled("id"), text("name")]).required(),
    ]
}

pub fn cluster(draft: &Draft) -> Result<Value> {
    let form = [
        filled("name"),
        description(),
        filled("region"),
        choice("cloud_provider", CLOUDS).required(),
        choice("kubernetes", "MANAGED SELF_MANAGED PARTIALLY_MANAGED").or("MANAGED"),
        object("cloud_provider_credentials", provider_info()),
        integer("min_running_nodes", 1).or(1),
        integer("max_running_nodes", 1).or(1),
        integer("disk_size", 1).or(40),
        integer("disk_iops", 3000),
        integer("disk_throughput", 125),
        text("instance_type"),
        flag("production").or(false),
        text("ssh_keys").list(),
        map("metrics_parameters"),
        map("infrastructure_charts_parameters"),
        object("keda", [flag("enabled").required()]),
        object("labels_groups", [filled("id")]).list(),
    ];
    let sent = accept(draft.body, form)?;
    groups::check_references(draft, &sent)?;
    if sent.has("cloud_provider_credentials") {
        draft.referenced(
            Kind::Credentials,
            sent["cloud_provider_credentials"]["credentials"].text("id"),
        )?;
    }
    // Credentials stay until new ones are sent, and a cluster cannot move.
    let mut fields = draft
        .old
        .only("cloud_provider_credentials")
        .with(sent)
        .with(draft.old.only("cloud_provider region kubernetes"));
    if !fields["keda"].flag("enabled") {
        fields.remove("keda");
    }
    fields["features"] = features::resolve(draft, &fields)?;
    check_mode(&fields)?;
    let nodes = nodes(draft, &fields)?;
    Ok(fields.with(nodes).reversed("labels_groups").with(json!({
        "organization": {"id": draft.parent}, "version": draft.old["version"].as_str().unwrap_or(VERSIONS[0]),
        "secret_manager_accesses": secret_managers(draft)?,
    })))
}

fn check_mode(fields: &Value) -> Result<()> {
    let charts = &fields["infrastructure_charts_parameters"];
    if fields["kubernetes"] != "PARTIALLY_MANAGED" {
        return require(
            charts.is_null(),
            "Only a partially managed cluster takes chart parameters",
        );
    }
    let pools = charts["metal_lb_parameters"].items("ip_address_pools");
    require(!pools.is_empty(), "A partially managed cluster needs MetalLB address pools")?;
    let plain = fields["features"] == json!({}) && !fields.has("keda");
    require(plain, "A partially managed cluster takes neither features nor KEDA")
}

/// Where nodes scale by themselves, the counts that come back are filler, and differ from one write to the next.
fn nodes(draft: &Draft, fields: &Value) -> Result<Value> {
    let karpenter = fields["features"].has("KARPENTER");
    if !karpenter && !fields.text("instance_type").eq_ignore_ascii_case("AUTO_PILOT") {
        let ordered = fields.number("min_running_nodes") <= fields.number("max_running_nodes");
        return require(ordered, "min_running_nodes cannot exceed max_running_nodes")
            .map(|()| Value::Null);
    }
    let filler = if draft.is_new() { i32::MAX as usize } else { 100 + draft.world.requests % 100 };
    Ok(
        json!({"instance_type": karpenter.then_some("KARPENTER"), "min_running_nodes": filler, "max_running_nodes": filler}),
    )
}

fn secret_managers(draft: &Draft) -> Result<Value> {
    let endpoint_modes = "AWS_PARAMETER_STORE AWS_SECRET_MANAGER GCP_SECRET_MANAGER";
    let sign_in_modes =
        "AUTOMATICALLY_CONFIGURED AWS_ROLE_ARN AWS_STATIC_CREDENTIALS GCP_JSON_CREDENTIALS";
    let sign_in = ["role_arn", "region", "access_key", "secret_key", "json_credentials"].map(text);
    let access = [
        text("id"),
        filled("name"),
        object(
            "endpoint",
            [choice("mode", endpoint_modes).required(), filled("region"), text("project_id")],
        )
        .required(),
        object(
            "authentication",
            sign_in.into_iter().chain([choice("mode", sign_in_modes).required()]),
        )
        .required(),
    ];
    let request = accept(draft.body, [object("secret_manager_accesses", access).list()])?;
    let save = |access: &Value| {
        let old =
            draft.old.items("secret_manager_accesses").iter().find(|old| old["id"] == access["id"]);
        let kept =
            old.map_or(json!({}), |old| old["authentication"].only("secret_key json_credentials"));
        let authentication = kept.with(access["authentication"].clone());
        let needed = match authentication.text("mode") {
            "AWS_ROLE_ARN" => "role_arn",
            "AWS_STATIC_CREDENTIALS" => "region access_key secret_key",
            "GCP_JSON_CREDENTIALS" => "json_credentials",
            _ => "mode",
        };
        accept(&authentication, needed.split(' ').map(filled))?;
        let endpoint = &access["endpoint"];
        require(
            endpoint["mode"] != "GCP_SECRET_MANAGER" || endpoint.has("project_id"),
            "project_id is required",
        )?;
        let id = old.map_or_else(new_id, |old| old.text("id").to_owned());
        Ok(access.clone().with(stamp(&id)).with(json!({"authentication": authentication})))
    };
    request.items("secret_manager_accesses").iter().rev().map(save).collect()
}

pub fn domain(cluster: &str) -> String {
    format!("z{}.qovery.example", short(cluster))
}

pub fn view(cluster: &Object) -> Value {
    let mut fields = cluster.fields.clone();
    fields.remove("cloud_provider_credentials");
    fields["features"] = features::view(&fields["features"]);
    for access in fields["secret_manager_accesses"].as_array_mut().into_iter().flatten() {
        access["authentication"] = access["authentication"].only("mode role_arn region access_key");
    }
    let status = &cluster.status;
    let has_outputs =
        status.deployed && status.state != "DEPLOYMENT_ERROR" && fields["kubernetes"] == "MANAGED";
    fields.with(json!({
        "status": status.state, "deployment_status": status.freshness(),
        "infrastructure_outputs": has_outputs.then(|| infrastructure_outputs(cluster)),
    }))
}

fn infrastructure_outputs(cluster: &Object) -> Value {
    let (id, region) = (short(&cluster.id), cluster.fields.text("region"));
    let name = format!("qovery-z{id}");
    let issuer = format!("https://oidc.{}", domain(&cluster.id));
    match cluster.fields.text("cloud_provider") {
        "AWS" => json!({
            "kind": "EKS", "cluster_name": name, "cluster_oidc_issuer": issuer, "vpc_id": format!("vpc-{id}"),
            "cluster_arn": format!("arn:aws:eks:{region}:123456789012:cluster/{name}"),
        }),
        "GCP" => json!({
            "kind": "GKE", "cluster_name": name,
            "cluster_self_link": format!("https://container.googleapis.com/v1/projects/sandbox/locations/{region}/clusters/{name}"),
        }),
        "AZURE" => json!({"kind": "AKS", "cluster_name": name, "cluster_oidc_issuer": issuer}),
        "SCW" => json!({"kind": "SCW_KAPSULE", "cluster_name": name}),
        _ => Value::Null,
    }
}

impl World {
    /// Qovery gives each cluster a registry of its own.
    pub fn add_cluster_registry(&mut self, cluster: &Object) {
        let id = new_id();
        let registry = json!({
            "name": format!("registry-{}", cluster.id), "description": "", "kind": "GENERIC_CR", "config": {},
            "url": format!("https://registry.{}", domain(&cluster.id)), "cluster": cluster.fields.only("id name"),
        });
        self.store.insert(Kind::ContainerRegistry, &cluster.parent, &id, registry).automatic = true;
        self.store.tie(&id, &cluster.id);
    }

    pub fn check_run_by_qovery(&self, cluster: &Object) -> Result<()> {
        let is_refused =
            self.options.strict_self_managed && cluster.fields["kubernetes"] == "SELF_MANAGED";
        require(!is_refused, "Qovery does not run a self-managed cluster")
    }

    pub fn upgrade_cluster(&mut self, id: &str) -> Result {
        let cluster = self.find(Kind::Cluster, id)?;
        require(next_version(cluster).is_some(), "The cluster has no version to be upgraded to")?;
        self.act_on_cluster(id, Action::Upgrade, 201)
    }

    pub fn cluster_route(
        &mut self,
        call: &Call,
        organization: &str,
        id: &str,
        rest: &[&str],
    ) -> Result {
        let kind = Kind::Cluster;
        if (call.method, rest) == ("GET", &["status"]) {
            return self.status(kind, id);
        }
        let cluster = self.find_in(organization, kind, id)?;
        match (call.method, rest) {
            ("PUT", []) => self.update(kind, id, call.body),
            ("DELETE", []) => {
                let drops_environments =
                    call.parameter("deleteMode").is_ok_and(|mode| mode != "DEFAULT");
                let empty =
                    self.store.tied_to(id).all(|dependent| dependent.kind != Kind::Environment);
                require(empty || drops_environments, "The cluster still has environments")?;
                if call.parameter("deleteMode").is_ok_and(|mode| mode == "DELETE_QOVERY_CONFIG") {
                    self.store.remove(id);
                    return Ok(Reply::Empty(204));
                }
                self.check_run_by_qovery(cluster)?;
                self.delete(kind, id)
            }
            ("POST", ["deploy"]) => self.act_on_cluster(id, Action::Deploy, 201),
            ("GET", ["logs"]) => self.cluster_logs(cluster),
            ("POST", ["stop"]) => self.act_on_cluster(id, Action::Stop, 202),
            (_, ["advancedSettings"]) => self.settings_route(call, kind, id),
            ("GET", ["cloudProviderInfo"]) => ok(cluster
                .fields
                .only("cloud_provider region")
                .with(cluster.fields["cloud_provider_credentials"].clone())),
            ("POST", ["cloudProviderInfo"]) => {
                let info = accept(call.body, provider_info())?;
                let known = self.find(Kind::Credentials, info["credentials"].text("id")).is_ok();
                require(known, "The referenced credentials do not exist")?;
                self.store.edit(id, |cluster| {
                    cluster.fields["cloud_provider_credentials"] = info.clone()
                });
                Ok(Reply::Json(201, info))
            }
            ("GET", ["routingTable"]) => self.results(cluster.extras.items("routes").to_vec()),
            ("PUT", ["routingTable"]) => {
                let route =
                    [filled("destination"), filled("target"), text("description").required()];
                let routes = accept(call.body, [object("routes", route).list().required()])?
                    .remove("routes");
                self.set_extra(id, "routes", routes.clone());
                Ok(Reply::Json(201, json!({"results": routes})))
            }
            ("GET", ["kubeconfig"]) => match cluster.extras["kubeconfig"].as_str() {
                Some(kubeconfig) => Ok(Reply::Yaml(kubeconfig.to_owned())),
                None if cluster.status.deployed => Ok(Reply::Yaml(self.kubeconfig.clone())),
                None => Err(refusal(404, "The cluster has no kubeconfig yet")),
            },
            ("PUT", ["kubeconfig"]) => {
                require(
                    call.body.as_str().is_some_and(|yaml| !yaml.is_empty()),
                    "The body must be YAML",
                )?;
                self.set_extra(id, "kubeconfig", call.body.clone());
                Ok(Reply::Empty(204))
            }
            _ => call.unknown(),
        }
    }
}
