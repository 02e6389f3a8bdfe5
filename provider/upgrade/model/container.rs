//! The containers that a Plan runs on a node.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::NumberOrText;
use crate::resource::Flag::SecretOnImport;

/// A container of a Plan's Jobs.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanContainer {
    /// The image. Without a tag or digest, the Plan's version is its tag.
    #[schemars(length(min = 1))]
    pub image: String,
    /// What to run, in place of the image's entry point.
    command: Option<Vec<String>>,
    /// The arguments, in place of the image's.
    args: Option<Vec<String>>,
    /// Environment variables.
    pub envs: Option<Vec<PlanEnv>>,
    /// ConfigMaps and Secrets whose every key becomes an environment variable.
    env_from: Option<Vec<PlanEnvSource>>,
    /// Paths on the node to mount.
    pub volumes: Option<Vec<PlanVolume>>,
    /// Its privileges. Setting this takes away those that the upgrade container has otherwise.
    security_context: Option<PlanSecurityContext>,
}

/// An environment variable.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanEnv {
    /// Its name.
    pub name: String,
    /// Its value.
    #[schemars(transform = SecretOnImport)]
    pub value: Option<String>,
    /// Where to get its value instead.
    pub value_from: Option<PlanEnvValueSource>,
}

/// Where a variable's value comes from. Set one of these.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanEnvValueSource {
    /// A key of a ConfigMap.
    config_map_key_ref: Option<PlanKeyReference>,
    /// A key of a Secret.
    secret_key_ref: Option<PlanKeyReference>,
    /// A field of the pod.
    field_ref: Option<PlanFieldReference>,
    /// A request or limit of a container.
    resource_field_ref: Option<PlanResourceReference>,
    /// A key in a file of `KEY=value` lines.
    file_key_ref: Option<PlanFileKeyReference>,
}

/// One key of a ConfigMap or Secret in the Plan's namespace.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
struct PlanKeyReference {
    /// The object's name.
    name: Option<String>,
    /// The key.
    key: String,
    /// Whether the pod may start without it.
    optional: Option<bool>,
}

/// A field of the Job's pod.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PlanFieldReference {
    /// Its path, such as `spec.nodeName`.
    field_path: String,
    /// The API version that the path is written for, if not `v1`.
    api_version: Option<String>,
}

/// A request or limit of a container in the Job's pod.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PlanResourceReference {
    /// Which one, such as `limits.memory`.
    resource: String,
    /// The container, if not this one.
    container_name: Option<String>,
    /// The unit to give it in, such as `1Mi`.
    divisor: Option<NumberOrText>,
}

/// A key in a file on one of the pod's volumes.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PlanFileKeyReference {
    /// The volume's name.
    volume_name: String,
    /// The file's path within the volume.
    path: String,
    /// The key.
    key: String,
    /// Whether the pod may start without it.
    #[schemars(extend("default" = false))]
    optional: bool,
}

/// A ConfigMap or Secret that supplies environment variables.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PlanEnvSource {
    /// The ConfigMap.
    config_map_ref: Option<PlanObjectReference>,
    /// The Secret.
    secret_ref: Option<PlanObjectReference>,
    /// Text to put before each variable's name.
    prefix: Option<String>,
}

/// A ConfigMap or Secret in the Plan's namespace.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
struct PlanObjectReference {
    /// Its name.
    name: Option<String>,
    /// Whether the pod may start without it.
    optional: Option<bool>,
}

/// A path on the node, mounted in a container.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlanVolume {
    /// A name for the volume.
    pub name: String,
    /// The path on the node.
    source: String,
    /// The path in the container.
    pub destination: String,
}

/// What a container is allowed to do.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PlanSecurityContext {
    /// Whether it has the powers of root on the node.
    privileged: Option<bool>,
    /// Whether a process can gain privileges that its parent lacks.
    allow_privilege_escalation: Option<bool>,
    /// Linux capabilities to grant or take away.
    capabilities: Option<PlanCapabilities>,
    /// The ID of the user to run as.
    run_as_user: Option<i64>,
    /// The ID of the group to run as.
    run_as_group: Option<i64>,
    /// Whether it is refused a start as root.
    run_as_non_root: Option<bool>,
    /// Whether its own file system cannot be written.
    read_only_root_filesystem: Option<bool>,
    /// `Default`, or `Unmasked` to show all of `/proc`.
    proc_mount: Option<String>,
    /// Its AppArmor profile.
    app_armor_profile: Option<PlanSecurityProfile>,
    /// Its seccomp profile.
    seccomp_profile: Option<PlanSecurityProfile>,
    /// Its SELinux label.
    se_linux_options: Option<PlanSeLinuxOptions>,
    /// Settings for Windows nodes.
    windows_options: Option<PlanWindowsOptions>,
}

/// Departures from the runtime's default Linux capabilities.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
struct PlanCapabilities {
    /// Those to grant, such as `SYS_BOOT`.
    add: Option<Vec<String>>,
    /// Those to take away.
    drop: Option<Vec<String>>,
}

/// An AppArmor or seccomp profile.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PlanSecurityProfile {
    /// `RuntimeDefault`, `Localhost` or `Unconfined`.
    r#type: String,
    /// For `Localhost`: the profile on the node.
    localhost_profile: Option<String>,
}

/// The parts of an SELinux label.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
struct PlanSeLinuxOptions {
    /// The SELinux user.
    user: Option<String>,
    /// The SELinux role.
    role: Option<String>,
    /// The SELinux type.
    r#type: Option<String>,
    /// The SELinux level.
    level: Option<String>,
}

/// How a container runs on Windows.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PlanWindowsOptions {
    /// Whether it runs as a process of the node itself.
    host_process: Option<bool>,
    /// The user to run as.
    run_as_user_name: Option<String>,
    /// The name of the credential spec of a group managed service account.
    gmsa_credential_spec_name: Option<String>,
    /// That credential spec's content.
    gmsa_credential_spec: Option<String>,
}
