use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::attachments::{CustomDomain, DeploymentRestriction, Restrictions};
use super::git::{self, GitRepository};
use super::kind::{OLD_LOOKUP_ARGUMENTS, ServiceKind};
use super::storage::Volumes;
use super::workload::{Server, ServerOutputs};
use crate::qovery::client::ObjectType;
use crate::resource::Flag::*;
use crate::resource::{Description, Differences, Findings, choices, flags, rule};

const GIT: &str = "git_repository";
const NO_BUILDPACKS: &str = "Qovery no longer has buildpacks, and builds from a Dockerfile.";

/// A service that Qovery builds from the Dockerfile in a Git repository.
///
/// Changes are saved, not rolled out: list its `revision` in a `Deployment`'s `triggers`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Application {
    /// Where the source is.
    git_repository: GitRepository,
    /// How the image is built.
    #[schemars(extend("default" = "DOCKER"), transform = CheckedBy(is_not_buildpacks))]
    build_mode: BuildMode,
    /// Has no effect.
    #[schemars(transform = flags([Local, Deprecated(NO_BUILDPACKS)]))]
    buildpack_language: Option<String>,
    /// The Dockerfile's path, from the repository's `rootPath`, if not `Dockerfile`.
    #[schemars(transform = ResetsToVendorDefault)]
    dockerfile_path: Option<String>,
    /// The stage of the Dockerfile to build, if not the last.
    docker_target_build_stage: Option<String>,
    /// Whether preview environments get a copy of it.
    #[schemars(extend("default" = false))]
    auto_preview: bool,
    #[serde(flatten)]
    server: Server,
    #[serde(flatten)]
    restrictions: Restrictions,
}

choices! {
    /// How an application's image is built.
    enum BuildMode {
        /// From a Dockerfile.
        Docker = "DOCKER",
    }
}

fn is_not_buildpacks(mode: &str) -> Result<(), String> {
    let reason =
        format!("must be DOCKER. {NO_BUILDPACKS} Add one, and name it in `dockerfilePath`.");
    rule(mode != "BUILDPACKS", &reason)
}

impl ServiceKind for Application {
    const KIND: &'static ObjectType = &ObjectType::in_environment("application", &["application"]);
    const SCOPE: &'static str = "APPLICATION";
    const DEFAULT_SETTINGS: &'static str = "defaultApplicationAdvancedSettings";
    const GIT_WITH_PROVIDER: Option<&'static str> = Some(GIT);

    type Outputs = ServerOutputs;

    fn describe() -> Description {
        Description::new("qovery", "Application")
            .alias("qovery:index/application:Application")
            .lookup_ignores(OLD_LOOKUP_ARGUMENTS)
            .example(
                "environmentId: 7d3f6c1e-52b8-4a09-9c47-e1a2b3c4d5f6
gitRepository:
  url: https://github.com/example/shop.git
  branch: main
dockerfilePath: Dockerfile
ports:
  - internalPort: 8080
    publiclyAccessible: true
customDomains:
  - domain: shop.example.com
healthchecks:
  livenessProbe:
    type:
      tcp:
        port: 8080",
            )
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        self.server.check(old.map(|old| &old.server), findings);
        self.git_repository.branch.check("gitRepository", findings);
    }

    fn diff(&self, asked_before: &Self, last_seen: &Self, differences: &mut Differences) {
        self.server.diff(&asked_before.server, &last_seen.server, differences);
        differences.ignore("buildpackLanguage");
    }

    fn domains(&self) -> Option<&[CustomDomain]> {
        Some(&self.server.domains.custom_domains)
    }

    fn restrictions(&self) -> Option<&[DeploymentRestriction]> {
        Some(&self.restrictions.deployment_restrictions)
    }

    fn volumes(&self) -> Option<&Volumes> {
        Some(&self.server.volumes)
    }

    fn from_answer(answer: &mut Json) {
        Server::from_answer(answer);
    }

    fn as_asked(&mut self, asked: &Self) {
        self.server.as_asked(&asked.server);
    }

    fn to_request(body: &mut Json, live: &Json) {
        Server::to_request(body, live);
        git::to_request(body, GIT);
        git::name_dockerfile(body);
    }

    fn intermediate_step(&self, live: &Self) -> Option<Self> {
        Some(Self { server: self.server.intermediate_step(&live.server)?, ..live.clone() })
    }
}
