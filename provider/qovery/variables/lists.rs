//! The inputs that hold variables and secrets. An owner flattens in the groups that it has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::resource::Flag::*;
use crate::resource::{flags, is_handed_down};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Variables {
    /// Variables whose values can be read back.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["key"]), NotSent]))]
    environment_variables: Vec<Variable>,
    /// Variables whose values Qovery never shows again.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["key"]), NotSent]))]
    secrets: Vec<SecretVariable>,
    /// Further names for plain variables: its own, inherited or built-in ones.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["key"]), NotSent]))]
    environment_variable_aliases: Vec<VariableAlias>,
    /// Further names for secrets, such as the built-in password of a database.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["key"]), NotSent]))]
    secret_aliases: Vec<VariableAlias>,
    /// Files to mount, whose contents can be read back.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["key"]), NotSent]))]
    environment_variable_files: Vec<VariableFile>,
    /// Files to mount, whose contents Qovery never shows again.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["key"]), NotSent]))]
    secret_files: Vec<SecretFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Overrides {
    /// Other values for plain variables that are inherited from a wider scope.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["key"]), NotSent]))]
    environment_variable_overrides: Vec<Variable>,
    /// Other values for secrets that are inherited from a wider scope.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["key"]), NotSent]))]
    secret_overrides: Vec<SecretVariable>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExternalSecrets {
    /// Variables whose values the cluster fetches from a secret manager.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["key"]), NotSent]))]
    external_secrets: Vec<ExternalSecret>,
    /// Files to mount, whose contents the cluster fetches from a secret manager.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["key"]), NotSent]))]
    external_secret_files: Vec<ExternalSecretFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OwnerOutputs {
    /// The plain variables that Qovery defines, sorted by key. They change with neighbouring
    /// services, which is never a difference.
    #[schemars(transform = KeyedBy(&["key"]))]
    built_in_environment_variables: Vec<BuiltInVariable>,
    /// Changes whenever Pulumi writes this resource. List it in a `Deployment`'s `triggers` to
    /// roll such changes out.
    #[schemars(transform = Recorded)]
    revision: String,
}

/// What the items of every list have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Heading {
    /// The variable's ID.
    #[schemars(transform = Output)]
    id: Option<String>,
    /// The variable's name: letters, digits and `_`, with no digit first.
    #[schemars(length(min = 1))]
    key: String,
    /// What it is for.
    #[schemars(length(max = 255))]
    description: Option<String>,
}

/// A variable whose value can be read back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Variable {
    #[serde(flatten)]
    heading: Heading,
    /// The value. Qovery replaces `{{OTHER}}` with that variable's value when it deploys.
    #[schemars(transform = SecretOnImport)]
    value: String,
}

/// A variable whose value Qovery never shows again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct SecretVariable {
    #[serde(flatten)]
    heading: Heading,
    /// The value. It may be left out only for a secret that was imported.
    #[schemars(transform = flags([Secret, WriteOnly]))]
    value: Option<String>,
}

/// A further name for a variable or secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct VariableAlias {
    #[serde(flatten)]
    heading: Heading,
    /// The key of the variable that it stands for, which must not be an alias itself.
    #[schemars(length(min = 1), transform = ReadFrom("aliased_variable.key"))]
    value: String,
}

/// A mounted file whose contents can be read back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct VariableFile {
    #[serde(flatten)]
    variable: Variable,
    #[serde(flatten)]
    mount: Mount,
}

/// A mounted file whose contents Qovery never shows again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct SecretFile {
    #[serde(flatten)]
    secret: SecretVariable,
    #[serde(flatten)]
    mount: Mount,
}

/// A variable whose value is kept in a secret manager.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ExternalSecret {
    #[serde(flatten)]
    heading: Heading,
    /// The secret's name or ARN in the secret manager.
    #[schemars(length(min = 1), transform = Wire("value"))]
    reference: String,
    /// The ID of one of the cluster's `secretManagerAccesses`.
    #[schemars(length(min = 1))]
    secret_manager_access_id: String,
}

/// A mounted file whose contents are kept in a secret manager.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct ExternalSecretFile {
    #[serde(flatten)]
    secret: ExternalSecret,
    #[serde(flatten)]
    mount: Mount,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Mount {
    /// Where the file appears in the container. The variable holds this path.
    #[schemars(length(min = 1))]
    mount_path: String,
}

/// A variable that Qovery defines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct BuiltInVariable {
    /// The variable's ID.
    id: String,
    /// The variable's name.
    key: String,
    /// The value.
    #[schemars(transform = SecretWhen(is_handed_down))]
    value: String,
    /// What it is for.
    description: Option<String>,
}
