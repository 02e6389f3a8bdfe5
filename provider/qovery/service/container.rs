use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::attachments::CustomDomain;
use super::kind::{OLD_LOOKUP_ARGUMENTS, ServiceKind};
use super::storage::Volumes;
use super::workload::{Server, ServerOutputs};
use crate::json::remove;
use crate::qovery::client::ObjectType;
use crate::resource::Flag::*;
use crate::resource::{Description, Differences, Findings};

/// A service that runs an image from a container registry.
///
/// Changes are saved, not rolled out: list its `revision` in a `Deployment`'s `triggers`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Container {
    /// The ID of the `ContainerRegistry` that holds the image.
    #[schemars(length(min = 1), transform = ReadFrom("registry.id"))]
    registry_id: String,
    /// The image's name in the registry, without a tag.
    #[schemars(length(min = 1))]
    image_name: String,
    /// The image's tag.
    #[schemars(length(min = 1))]
    tag: String,
    /// Whether preview environments get a copy of it. A new one follows its environment.
    #[schemars(transform = ServerFilled)]
    auto_preview: Option<bool>,
    #[serde(flatten)]
    server: Server,
}

const LEAST_MEMORY: u32 = 10;

impl ServiceKind for Container {
    const KIND: &'static ObjectType = &ObjectType::in_environment("container", &["container"]);
    const SCOPE: &'static str = "CONTAINER";
    const DEFAULT_SETTINGS: &'static str = "defaultContainerAdvancedSettings";

    type Outputs = ServerOutputs;

    fn describe() -> Description {
        Description::new("qovery", "Container")
            .alias("qovery:index/container:Container")
            .lookup_ignores(OLD_LOOKUP_ARGUMENTS)
            .example(
                "environmentId: 7d3f6c1e-52b8-4a09-9c47-e1a2b3c4d5f6
registryId: 2b9e4a70-6c15-4d83-a2f1-0c9d8e7f6a5b
imageName: library/nginx
tag: '1.27'
ports:
  - internalPort: 80
    publiclyAccessible: true
healthchecks:
  readinessProbe:
    type:
      http:
        port: 80
environmentVariables:
  - key: LOG_LEVEL
    value: info",
            )
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        self.server.check(old.map(|old| &old.server), findings);
        if self.server.workload.memory < LEAST_MEMORY {
            findings.fail("memory", format!("must be at least {LEAST_MEMORY}"));
        }
    }

    fn diff(&self, asked_before: &Self, last_seen: &Self, differences: &mut Differences) {
        self.server.diff(&asked_before.server, &last_seen.server, differences);
    }

    fn domains(&self) -> Option<&[CustomDomain]> {
        Some(&self.server.domains.custom_domains)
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
        remove(body, &["registry"]);
    }

    fn intermediate_step(&self, live: &Self) -> Option<Self> {
        Some(Self { server: self.server.intermediate_step(&live.server)?, ..live.clone() })
    }
}
