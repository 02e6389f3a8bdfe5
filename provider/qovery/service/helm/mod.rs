mod ports;
mod values;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use self::ports::HelmPort;
use self::values::HelmValues;
use super::attachments::{CustomDomain, DeploymentRestriction, Domains, Restrictions};
use super::git::{self, GitRepository};
use super::kind::{OLD_LOOKUP_ARGUMENTS, ServiceKind};
use crate::json::{convert, put, remove, rename};
use crate::qovery::client::ObjectType;
use crate::qovery::variables::{Overrides, OwnerOutputs, Variables};
use crate::resource::Flag::*;
use crate::resource::{Description, Findings};

const CHART_IN_GIT: &str = "source.git_repository";

/// A release of a Helm chart.
///
/// Changes are saved, not rolled out: list its `revision` in a `Deployment`'s `triggers`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Helm {
    /// Where the chart is.
    source: HelmSource,
    /// The values that take the place of the chart's own. `{}` means none.
    values_override: HelmValues,
    /// Whether the chart may make objects outside the environment's namespace.
    allow_cluster_wide_resources: bool,
    /// The arguments that `helm` is run with, in order.
    #[schemars(extend("default" = ["--wait", "--atomic", "--debug"]))]
    arguments: Vec<String>,
    /// The seconds that `helm` may take.
    #[schemars(extend("default" = 600))]
    timeout_sec: u32,
    /// The ports to open to the internet, by name.
    #[serde(default)]
    ports: BTreeMap<String, HelmPort>,
    /// Whether a new commit is deployed by itself. For a new release it is not, unless set.
    #[schemars(transform = ServerFilled)]
    auto_deploy: Option<bool>,
    /// Whether preview environments get a copy of it. Unset keeps Qovery's setting.
    #[schemars(transform = ServerFilled)]
    auto_preview: Option<bool>,
    /// The ID of the blueprint that it was made from.
    blueprint_id: Option<String>,
    #[serde(flatten)]
    variables: Variables,
    #[serde(flatten)]
    overrides: Overrides,
    #[serde(flatten)]
    domains: Domains,
    #[serde(flatten)]
    restrictions: Restrictions,
}

/// Where a chart is. Set exactly one.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct HelmSource {
    /// A packaged chart.
    #[schemars(transform = AlwaysManaged)]
    helm_repository: Option<HelmChart>,
    /// A chart's folder in Git.
    #[schemars(transform = AlwaysManaged)]
    git_repository: Option<GitRepository>,
}

/// A chart in a Helm repository.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct HelmChart {
    /// The ID of the `HelmRepository`.
    #[schemars(length(min = 1), transform = Wire("repository"))]
    helm_repository_id: String,
    /// The chart's name.
    #[schemars(length(min = 1))]
    chart_name: String,
    /// The chart's version.
    #[schemars(length(min = 1))]
    chart_version: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HelmOutputs {
    /// The host name at which the environment's other services reach the release.
    #[schemars(transform = AlwaysSet)]
    internal_host: Option<String>,
    /// The release's host name on the internet. It has one only while it has `ports`.
    external_host: Option<String>,
    #[serde(flatten)]
    owner: OwnerOutputs,
}

impl ServiceKind for Helm {
    const KIND: &'static ObjectType = &ObjectType::in_environment("Helm release", &["helm"]);
    const SCOPE: &'static str = "HELM";
    const DEFAULT_SETTINGS: &'static str = "defaultHelmAdvancedSettings";
    const GIT_WITH_PROVIDER: Option<&'static str> = Some(values::GIT);

    type Outputs = HelmOutputs;

    fn describe() -> Description {
        Description::new("qovery", "Helm")
            .alias("qovery:index/helm:Helm")
            .lookup_ignores(OLD_LOOKUP_ARGUMENTS)
            .example(
                "environmentId: 7d3f6c1e-52b8-4a09-9c47-e1a2b3c4d5f6
allowClusterWideResources: false
source:
  helmRepository:
    helmRepositoryId: 5e8a1d42-9b37-4c60-8f2e-3a4b5c6d7e8f
    chartName: podinfo
    chartVersion: 6.7.1
valuesOverride:
  set:
    replicaCount: '2'
ports:
  web:
    serviceName: podinfo
    internalPort: 9898
    externalPort: 443",
            )
    }

    fn check(&self, _old: Option<&Self>, findings: &mut Findings) {
        findings.exactly_one(&["source.helmRepository", "source.gitRepository"]);
        self.values_override.check(findings);
        ports::check(&self.ports, findings);
    }

    fn domains(&self) -> Option<&[CustomDomain]> {
        Some(&self.domains.custom_domains)
    }

    fn restrictions(&self) -> Option<&[DeploymentRestriction]> {
        Some(&self.restrictions.deployment_restrictions)
    }

    fn from_answer(answer: &mut Json) {
        rename(answer, "source.git.git_repository", CHART_IN_GIT);
        rename(answer, "source.repository", "source.helm_repository");
        let repository = "source.helm_repository.repository";
        convert(answer, repository, repository, |repository| repository["id"].clone());
        remove(answer, &["source.git"]);
        values::from_answer(answer);
        ports::from_answer(answer);
    }

    fn as_asked(&mut self, asked: &Self) {
        ports::as_asked(&mut self.ports, &asked.ports);
        self.values_override.as_asked(&asked.values_override);
    }

    fn to_request(body: &mut Json, live: &Json) {
        git::to_request(body, CHART_IN_GIT);
        values::to_request(body, live);
        ports::to_request(body, live);
        // Qovery requires `auto_deploy` for a chart, though not for other services.
        if body["auto_deploy"].is_null() {
            put(body, "auto_deploy", false.into());
        }
    }
}
