//! The inputs of the kinds that run a container: `Workload` for all three, and `Server` for the
//! two that keep running.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::attachments::Domains;
use super::healthchecks::Healthchecks;
use super::ports::{self, Port};
use super::scaling::{self, Scaling};
use super::storage::Volumes;
use crate::json::convert;
use crate::qovery::client::{ids_in, references};
use crate::qovery::variables::{Overrides, OwnerOutputs, Variables};
use crate::resource::Flag::*;
use crate::resource::{Differences, Findings, choices, flags};

/// Qovery's name for each list of groups, and ours.
const GROUPS: [(&str, &str); 2] =
    [("annotations_groups", "annotations_group_ids"), ("labels_groups", "labels_group_ids")];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Workload {
    /// The CPU of each instance, in millicores.
    #[schemars(range(min = 10), extend("default" = 500))]
    cpu: u32,
    /// The memory of each instance, in MB.
    #[schemars(range(min = 1), extend("default" = 512))]
    pub memory: u32,
    /// The number of GPUs of each instance. The cluster must have a node pool with some.
    gpu: Option<u32>,
    /// The processor that it runs on, if not the cluster's default one.
    cpu_architecture: Option<CpuArchitecture>,
    /// The scratch disk of each instance, in GiB, if not the platform's default.
    #[schemars(transform = Wire("ephemeral_storage_in_gib"))]
    ephemeral_storage: Option<u32>,
    /// The probes. `{}` means none.
    healthchecks: Healthchecks,
    /// Whether a new commit or image is deployed by itself. Unset keeps Qovery's setting.
    #[schemars(transform = ServerFilled)]
    auto_deploy: Option<bool>,
    /// The IDs of the annotation groups to apply.
    #[serde(default)]
    #[schemars(transform = Set)]
    annotations_group_ids: Vec<String>,
    /// The IDs of the label groups to apply.
    #[serde(default)]
    #[schemars(transform = Set)]
    labels_group_ids: Vec<String>,
    #[serde(flatten)]
    variables: Variables,
    #[serde(flatten)]
    overrides: Overrides,
}

choices! {
    /// The processor that a service runs on.
    enum CpuArchitecture {
        /// 64-bit Intel and AMD.
        Amd64 = "AMD64",
        /// 64-bit Arm.
        Arm64 = "ARM64",
    }
}

impl Workload {
    pub fn check(&self, findings: &mut Findings) {
        self.healthchecks.check(findings);
    }

    pub fn from_answer(answer: &mut Json) {
        for (theirs, ours) in GROUPS {
            convert(answer, theirs, ours, |groups| ids_in(&groups).into());
        }
    }

    /// Qovery spells an unset `gpu` as 0.
    pub fn as_asked(&mut self, asked: &Self) {
        self.gpu.take_if(|count| *count == 0 && asked.gpu.is_none());
    }

    pub fn to_request(body: &mut Json) {
        for (theirs, ours) in GROUPS {
            convert(body, ours, theirs, |ids| {
                references(&Vec::deserialize(ids).unwrap_or_default())
            });
        }
    }
}

/// What a container runs in place of its image's own command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Command {
    /// The program to run, if not the image's `ENTRYPOINT`.
    entrypoint: Option<String>,
    /// The program's arguments, in order, if not the image's `CMD`.
    #[serde(default)]
    arguments: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Server {
    /// The ports that it listens on.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["internalPort", "protocol"])]))]
    ports: Vec<Port>,
    #[serde(flatten)]
    pub workload: Workload,
    #[serde(flatten)]
    command: Command,
    #[serde(flatten)]
    scaling: Scaling,
    #[serde(flatten)]
    pub volumes: Volumes,
    #[serde(flatten)]
    pub domains: Domains,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerOutputs {
    /// The host name at which the environment's other services reach it.
    #[schemars(transform = Stable)]
    #[schemars(transform = AlwaysSet)]
    internal_host: Option<String>,
    /// Its host name on the internet. It has one only while it has a public port.
    external_host: Option<String>,
    #[serde(flatten)]
    owner: OwnerOutputs,
}

impl Server {
    pub fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        self.workload.check(findings);
        self.volumes.check(old.map(|old| &old.volumes), findings);
        self.scaling.check(findings);
        ports::check(&self.ports, findings);
    }

    pub fn diff(&self, asked_before: &Self, last_seen: &Self, differences: &mut Differences) {
        self.volumes.refuse_data_loss(&asked_before.volumes, &last_seen.volumes, differences);
    }

    pub fn from_answer(answer: &mut Json) {
        Workload::from_answer(answer);
        scaling::from_answer(answer);
    }

    pub fn as_asked(&mut self, asked: &Self) {
        self.workload.as_asked(&asked.workload);
        ports::as_asked(&mut self.ports, &asked.ports);
    }

    pub fn to_request(body: &mut Json, live: &Json) {
        Workload::to_request(body);
        scaling::to_request(body);
        ports::to_request(body, live);
    }

    pub fn intermediate_step(&self, live: &Self) -> Option<Self> {
        let scaling = self.scaling.intermediate_step(&live.scaling)?;
        Some(Self { scaling, ..live.clone() })
    }
}
