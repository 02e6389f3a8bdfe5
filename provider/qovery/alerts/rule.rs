use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::is_url;
use crate::operation::Result;
use crate::qovery::client::ObjectType;
use crate::qovery::record::Record;
use crate::resource::Case::Snake;
use crate::resource::Flag::*;
use crate::resource::{Description, choices, flags, rule};

/// Notifies receivers when a Prometheus query holds for some time.
///
/// The cluster needs Qovery's observability. A new or changed rule takes effect at the cluster's
/// next deployment, and a warning says so until then.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AlertRule {
    /// The ID of the cluster that evaluates it.
    #[schemars(transform = flags([Replaces, SelectsTarget]))]
    cluster_id: String,
    /// What it watches.
    #[schemars(transform = Replaces)]
    target: AlertRuleTarget,
    /// What it is for.
    description: Option<String>,
    /// What the console groups it under, such as `cpu` or `memory`.
    #[schemars(extend("default" = "custom"))]
    tag: String,
    /// When it fires.
    condition: AlertRuleCondition,
    /// For how long the condition must hold first, in ISO 8601.
    #[schemars(extend("default" = "PT5M"))]
    #[schemars(transform = flags([CheckedBy(is_duration), ComparedBy(in_seconds)]))]
    for_duration: String,
    /// How grave it is.
    severity: AlertSeverity,
    /// Whether it is evaluated.
    #[schemars(extend("default" = true))]
    enabled: bool,
    /// The IDs of the `AlertReceiver`s that it notifies.
    #[schemars(length(min = 1), transform = Set)]
    alert_receiver_ids: Vec<String>,
    /// What its notifications say.
    presentation: Option<AlertRulePresentation>,
}

/// What an alert rule watches.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AlertRuleTarget {
    /// Its kind.
    target_type: AlertTargetType,
    /// Its ID.
    #[schemars(length(min = 1))]
    target_id: String,
}

/// When an alert rule fires.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
struct AlertRuleCondition {
    /// The query, in PromQL.
    #[schemars(length(min = 1))]
    promql: String,
    /// Whether the query is the whole condition.
    #[schemars(extend("default" = "CUSTOM"))]
    kind: AlertConditionKind,
    /// For `BUILT`: how the query's series are combined.
    #[schemars(transform = ServerFilled)]
    function: Option<AlertConditionFunction>,
    /// For `BUILT`: how the result is compared with `threshold`.
    #[schemars(transform = ServerFilled)]
    operator: Option<AlertConditionOperator>,
    /// For `BUILT`: what the result is compared with.
    #[schemars(transform = ServerFilled)]
    threshold: Option<f64>,
}

/// What an alert's notifications say.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AlertRulePresentation {
    /// Their text.
    summary: Option<String>,
    /// A page that says what to do.
    #[schemars(transform = CheckedBy(is_url))]
    runbook_url: Option<String>,
}

choices! {
    /// What an alert rule can watch.
    open enum AlertTargetType {
        Cluster = "CLUSTER",
        Environment = "ENVIRONMENT",
        Application = "APPLICATION",
        Container = "CONTAINER",
        Job = "JOB",
        Cronjob = "CRONJOB",
        Helm = "HELM",
        Terraform = "TERRAFORM",
    }
}

choices! {
    /// How an alert rule's condition is put together.
    enum AlertConditionKind {
        /// The rule fires when the query gives a result.
        Custom = "CUSTOM",
        /// Qovery applies the function, the operator and the threshold to the query.
        Built = "BUILT",
    }
}

choices! {
    /// How the series of an alert's query are combined.
    open enum AlertConditionFunction {
        Unused = "NONE",
        Avg = "AVG",
        Max = "MAX",
        Min = "MIN",
        Sum = "SUM",
        Count = "COUNT",
    }
}

choices! {
    /// How an alert's result is compared with its threshold.
    open enum AlertConditionOperator {
        Unused = "NONE",
        Above = "ABOVE",
        Below = "BELOW",
        AboveOrEqual = "ABOVE_OR_EQUAL",
        BelowOrEqual = "BELOW_OR_EQUAL",
        Equal = "EQUAL",
    }
}

choices! {
    /// How grave an alert is.
    open enum AlertSeverity {
        Low = "LOW",
        Medium = "MEDIUM",
        High = "HIGH",
        Critical = "CRITICAL",
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// Where it stood when it was last read, such as `UNDEPLOYED`, `OK` or `NOTIFIED`.
    state: String,
    /// Whether the cluster has it as it is saved.
    is_up_to_date: bool,
}

fn seconds(text: &str) -> Option<f64> {
    let span: jiff::Span = text.parse().ok().filter(|_| text.starts_with('P'))?;
    span.total(jiff::SpanTotal::from(jiff::Unit::Second).days_are_24_hours()).ok()
}

fn is_duration(text: &str) -> Result<(), String> {
    rule(seconds(text).is_some(), "must be a duration in ISO 8601, such as `PT5M` for five minutes")
}

fn in_seconds(text: &str) -> String {
    seconds(text).map_or_else(|| text.to_owned(), |seconds| seconds.to_string())
}

impl Record for AlertRule {
    const KIND: &'static ObjectType = &ObjectType::at_top("alert rule", &["alert-rules"]);
    const ONLY_TO_CREATE: &'static [&'static str] = &["cluster_id", "target"];
    type Outputs = Outputs;

    fn describe() -> Description {
        Description::new("qovery", "AlertRule").example(
            "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60
clusterId: 4c1d8e63-7a29-4f50-9b3e-2d1c0b9a8f76
target: {targetType: CONTAINER, targetId: 6e2a9d41-0b7c-4f35-8d16-3c5f7a9b1e02}
condition:
  promql: sum(kube_pod_status_ready{condition=\"true\", pod=~\"web-.*\"}) < 2
severity: HIGH
alertReceiverIds: [1a7c3e95-4d2b-4860-b9f3-8e6d0c2a4b57]",
        )
    }

    fn body(&self) -> Result<Json> {
        let mut body = Snake.body(self);
        body["description"] = self.description.as_deref().unwrap_or_default().into();
        if body["presentation"].is_null() {
            body["presentation"] = json!({});
        }
        Ok(body)
    }

    /// Leaves out Qovery's "ghost" rules, which have been deleted and fire until their cluster is
    /// deployed again.
    fn is_ours(object: &Json) -> bool {
        object["source"] != "GHOST"
    }

    fn warning(answer: &Json) -> Option<&'static str> {
        (answer["is_up_to_date"] == false || answer["state"] == "UNDEPLOYED").then_some(
            "The rule is saved but not live. It takes effect when its cluster is next deployed.",
        )
    }
}
