//! How many instances an application or container runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::json::{convert, items_mut, put, remove};
use crate::resource::Flag::*;
use crate::resource::{Findings, as_json, choices, flags, rule};

const UNLIMITED: i32 = -1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Scaling {
    /// The fewest instances to run. 0 needs `autoscaling`.
    #[schemars(range(min = 0), extend("default" = 1))]
    min_running_instances: i32,
    /// The most instances to run, or -1 for no limit.
    #[schemars(range(min = -1), extend("default" = 1))]
    max_running_instances: i32,
    /// Scales on events instead of CPU use. The cluster must have `keda` enabled.
    autoscaling: Option<Autoscaling>,
}

/// Scaling on events, by KEDA.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Autoscaling {
    /// The seconds between two looks at the scalers.
    #[schemars(range(min = 1), extend("default" = 30))]
    polling_interval_seconds: u32,
    /// The seconds without events before it scales to zero.
    #[schemars(extend("default" = 300))]
    cooldown_period_seconds: u32,
    /// The sources of events. At least one must be enabled.
    #[schemars(transform = Set)]
    scalers: Vec<Scaler>,
}

/// A source of events. Set exactly one of `configJson` and `configYaml`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Scaler {
    /// KEDA's name for it, such as `cron` or `prometheus`.
    #[schemars(length(min = 1))]
    scaler_type: String,
    /// Whether it drives the scaling or backs it up.
    role: ScalerRole,
    /// Whether it is in use.
    #[schemars(extend("default" = true))]
    enabled: bool,
    /// Its settings, as a JSON object.
    #[schemars(transform = flags([ComparedBy(as_json), CheckedBy(is_json_object)]))]
    config_json: Option<String>,
    /// Its settings, as YAML.
    config_yaml: Option<String>,
    /// How KEDA signs in to the source.
    trigger_authentication: Option<TriggerAuthentication>,
}

choices! {
    /// What a scaler is for.
    enum ScalerRole {
        Primary = "PRIMARY",
        Safety = "SAFETY",
    }
}

/// A KEDA TriggerAuthentication.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TriggerAuthentication {
    /// Its name.
    #[schemars(length(min = 1))]
    name: String,
    /// Its definition, as YAML.
    config_yaml: Option<String>,
}

fn is_json_object(text: &str) -> Result<(), String> {
    rule(matches!(serde_json::from_str(text), Ok(Json::Object(_))), "must hold a JSON object")
}

impl Scaling {
    pub fn check(&self, findings: &mut Findings) {
        let (min, max) = (self.min_running_instances, self.max_running_instances);
        let (least_max, rule) = match self.autoscaling {
            Some(_) => {
                (min.saturating_add(1), "must exceed `minRunningInstances` for `autoscaling`")
            }
            None => (min, "must not be below `minRunningInstances`"),
        };
        if max != UNLIMITED && max < least_max {
            findings
                .fail("maxRunningInstances", rule)
                .given(&["minRunningInstances", "autoscaling"]);
        }
        let Some(autoscaling) = &self.autoscaling else {
            if min == 0 {
                findings.fail("minRunningInstances", "can be 0 only with `autoscaling`");
            }
            return;
        };
        if !autoscaling.scalers.iter().any(|scaler| scaler.enabled) {
            findings.fail("autoscaling.scalers", "must hold an enabled scaler");
        }
        for at in 0..autoscaling.scalers.len() {
            let scaler = format!("autoscaling.scalers[{at}]");
            findings
                .exactly_one(&[&format!("{scaler}.configJson"), &format!("{scaler}.configYaml")]);
        }
    }

    /// Qovery adds KEDA only to a service of a fixed size, so that must be saved first.
    pub fn intermediate_step(&self, live: &Self) -> Option<Self> {
        let adds_keda = self.autoscaling.is_some() && live.autoscaling.is_none();
        let size = live.min_running_instances;
        (adds_keda && size != live.max_running_instances)
            .then(|| Self { max_running_instances: size, ..live.clone() })
    }
}

pub fn from_answer(answer: &mut Json) {
    let read_only = ["id", "created_at", "updated_at", "service_id"];
    if let Some(autoscaling) = answer.get_mut("autoscaling") {
        remove(autoscaling, &read_only);
    }
    for scaler in items_mut(answer, "autoscaling.scalers") {
        convert(scaler, "config_json", "config_json", |config| match config {
            Json::Object(settings) if settings.is_empty() => Json::Null,
            config => config.to_string().into(),
        });
    }
}

pub fn to_request(body: &mut Json) {
    if body["autoscaling"].is_object() {
        put(body, "autoscaling.mode", "KEDA".into());
    }
    for scaler in items_mut(body, "autoscaling.scalers") {
        convert(scaler, "config_json", "config_json", |text| {
            text.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
        });
    }
}
