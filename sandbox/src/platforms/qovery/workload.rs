//! Applications and containers, with their ports, volumes and autoscaling.

use serde_json::{Value, json};

use super::form::{Field, accept, choice, filled, flag, integer, map, object, port, text};
use super::git::{GitProvider, git_repository};
use super::registries;
use super::reply::{Result, refusal, require};
use super::service::{accept_service, check_dockerfile, command_fields, pod_fields, pod_limits};
use super::store::stamp;
use super::world::{Draft, World};
use crate::platforms::json::Fields;
use crate::platforms::new_id;

pub fn application(draft: &Draft) -> Result<Value> {
    let own = [
        choice("build_mode", "DOCKER").or("DOCKER"),
        text("dockerfile_path"),
        text("docker_target_build_stage"),
        flag("auto_preview").or(true),
    ];
    let mut fields = workload(draft, pod_fields(1).chain(own))?;
    check_dockerfile(draft, &fields)?;
    require(draft.body.has("git_repository"), "body.git_repository is required")?;
    fields["git_repository"] =
        git_repository(draft, &draft.body["git_repository"], GitProvider::Stated)?;
    // Misspelt by the API.
    fields["maximun_gpu"] = fields.remove("maximum_gpu");
    Ok(fields)
}

pub fn container(draft: &Draft) -> Result<Value> {
    let fields = workload(draft, pod_fields(10).chain([flag("auto_preview").or(false)]))?;
    Ok(fields.with(registries::image(draft, draft.body)?))
}

fn workload(draft: &Draft, own: impl Iterator<Item = Field>) -> Result<Value> {
    let instances =
        [integer("min_running_instances", 0).or(1), integer("max_running_instances", -1).or(1)];
    let fields =
        accept_service(draft, &draft.kind.lower(), own.chain(instances).chain(command_fields()))?;
    let autoscaling = autoscaling(draft)?;
    let (min, max) = instance_range(&fields);
    require(min <= max, "min_running_instances cannot exceed max_running_instances")?;
    require(
        min > 0 || !autoscaling.is_null(),
        "min_running_instances can be 0 only with autoscaling",
    )?;
    let parts =
        json!({"ports": ports(draft)?, "storage": storage(draft)?, "autoscaling": autoscaling});
    Ok(fields.with(parts).with(pod_limits()))
}

fn instance_range(fields: &Value) -> (i64, i64) {
    let max = fields.number("max_running_instances");
    (fields.number("min_running_instances"), if max == -1 { i64::MAX } else { max })
}

/// Reads a list whose entries are edited when they carry their ID, and are made anew when they do not.
fn identified(
    draft: &Draft,
    name: &'static str,
    fields: impl IntoIterator<Item = Field>,
) -> Result<Vec<Value>> {
    let request =
        accept(draft.body, [object(name, fields.into_iter().chain([text("id")])).list()])?;
    let identify = |entry: &Value| match entry.text("id") {
        "" => Ok(entry.clone().with(json!({"id": new_id()}))),
        id if draft.old.items(name).iter().any(|old| old["id"] == id) => Ok(entry.clone()),
        id => Err(refusal(400, format!("{name} has no entry with ID {id}"))),
    };
    request.items(name).iter().rev().map(identify).collect()
}

fn ports(draft: &Draft) -> Result<Vec<Value>> {
    let form = [
        text("name"),
        port("internal_port").required(),
        port("external_port"),
        flag("publicly_accessible").required(),
        flag("is_default").or(false),
        choice("protocol", "HTTP GRPC TCP UDP").or("HTTP"),
        text("public_path"),
        text("public_path_rewrite"),
    ];
    let mut ports = identified(draft, "ports", form)?;
    for port in &mut ports {
        let internal = port.number("internal_port");
        if !port.has("name") {
            port["name"] = format!("p{internal}").into();
        }
        if !port.flag("publicly_accessible") {
            port.remove("external_port");
        } else if !port.has("external_port") {
            require(
                !draft.world.options.require_external_port,
                "A public port needs external_port",
            )?;
            port["external_port"] =
                if matches!(port.text("protocol"), "HTTP" | "GRPC") { 443 } else { internal }
                    .into();
        }
    }
    if !ports.iter().any(|port| port.flag("is_default"))
        && let Some(port) = ports.iter_mut().rfind(|port| port.flag("publicly_accessible"))
    {
        port["is_default"] = true.into();
    }
    Ok(ports)
}

fn storage(draft: &Draft) -> Result<Vec<Value>> {
    let form = [
        choice("type", "FAST_SSD").required(),
        integer("size", 1).required(),
        filled("mount_point"),
    ];
    let volumes = identified(draft, "storage", form)?;
    for new in &volumes {
        let is_as_before = draft.old.items("storage").contains(new);
        let is_enough =
            new.number("size") >= 4 || is_as_before || !draft.world.options.enforce_minimums;
        require(is_enough, "A volume needs at least 4 GB")?;
    }
    for old in draft.old.items("storage") {
        let shrunk = volumes
            .iter()
            .any(|new| new["id"] == old["id"] && new.number("size") < old.number("size"));
        require(!shrunk, format!("The volume at {} cannot shrink", old.text("mount_point")))?;
    }
    Ok(volumes)
}

fn autoscaling(draft: &Draft) -> Result<Value> {
    let scaler = [
        filled("scaler_type"),
        choice("role", "PRIMARY SAFETY").required(),
        flag("enabled").or(true),
        map("config_json"),
        text("config_yaml"),
        object("trigger_authentication", [filled("name"), text("config_yaml")]),
    ];
    let form = [
        choice("mode", "KEDA").required(),
        integer("polling_interval_seconds", 1).or(30),
        integer("cooldown_period_seconds", 0).or(300),
        object("scalers", scaler).list().required(),
    ];
    let mut policy = accept(draft.body, [object("autoscaling", form)])?.remove("autoscaling");
    let organization =
        draft.world.store.get(draft.parent).map(|it| &it.fields["organization"]["id"]);
    for scaler in policy.get_mut("scalers").and_then(Value::as_array_mut).into_iter().flatten() {
        require(
            scaler.has("config_json") != scaler.has("config_yaml"),
            "A scaler needs config_json or config_yaml",
        )?;
        if let Some(sign_in) = scaler.get_mut("trigger_authentication") {
            *sign_in = sign_in
                .take()
                .with(stamp(&new_id()))
                .with(json!({"organization_id": organization}));
        }
        *scaler = scaler.take().with(stamp(&new_id()));
    }
    Ok(policy.reversed("scalers").with(stamp(&new_id())).with(json!({"service_id": draft.id})))
}

pub fn check_autoscaling(
    world: &World,
    environment: &str,
    fields: &Value,
    old: &Value,
) -> Result<()> {
    if !fields.has("autoscaling") {
        return Ok(());
    }
    let cluster =
        world.store.get(environment).and_then(|it| world.store.get(it.fields.text("cluster_id")));
    require(
        cluster.is_some_and(|cluster| cluster.fields.has("keda")),
        "KEDA is not enabled on the cluster",
    )?;
    let scalers = fields["autoscaling"].items("scalers");
    require(
        scalers.iter().any(|scaler| scaler.flag("enabled")),
        "Autoscaling needs an enabled scaler",
    )?;
    let ((min, max), (old_min, old_max)) = (instance_range(fields), instance_range(old));
    require(min < max, "Autoscaling needs min_running_instances below max_running_instances")?;
    require(
        old.has("autoscaling") || old_min == old_max,
        "Save equal instance counts before switching to KEDA",
    )
}
