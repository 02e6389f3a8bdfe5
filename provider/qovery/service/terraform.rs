use std::collections::{BTreeMap, HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::git::{self, GitRepository};
use super::kind::ServiceKind;
use crate::json::{items_mut, put, remove, rename};
use crate::qovery::client::ObjectType;
use crate::resource::Flag::*;
use crate::resource::{Description, Differences, Findings, choices, flags};

const GIT: &str = "terraform_files_source.git_repository";
const VARIABLES: &str = "terraform_variables_source.tf_vars";
/// Stands in for a secret value, in answers and in requests.
const UNCHANGED: &str = "SECRET_VALUE_UNCHANGED";

/// A Terraform or OpenTofu configuration that Qovery applies when it deploys the environment.
///
/// Deleting it destroys what the configuration made, unless `skipDestroy` is set.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TerraformService {
    /// Where the configuration is.
    #[schemars(transform = Wire(GIT))]
    git_repository: GitRepository,
    /// The program that applies it.
    engine: TerraformEngine,
    /// The version of that program.
    #[schemars(transform = Wire("provider_version"))]
    engine_version: TerraformEngineVersion,
    /// Where its state is kept.
    backend: TerraformBackend,
    /// Files of variables, in order. Each path starts with the repository's `rootPath`.
    #[serde(default)]
    #[schemars(transform = Wire("terraform_variables_source.tf_var_file_paths"))]
    tfvars_files: Vec<String>,
    /// The configuration's input variables.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["key"]), Wire(VARIABLES)]))]
    variables: Vec<TerraformVariable>,
    /// Whether a new commit is acted on by itself.
    #[schemars(transform = Wire("auto_deploy_config.auto_deploy"))]
    auto_deploy: bool,
    /// What is done about such a commit.
    #[schemars(extend("default" = "DEFAULT"))]
    #[schemars(transform = Wire("auto_deploy_config.terraform_action"))]
    terraform_action: TerraformAction,
    /// The size of the job that runs it. `{}` gives the defaults.
    job_resources: TerraformJobResources,
    /// The seconds that a run may take.
    #[schemars(extend("default" = 1800), transform = Wire("timeout_sec"))]
    timeout_seconds: u32,
    /// Whether it runs with the cluster's cloud credentials.
    #[schemars(extend("default" = false))]
    use_cluster_credentials: bool,
    /// Further arguments for each command, such as `{apply: [-parallelism=4]}`.
    #[serde(default)]
    action_extra_arguments: BTreeMap<String, Vec<String>>,
    /// The ID of the blueprint that it was made from.
    blueprint_id: Option<String>,
    /// Deleting the service leaves what the configuration made. It counts once `pulumi up` has
    /// saved it.
    #[schemars(transform = Local)]
    skip_destroy: Option<bool>,
    /// Allows an edit that replaces the service. Without it such an edit fails in preview.
    #[schemars(transform = flags([Local, AllowsReplacement]))]
    force_destroy: Option<bool>,
}

choices! {
    /// The program that applies a configuration.
    open enum TerraformEngine {
        Terraform = "TERRAFORM",
        OpenTofu = "OPEN_TOFU",
    }
}

choices! {
    /// What Qovery does about a new commit of a configuration.
    open enum TerraformAction {
        /// Plans and applies.
        Default = "DEFAULT",
        /// Only plans.
        Plan = "PLAN",
        /// Runs nothing.
        Noop = "NOOP",
    }
}

/// The version of Terraform or OpenTofu.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TerraformEngineVersion {
    /// A version, such as `1.9.8`.
    #[schemars(length(min = 1))]
    explicit_version: String,
    /// Whether the version in the configuration's `terraform` block goes first.
    #[schemars(extend("default" = false))]
    read_from_terraform_block: bool,
}

/// Where a configuration's state is kept. Set exactly one.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TerraformBackend {
    /// `{}` keeps it in the cluster.
    #[schemars(transform = AlwaysManaged)]
    kubernetes: Option<TerraformBackendChoice>,
    /// `{}` keeps it where the configuration's own `backend` block says.
    #[schemars(transform = AlwaysManaged)]
    user_provided: Option<TerraformBackendChoice>,
    /// Keeps it in a backend that Qovery sets up for a blueprint.
    #[schemars(transform = AlwaysManaged)]
    blueprint: Option<TerraformBlueprintBackend>,
}

/// Chooses a backend that has no settings.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct TerraformBackendChoice {}

/// The backend of a blueprint.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct TerraformBlueprintBackend {
    /// Terraform's name for it, such as `s3`.
    #[schemars(length(min = 1))]
    r#type: String,
    /// Its settings, without credentials.
    #[serde(default)]
    config: BTreeMap<String, String>,
}

/// An input variable of a configuration.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TerraformVariable {
    /// Its name.
    #[schemars(length(min = 1))]
    key: String,
    /// Its value. It may be left out only for a secret that was imported.
    #[schemars(transform = Secret)]
    value: Option<String>,
    /// Whether Qovery never shows the value again.
    #[schemars(extend("default" = false), transform = Wire("secret"))]
    is_secret: bool,
}

/// The size of the job that runs a configuration.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TerraformJobResources {
    /// The CPU, in millicores.
    #[schemars(range(min = 10), extend("default" = 1000))]
    cpu_milli: u32,
    /// The memory, in MiB.
    #[schemars(range(min = 1), extend("default" = 1024))]
    ram_mib: u32,
    /// The number of GPUs.
    #[schemars(extend("default" = 0))]
    gpu: u32,
    /// The disk, in GiB. It can only grow.
    #[schemars(range(min = 1), extend("default" = 20))]
    storage_gib: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TerraformOutputs {
    /// When it was made.
    #[schemars(transform = Stable)]
    created_at: String,
    /// When it was last changed.
    updated_at: Option<String>,
    /// Changes whenever Pulumi writes this service. List it in a `Deployment`'s `triggers` to
    /// apply such changes.
    #[schemars(transform = Recorded)]
    revision: String,
}

impl TerraformBackend {
    fn place(&self) -> (bool, bool, Option<&str>) {
        let blueprint = self.blueprint.as_ref().map(|blueprint| blueprint.r#type.as_str());
        (self.kubernetes.is_some(), self.user_provided.is_some(), blueprint)
    }
}

impl TerraformService {
    fn secrets(&self) -> HashMap<&str, &str> {
        let secrets = self.variables.iter().filter(|variable| variable.is_secret);
        secrets.filter_map(|it| Some((it.key.as_str(), it.value.as_deref()?))).collect()
    }
}

impl ServiceKind for TerraformService {
    const KIND: &'static ObjectType =
        &ObjectType::in_environment("Terraform service", &["terraform"]);
    const SCOPE: &'static str = "TERRAFORM";
    const DEFAULT_SETTINGS: &'static str = "defaultTerraformAdvancedSettings";

    type Outputs = TerraformOutputs;

    fn describe() -> Description {
        Description::new("qovery", "TerraformService").example(
            "environmentId: 7d3f6c1e-52b8-4a09-9c47-e1a2b3c4d5f6
gitRepository:
  url: https://github.com/example/buckets.git
  branch: main
engine: OPEN_TOFU
engineVersion:
  explicitVersion: 1.9.0
backend:
  kubernetes: {}
autoDeploy: false
jobResources: {}
variables:
  - key: region
    value: eu-west-3",
        )
    }

    fn check_name(name: &str, findings: &mut Findings) {
        if !name.chars().any(|each| each.is_ascii_alphabetic()) {
            findings.fail("name", "must hold a letter from A to Z");
        }
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        findings.exactly_one(&["backend.kubernetes", "backend.userProvided", "backend.blueprint"]);

        if old.is_some_and(|old| old.backend.place() != self.backend.place()) {
            let reason = "moves to another place. Move the state there yourself, or the next \
                          deployment forgets what the configuration has made";
            findings.warn("backend", reason);
        }

        let root = &self.git_repository.root_path;
        let files = self.tfvars_files.iter().enumerate();
        let files = files.map(|(at, file)| (format!("tfvarsFiles[{at}]"), file));
        for (input, path) in files.chain([("gitRepository.rootPath".to_owned(), root)]) {
            if path.contains("..") || path.contains('~') {
                findings.fail(&input, "must not hold `..` or `~`");
            } else if !path.starts_with(root.as_str()) {
                let reason = "must start with the repository's `rootPath`";
                findings.fail(&input, reason).given(&["gitRepository.rootPath"]);
            }
        }

        // An import has no value for a secret, nor for a variable that is empty.
        let old = old.into_iter().flat_map(|old| &old.variables);
        let unvalued = old.filter(|it| it.is_secret || it.value.is_none());
        let unvalued: HashSet<_> = unvalued.map(|it| (&it.key, it.is_secret)).collect();
        for (at, it) in self.variables.iter().enumerate() {
            if it.value.is_none() && !unvalued.contains(&(&it.key, it.is_secret)) {
                findings.fail(&format!("variables[{at}].value"), "is required");
            }
        }
    }

    fn diff(&self, asked_before: &Self, last_seen: &Self, differences: &mut Differences) {
        let may_skip = self.skip_destroy == Some(true) || differences.is_unknown("skipDestroy");
        if may_skip && asked_before.skip_destroy != Some(true) {
            differences.refuse_replacement(
                "`skipDestroy` is not saved yet, so this replacement would destroy what the \
                 configuration made. Run `pulumi up` with only that change first.",
            );
        }
        let size = last_seen.job_resources.storage_gib;
        if self.job_resources.storage_gib < size && !differences.replaces() {
            let reason = format!("cannot shrink. Set it to {size} or more.");
            differences.refuse("jobResources.storageGib", reason);
        }
    }

    fn from_answer(answer: &mut Json) {
        rename(answer, "terraform_files_source.git.git_repository", GIT);
        // Services from before `auto_deploy_config` have only the flag.
        rename(answer, "auto_deploy", "auto_deploy_config.auto_deploy");
        remove(answer, &["terraform_files_source.git"]);
    }

    /// A secret value is never returned, so it is taken to be as asked.
    fn as_asked(&mut self, asked: &Self) {
        let secrets = asked.secrets();
        for variable in self.variables.iter_mut().filter(|variable| variable.is_secret) {
            variable.value = secrets.get(variable.key.as_str()).map(|value| (*value).to_owned());
        }
    }

    fn hides_a_change(&self, earlier: &Self) -> bool {
        let before = earlier.secrets();
        self.secrets().iter().any(|(key, value)| before.get(key) != Some(value))
    }

    fn to_request(body: &mut Json, _live: &Json) {
        git::to_request(body, GIT);
        if body["description"].is_null() {
            put(body, "description", "".into());
        }
        for variable in items_mut(body, VARIABLES) {
            if variable["value"].is_null() {
                let value = if variable["secret"] == true { UNCHANGED } else { "" };
                put(variable, "value", value.into());
            }
        }
    }

    fn delete_query(&self) -> &'static [(&'static str, &'static str)] {
        match self.skip_destroy {
            Some(true) => &[("force_terraform_action", "SKIP_DESTROY")],
            _ => &[],
        }
    }
}
