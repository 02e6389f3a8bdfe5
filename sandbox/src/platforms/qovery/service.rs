//! What the kinds of service share.

use serde_json::{Value, json};

use super::form::{Field, accept, choice, description, filled, flag, integer, object, port, text};
use super::groups;
use super::reply::{Result, refusal, require};
use super::store::short;
use super::world::Draft;
use crate::platforms::json::Fields;

/// Reads a service's own fields along with those that every service has.
pub fn accept_service(
    draft: &Draft,
    icon: &str,
    own: impl IntoIterator<Item = Field>,
) -> Result<Value> {
    let common = [
        filled("name"),
        description(),
        text("icon_uri").or(format!("app://qovery-console/{icon}")),
    ];
    let fields = accept(draft.body, common.into_iter().chain(own))?;
    groups::check_references(draft, &fields)?;
    Ok(fields
        .with(json!({"environment": {"id": draft.parent}, "service_type": draft.kind.upper()})))
}

/// The fields of the services that run as pods: applications, containers and jobs.
pub fn pod_fields(least_memory: i64) -> impl Iterator<Item = Field> {
    let fields = [
        integer("cpu", 10).or(500),
        integer("memory", least_memory).or(512),
        integer("gpu", 0).or(0),
        integer("ephemeral_storage_in_gib", 0),
        choice("cpu_architecture", "AMD64 ARM64"),
        flag("auto_deploy").or(true),
        object("healthchecks", ["readiness_probe", "liveness_probe"].map(probe)).required(),
    ];
    fields.into_iter().chain(groups::references())
}

pub fn pod_limits() -> Value {
    json!({"maximum_cpu": 32_000, "maximum_memory": 131_072, "maximum_gpu": 0})
}

pub fn check_dockerfile(draft: &Draft, build: &Value) -> Result<()> {
    let has_one = build.has("dockerfile_path") || build.has("dockerfile_raw");
    require(has_one || !draft.world.options.require_dockerfile_path, "dockerfile_path is required")
}

pub fn command_fields() -> [Field; 2] {
    [text("entrypoint"), text("arguments").list()]
}

fn probe(name: &'static str) -> Field {
    let kinds = [
        object("tcp", [port("port").required(), text("host")]),
        object("http", [port("port").required(), text("path").or("/"), text("scheme").or("HTTP")]),
        object("grpc", [port("port").required(), text("service")]),
        object("exec", [text("command").list().required()]),
    ];
    let fields = [
        object("type", kinds.map(|kind| kind.or(Value::Null))).required(),
        integer("initial_delay_seconds", 0).or(30),
        integer("period_seconds", 0).or(10),
        integer("timeout_seconds", 0).or(5),
        integer("success_threshold", 0).or(1),
        integer("failure_threshold", 0).or(9),
    ];
    object(name, fields)
}

pub fn custom_domain(draft: &Draft) -> Result<Value> {
    let fields = accept(
        draft.body,
        [filled("domain"), flag("generate_certificate").required(), flag("use_cdn").or(false)],
    )?;
    check_distinct(draft, &fields, "domain")?;
    let validation = format!("z{}.validation.qovery.example", short(draft.parent));
    Ok(fields.with(json!({"validation_domain": validation, "status": "VALIDATION_PENDING"})))
}

pub fn restriction(draft: &Draft) -> Result<Value> {
    let form = [
        choice("mode", "MATCH EXCLUDE").required(),
        choice("type", "PATH").required(),
        filled("value"),
    ];
    let fields = accept(draft.body, form)?;
    check_distinct(draft, &fields, "mode type value")?;
    Ok(fields)
}

fn check_distinct(draft: &Draft, fields: &Value, keys: &str) -> Result<()> {
    let mut siblings = draft.world.store.children(draft.parent, draft.kind);
    if siblings.any(|other| other.id != draft.id && other.fields.only(keys) == fields.only(keys)) {
        return Err(refusal(409, format!("The service already has this {:?}", draft.kind)));
    }
    Ok(())
}
