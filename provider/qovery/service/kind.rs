//! What sets one kind of service apart from the others.

use serde_json::Value as Json;

use super::attachments::{CustomDomain, DeploymentRestriction};
use super::storage::Volumes;
use crate::qovery::client::ObjectType;
use crate::resource::{Description, Differences, Findings, Model};

/// Implemented by the struct of a kind's own inputs, whose doc comment describes the resource.
///
/// Qovery's answers, its requests and our inputs each have a shape of their own. An answer goes
/// through `from_answer`, the inputs are read from it or laid over it, and `to_request` makes a
/// body of the result. Whatever none of these steps knows thus survives an update.
pub trait ServiceKind: Model + Clone {
    const KIND: &'static ObjectType;
    /// Qovery's name for it where variables are concerned.
    const SCOPE: &'static str;
    /// The call that gives the defaults of its advanced settings.
    const DEFAULT_SETTINGS: &'static str;
    /// Where a request may hold a Git repository that needs a `provider`.
    const GIT_WITH_PROVIDER: Option<&'static str> = None;

    type Outputs: Model;

    fn describe() -> Description;

    fn check(&self, old: Option<&Self>, findings: &mut Findings);

    fn check_name(_name: &str, _findings: &mut Findings) {}

    fn diff(&self, _asked_before: &Self, _last_seen: &Self, _differences: &mut Differences) {}

    /// `None` if this kind has none.
    fn domains(&self) -> Option<&[CustomDomain]> {
        None
    }

    /// `None` if this kind has none.
    fn restrictions(&self) -> Option<&[DeploymentRestriction]> {
        None
    }

    /// `None` if this kind has none.
    fn volumes(&self) -> Option<&Volumes> {
        None
    }

    /// Reshapes an answer where the flags `Wire` and `ReadFrom` cannot say where a field is.
    fn from_answer(answer: &mut Json);

    /// Amends what was read where Qovery does not hand back what it was given.
    fn as_asked(&mut self, _asked: &Self) {}

    /// `live` is what `from_answer` made of the object, or null for a new one.
    fn to_request(body: &mut Json, live: &Json);

    /// What must be saved first, if Qovery refuses to go from `live` to this in one step.
    fn intermediate_step(&self, _live: &Self) -> Option<Self> {
        None
    }

    /// Whether the request would differ from these earlier inputs in a value that no read shows.
    fn hides_a_change(&self, _earlier: &Self) -> bool {
        false
    }

    /// The parameters of the DELETE.
    fn delete_query(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }
}

/// The results that pulumi-qovery's functions also take as arguments. Each kind has some of them.
pub const OLD_LOOKUP_ARGUMENTS: &[&str] = &[
    "advancedSettingsJson",
    "annotationsGroupIds",
    "arguments",
    "autoDeploy",
    "autoPreview",
    "buildpackLanguage",
    "cpu",
    "customDomains",
    "deploymentRestrictions",
    "deploymentStageId",
    "dockerfilePath",
    "entrypoint",
    "environmentVariableAliases",
    "environmentVariableOverrides",
    "environmentVariables",
    "healthchecks",
    "iconUri",
    "labelsGroupIds",
    "maxDurationSeconds",
    "maxNbRestart",
    "maxRunningInstances",
    "memory",
    "minRunningInstances",
    "port",
    "ports",
    "secretAliases",
    "secretOverrides",
    "secrets",
    "source",
    "storages",
    "timeoutSec",
];
