//! The readiness check as a function, and as a Plan's preflight.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::model::Plan;
use super::snapshot::Site;
use super::write;
use crate::clusters::{client, is_kubeconfig_text};
use crate::json::text;
use crate::operation::Result;
use crate::readiness::{Preflight, Report, Scope, Upgrade, Version, check, is_version};
use crate::resource::Flag::{CheckedBy, SecretWhen, SelectsTarget};
use crate::resource::{Context, Function, Moment, flags};

/// Tells what would break if a cluster went to a Kubernetes version. It only reads.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetReadiness {
    /// The version, such as `"1.35"`.
    #[schemars(transform = CheckedBy(is_version))]
    target: String,
    /// The cluster's kubeconfig, as text or a path, in place of the provider's.
    #[schemars(transform = flags([SelectsTarget, SecretWhen(is_kubeconfig_text)]))]
    kubeconfig: Option<String>,
    /// The kubeconfig's context to use, in place of its current one.
    #[schemars(transform = SelectsTarget)]
    context: Option<String>,
}

#[async_trait]
impl Function for GetReadiness {
    const MODULE: &'static str = "upgrade";
    const NAME: &'static str = "getReadiness";
    type Output = Report;

    async fn call(&self, cx: &Context) -> Result<Report> {
        let client = client(cx, &self.kubeconfig, &self.context)?;
        let upgrade = Upgrade { target: Version::parse(&self.target), scope: Scope::Cluster };
        let report = check(cx, &client, &upgrade).await;
        cx.may_continue().map(|()| report)
    }
}

/// Nothing stops a Plan from doing harm, so all that is wrong with one is a finding.
pub async fn preflight(cx: &Context, site: Site<'_>, plan: &Plan, moment: Moment) -> Result<()> {
    let Some(selector) = site.node_selector(&write::object(plan)) else { return Ok(()) };
    // The servers' Plan usually goes first, and lets the agents' follow it.
    let cluster = json!(["Plan", plan.kubeconfig, plan.context]).to_string();
    let earlier = cx.announced(&cluster).into_iter().filter_map(|other| {
        Some((Version::parse(text(&other["version"]))?, text(&other["selector"]).to_owned()))
    });
    let earlier = earlier.collect();
    cx.announce(&cluster, json!({ "version": plan.spec.version, "selector": selector }));

    let Some(preflight) = Preflight::at(&plan.preflight, moment) else { return Ok(()) };
    let target = plan.spec.version.as_deref().and_then(Version::parse);
    let upgrade = Upgrade { target, scope: Scope::Nodes { selector, earlier } };
    preflight.check(cx, "the cluster", async { Ok(site.client.clone()) }, &upgrade).await
}
