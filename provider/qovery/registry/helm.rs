use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{SignIn, config_seen, refuse_digital_ocean, with_config};
use crate::operation::Result;
use crate::qovery::client::ObjectType;
use crate::qovery::record::Record;
use crate::resource::Case::Snake;
use crate::resource::{Description, Findings, Nothing, choices};

/// A repository that Helm services take their charts from.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HelmRepository {
    /// Who runs the repository, which decides what `config` needs.
    kind: HelmRepositoryKind,
    /// The repository's address.
    #[schemars(length(min = 1))]
    url: String,
    /// Whether to accept the repository's certificate without checking it.
    #[schemars(extend("default" = false))]
    skip_tls_verification: bool,
    /// A note for the people who use it.
    description: Option<String>,
    /// How Qovery signs in. A public repository needs none.
    config: Option<HelmRepositoryConfig>,
}

choices! {
    /// Who runs a Helm repository.
    pub open enum HelmRepositoryKind {
        /// A classic repository with an `index.yaml`.
        Https = "HTTPS",
        /// Amazon ECR. Needs `region`, and an access key or `roleArn`.
        OciEcr = "OCI_ECR",
        /// Amazon's public gallery. Needs no `config`.
        OciPublicEcr = "OCI_PUBLIC_ECR",
        /// Scaleway. Needs `region` and the three `scaleway…` settings.
        OciScalewayCr = "OCI_SCALEWAY_CR",
        /// Docker Hub.
        OciDockerHub = "OCI_DOCKER_HUB",
        /// GitHub's registry.
        OciGithubCr = "OCI_GITHUB_CR",
        /// GitLab's registry.
        OciGitlabCr = "OCI_GITLAB_CR",
        /// Any other OCI registry.
        OciGenericCr = "OCI_GENERIC_CR",
        /// DigitalOcean. Existing ones are kept, but none can be created.
        OciDocr = "OCI_DOCR",
    }
}

/// How Qovery signs in to a Helm repository.
#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct HelmRepositoryConfig {
    #[serde(flatten)]
    sign_in: SignIn,
}

impl Record for HelmRepository {
    const KIND: &'static ObjectType =
        &ObjectType::in_organization("Helm repository", &["helmRepository"]);
    type Outputs = Nothing;

    fn describe() -> Description {
        Description::new("qovery", "HelmRepository")
            .alias("qovery:index/helmRepository:HelmRepository")
            .lookup_ignores(&["description", "kind", "skipTlsVerification", "url"])
            .example(
                "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
                 kind: HTTPS\n\
                 url: https://charts.example.com",
            )
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        if self.kind == HelmRepositoryKind::OciDocr && old.is_none_or(|old| old.kind != self.kind) {
            refuse_digital_ocean(findings);
        }
    }

    fn body(&self) -> Result<Json> {
        let sign_in = self.config.as_ref().map(|config| config.sign_in.clone()).unwrap_or_default();
        sign_in.require_complete(self.kind == HelmRepositoryKind::OciScalewayCr)?;
        Ok(with_config(Snake.body(self)))
    }

    fn seen(answer: &Json, asked: &Self) -> Result<Self> {
        let live: Self = Snake.read(answer)?;
        Ok(Self { config: config_seen(live.config, &asked.config), ..live })
    }
}
