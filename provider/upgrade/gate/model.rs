//! The fields of `Gate`.

use std::collections::BTreeMap;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use url::Url;

use crate::clusters::is_kubeconfig_text;
use crate::readiness::is_version;
use crate::resource::Flag::*;
use crate::resource::{Timeouts, flags, is_duration, rule};

/// Stands between two waves of an upgrade. Give it `dependsOn` for the first, and the second
/// `dependsOn` for it.
///
/// It holds `pulumi up` until all its checks pass, and does that once for each `version` and
/// `triggers`. It makes nothing on any platform.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Gate {
    /// What is being rolled out, as any text. A new one closes the gate.
    #[schemars(length(min = 1), transform = Trigger)]
    pub version: String,
    /// Other values whose change closes the gate.
    #[serde(default)]
    #[schemars(transform = Trigger)]
    pub triggers: Vec<String>,
    /// Nodes that must be Ready and schedulable.
    #[schemars(transform = Local)]
    pub nodes: Option<GateNodes>,
    /// Deployments, StatefulSets and DaemonSets that must be fully available.
    #[serde(default)]
    #[schemars(transform = Local)]
    pub workloads: Vec<GateWorkloads>,
    /// URLs that must answer as expected.
    #[serde(default)]
    #[schemars(transform = Local)]
    pub http: Vec<GateHttp>,
    /// Prometheus queries whose results must be within bounds.
    #[serde(default)]
    #[schemars(transform = Local)]
    pub prometheus: Vec<GatePrometheus>,
    /// Values of other resources that must be as expected.
    #[serde(default)]
    #[schemars(transform = Local)]
    pub expect: Vec<GateExpectation>,
    /// For how long every check must hold, such as `2h`. A failure starts that time again.
    #[schemars(transform = flags([Local, CheckedBy(is_duration)]))]
    pub soak: Option<String>,
    /// Whether `pulumi up` waits for the gate. If not, it looks once, and stops unless that passes.
    #[schemars(extend("default" = true), transform = Local)]
    pub wait: bool,
    /// Whether the gate stays closed until `approvedVersion` equals `version`.
    #[schemars(extend("default" = false), transform = Local)]
    pub require_approval: bool,
    /// The `version` that a person has approved.
    #[schemars(transform = Local)]
    pub approved_version: Option<String>,
    /// For `nodes` and `workloads`: a kubeconfig, as text or a path, in place of the provider's.
    #[schemars(transform = flags([Local, SelectsTarget, SecretWhen(is_kubeconfig_text)]))]
    pub kubeconfig: Option<String>,
    /// The kubeconfig's context to use, in place of its current one.
    #[schemars(transform = flags([Local, SelectsTarget]))]
    pub context: Option<String>,
    /// How long to wait, in place of 30 minutes and the `soak`.
    #[schemars(transform = Local)]
    timeouts: Option<Timeouts>,
}

/// The nodes that a gate looks at.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GateNodes {
    /// A label selector as kubectl takes it, such as `pool=web`. Without it, all nodes count.
    pub selector: Option<String>,
    /// The version that they must run. `1.35` stands for any of its patch releases.
    #[schemars(transform = CheckedBy(is_version))]
    pub kubelet_version: Option<String>,
}

/// The workloads that a gate looks at.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct GateWorkloads {
    /// Their namespace. Without it, all are searched.
    #[schemars(transform = SelectsTarget)]
    pub namespace: Option<String>,
    /// A label selector as kubectl takes it, such as `app=web`. Without it, all workloads count.
    pub selector: Option<String>,
}

/// A URL that a gate gets.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GateHttp {
    /// The URL. A redirect is not followed.
    #[schemars(transform = CheckedBy(is_url))]
    pub url: String,
    /// The status that it must answer with, in place of any 2xx.
    #[schemars(range(min = 100, max = 599))]
    pub status: Option<u32>,
    /// A regular expression that some part of the body must match.
    #[schemars(transform = CheckedBy(is_pattern))]
    pub body_matches: Option<String>,
    /// Headers to send.
    #[schemars(transform = flags([Secret, CheckedBy(is_header_value)]))]
    pub headers: Option<Headers>,
}

/// An instant query that a gate runs. No data is a failure.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct GatePrometheus {
    /// The server's URL, such as `https://prometheus.example.com`.
    #[schemars(transform = CheckedBy(is_url))]
    pub url: String,
    /// The query, in PromQL.
    #[schemars(length(min = 1))]
    pub query: String,
    /// The lowest value that any result may have.
    pub min: Option<f64>,
    /// The highest value that any result may have.
    pub max: Option<f64>,
    /// Headers to send.
    #[schemars(transform = flags([Secret, CheckedBy(is_header_value)]))]
    pub headers: Option<Headers>,
}

pub type Headers = BTreeMap<String, String>;

/// A value that a gate compares. A number or a boolean equals its own text.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct GateExpectation {
    /// What a failure calls it.
    pub name: String,
    /// The value, which is usually another resource's output.
    pub actual: Option<Json>,
    /// What it must be.
    pub equals: Json,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// The `version` that last passed.
    #[schemars(transform = flags([Recorded, DerivedFrom("version")]))]
    #[schemars(transform = AlwaysSet)]
    passed_version: Option<String>,
    /// When it passed, in RFC 3339.
    #[schemars(transform = Recorded)]
    #[schemars(transform = AlwaysSet)]
    passed_at: Option<String>,
    /// A digest of the `version` and `triggers` that last passed.
    #[schemars(transform = flags([Recorded, Secret]))]
    pub passed_digest: Option<String>,
    /// During a soak: since when every check has held, in RFC 3339.
    #[schemars(transform = Recorded)]
    pub healthy_since: Option<String>,
    /// During a soak: a digest of the `version`, the `triggers` and the checks that it is for.
    #[schemars(transform = flags([Recorded, Secret]))]
    pub soak_digest: Option<String>,
}

fn is_url(text: &str) -> Result<(), String> {
    let url = Url::parse(text.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.ok_or("must be a URL that starts with https:// or http://")?;
    let is_plain = url.username().is_empty() && url.password().is_none();
    rule(is_plain, "must not hold a user name or password: use `headers`")
}

fn is_pattern(text: &str) -> Result<(), String> {
    rule(Regex::new(text).is_ok(), "must be a regular expression")
}

fn is_header_value(text: &str) -> Result<(), String> {
    let is_valid = http::HeaderValue::try_from(text.trim()).is_ok();
    rule(is_valid, "must not hold a line break or a control character")
}
