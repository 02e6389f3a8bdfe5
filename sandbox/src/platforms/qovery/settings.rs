//! Advanced settings: one flat object per service or cluster, of which a representative few keys are known here.

use serde_json::{Value, json};

use super::reply::{Reply, Result, ok, refusal, require};
use super::routes::Call;
use super::store::Kind;
use super::world::World;
use crate::platforms::json::Fields;

fn defaults(kind: Kind) -> Option<Value> {
    let build = json!({"build.timeout_max_sec": 1800, "build.cpu_max_in_milli": 4000, "build.ram_max_in_gib": 8});
    let pod = json!({
        "deployment.termination_grace_period_seconds": 60, "deployment.affinity.node.required": {},
        "security.service_account_name": "", "security.read_only_root_filesystem": false,
    });
    let ingress = json!({
        "network.ingress.proxy_body_size_mb": 100, "network.ingress.proxy_buffer_size_kb": 4,
        "network.ingress.enable_cors": false,
    });
    let server = json!({
        "deployment.update_strategy.type": "RollingUpdate", "hpa.cpu.average_utilization_percent": 60,
    });
    let hooks =
        json!({"deployment.lifecycle.pre_stop_exec_command": ["/bin/sh", "-c", "sleep 15"]});
    Some(match kind {
        Kind::Application => server.with(pod).with(ingress).with(build).with(hooks),
        Kind::Container => server.with(pod).with(ingress),
        Kind::Job => json!({"job.delete_ttl_seconds_after_finished": null}).with(pod).with(build),
        Kind::Helm => ingress,
        Kind::Terraform => pod.with(build),
        Kind::Cluster => json!({
            "loki.log_retention_in_week": 12, "registry.image_retention_time": 31_536_000,
            "aws.vpc.enable_s3_flow_logs": false, "aws.vpc.flow_logs_retention_days": 365,
        }),
        _ => return None,
    })
}

/// The answer at `/defaultJobAdvancedSettings` and its like.
pub fn defaults_at(path: &str) -> Option<Value> {
    let mut kinds = Kind::SERVICES.into_iter().chain([Kind::Cluster]);
    defaults(kinds.find(|kind| path == format!("default{kind:?}AdvancedSettings"))?)
}

impl World {
    pub fn settings_route(&mut self, call: &Call, kind: Kind, id: &str) -> Result {
        let Some(mut settings) = defaults(kind) else { return call.unknown() };
        match call.method {
            "GET" => ok(self.shown(settings.with(self.find(kind, id)?.extras["settings"].clone()))),
            "PUT" => {
                require(call.body.is_object(), "body must be an object")?;
                for (key, value) in settings.as_object_mut().into_iter().flatten() {
                    *value = coerce(&call.body[key], value)
                        .ok_or_else(|| refusal(400, format!("{key} has the wrong type")))?;
                }
                self.set_extra(id, "settings", settings.clone());
                Ok(Reply::Json(201, self.shown(settings)))
            }
            _ => call.unknown(),
        }
    }

    fn shown(&self, mut settings: Value) -> Value {
        for value in settings.as_object_mut().into_iter().flat_map(|settings| settings.values_mut())
        {
            if self.options.settings_as_text && (value.is_number() || value.is_boolean()) {
                *value = value.to_string().into();
            }
        }
        settings
    }
}

/// The sent value in the type of the default, which numbers and booleans may reach as text.
fn coerce(sent: &Value, default: &Value) -> Option<Value> {
    let value = match sent {
        Value::Null => default.clone(),
        Value::String(text) if !default.is_string() => serde_json::from_str(text).ok()?,
        sent => sent.clone(),
    };
    (default.is_null() || std::mem::discriminant(&value) == std::mem::discriminant(default))
        .then_some(value)
}
