use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::attachments::{DeploymentRestriction, Restrictions};
use super::git::{self, GitRepository};
use super::kind::{OLD_LOOKUP_ARGUMENTS, ServiceKind};
use super::workload::{Command, Workload};
use crate::json::{remove, rename};
use crate::qovery::calendar::{is_cron, is_time_zone};
use crate::qovery::client::ObjectType;
use crate::qovery::variables::OwnerOutputs;
use crate::resource::Flag::*;
use crate::resource::{Description, Findings, choices, flags, rule};

const GIT: &str = "source.docker.git_repository";
/// Where Qovery keeps a cron job's command, and where the inputs do.
const CRON_COMMAND: [(&str, &str); 2] = [
    ("schedule.cronjob.entrypoint", "schedule.cronjob.command.entrypoint"),
    ("schedule.cronjob.arguments", "schedule.cronjob.command.arguments"),
];

/// A container that runs to its end: on a cron schedule, or when its environment is started,
/// stopped or deleted.
///
/// Changes are saved, not rolled out: list its `revision` in a `Deployment`'s `triggers`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    /// When it runs.
    schedule: JobSchedule,
    /// What it runs.
    source: Option<JobSource>,
    /// The seconds after which a run is stopped and has failed.
    #[schemars(extend("default" = 300))]
    max_duration_seconds: u32,
    /// How often a failed run is started again.
    #[schemars(extend("default" = 0))]
    max_nb_restart: u32,
    /// The port that the probes check. It is not exposed.
    #[schemars(range(min = 1, max = 65535))]
    port: Option<u32>,
    /// Whether preview environments get a copy of it. Unset keeps Qovery's setting.
    #[schemars(transform = ServerFilled)]
    auto_preview: Option<bool>,
    #[serde(flatten)]
    workload: Workload,
    #[serde(flatten)]
    restrictions: Restrictions,
}

/// When a job runs: either `cronjob`, or one or more events. `{}` is enough to enable an event.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct JobSchedule {
    /// Runs it at fixed times.
    #[schemars(transform = AlwaysManaged)]
    cronjob: Option<CronSchedule>,
    /// Runs it when the environment is deployed.
    #[schemars(transform = AlwaysManaged)]
    on_start: Option<Command>,
    /// Runs it when the environment is stopped.
    #[schemars(transform = AlwaysManaged)]
    on_stop: Option<Command>,
    /// Runs it when the environment is deleted.
    #[schemars(transform = AlwaysManaged)]
    on_delete: Option<Command>,
    /// What a job that runs on events is for.
    #[schemars(transform = ServerFilled)]
    lifecycle_type: Option<LifecycleType>,
}

/// The times at which a job runs.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct CronSchedule {
    /// Five cron fields: minute, hour, day of the month, month and day of the week.
    #[schemars(transform = flags([Wire("scheduled_at"), CheckedBy(has_five_fields)]))]
    schedule: String,
    /// The time zone of `schedule`, such as `Europe/Paris`. A new job has `Etc/UTC`.
    #[schemars(transform = ServerFilled)]
    timezone: Option<String>,
    /// What to run. `{}` runs the image's own command.
    command: Command,
}

choices! {
    /// What a job that runs on events is for.
    open enum LifecycleType {
        Generic = "GENERIC",
        Terraform = "TERRAFORM",
        CloudFormation = "CLOUDFORMATION",
    }
}

/// Where a job's image comes from. Set exactly one.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct JobSource {
    /// An image in a registry.
    #[schemars(transform = AlwaysManaged)]
    image: Option<JobImage>,
    /// An image that Qovery builds.
    #[schemars(transform = AlwaysManaged)]
    docker: Option<JobBuild>,
}

/// An image in a registry.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct JobImage {
    /// The ID of the `ContainerRegistry` that holds it.
    #[schemars(length(min = 1), transform = ReadFrom("registry.id"))]
    registry_id: String,
    /// Its name in the registry, without a tag.
    #[schemars(length(min = 1), transform = Wire("image_name"))]
    name: String,
    /// Its tag.
    #[schemars(length(min = 1))]
    tag: String,
}

/// An image that Qovery builds from a Git repository.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct JobBuild {
    /// Where the source is.
    git_repository: GitRepository,
    /// The Dockerfile's path, from the repository's `rootPath`, if not `Dockerfile`.
    #[schemars(transform = ResetsToVendorDefault)]
    dockerfile_path: Option<String>,
    /// The text of a Dockerfile, for a repository that has none.
    dockerfile_raw: Option<String>,
    /// The stage of the Dockerfile to build, if not the last.
    docker_target_build_stage: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobOutputs {
    /// Never set, because a job accepts no connections. pulumi-qovery had it.
    internal_host: Option<String>,
    /// Never set, because a job accepts no connections. pulumi-qovery had it.
    external_host: Option<String>,
    #[serde(flatten)]
    owner: OwnerOutputs,
}

impl CronSchedule {
    /// Values that Qovery has already accepted are not checked again.
    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        let schedule = Some(&self.schedule).filter(|it| old.is_none_or(|old| old.schedule != **it));
        if let Some(Err(reason)) = schedule.map(|it| is_cron(it)) {
            findings.fail("schedule.cronjob.schedule", reason);
        }
        let zone =
            self.timezone.as_ref().filter(|_| old.is_none_or(|it| it.timezone != self.timezone));
        if let Some(Err(reason)) = zone.map(|it| is_time_zone(it)) {
            findings.fail("schedule.cronjob.timezone", reason);
        }
    }
}

fn has_five_fields(schedule: &str) -> Result<(), String> {
    rule(schedule.split_whitespace().count() == 5, "must have five fields, as `30 2 * * 1` does")
}

impl ServiceKind for Job {
    const KIND: &'static ObjectType = &ObjectType::in_environment("job", &["job"]);
    const SCOPE: &'static str = "JOB";
    const DEFAULT_SETTINGS: &'static str = "defaultJobAdvancedSettings";
    const GIT_WITH_PROVIDER: Option<&'static str> = Some(GIT);

    type Outputs = JobOutputs;

    fn describe() -> Description {
        Description::new("qovery", "Job")
            .alias("qovery:index/job:Job")
            .lookup_ignores(OLD_LOOKUP_ARGUMENTS)
            .example(
                "environmentId: 7d3f6c1e-52b8-4a09-9c47-e1a2b3c4d5f6
source:
  image:
    registryId: 2b9e4a70-6c15-4d83-a2f1-0c9d8e7f6a5b
    name: example/reports
    tag: '2.4'
schedule:
  cronjob:
    schedule: 30 2 * * *
    command:
      arguments: [send, --daily]
healthchecks: {}",
            )
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        if let Some(cron) = &self.schedule.cronjob {
            cron.check(old.and_then(|old| old.schedule.cronjob.as_ref()), findings);
        }
        self.workload.check(findings);
        findings.exactly_one(&["source.image", "source.docker"]);
        if let Some(build) = self.source.as_ref().and_then(|source| source.docker.as_ref()) {
            build.git_repository.branch.check("source.docker.gitRepository", findings);
        }

        for event in ["onStart", "onStop", "onDelete", "lifecycleType"] {
            findings.at_most_one(&["schedule.cronjob", &format!("schedule.{event}")]);
        }
        if let JobSchedule {
            cronjob: None, on_start: None, on_stop: None, on_delete: None, ..
        } = self.schedule
        {
            findings.fail("schedule", "must have `cronjob`, `onStart`, `onStop` or `onDelete`");
        }
    }

    fn restrictions(&self) -> Option<&[DeploymentRestriction]> {
        Some(&self.restrictions.deployment_restrictions)
    }

    fn from_answer(answer: &mut Json) {
        Workload::from_answer(answer);
        for (theirs, ours) in CRON_COMMAND {
            rename(answer, theirs, ours);
        }
    }

    fn as_asked(&mut self, asked: &Self) {
        self.workload.as_asked(&asked.workload);
    }

    fn to_request(body: &mut Json, _live: &Json) {
        Workload::to_request(body);
        git::to_request(body, GIT);
        if let Some(build) = body.pointer_mut("/source/docker") {
            git::name_dockerfile(build);
        }
        for (theirs, ours) in CRON_COMMAND {
            rename(body, ours, theirs);
        }
        remove(body, &["job_type", "source.image.registry", "schedule.cronjob.command"]);
        if body["schedule"]["cronjob"].is_object() {
            // Qovery may still hold a `lifecycle_type` from when the job ran on events.
            remove(body, &["schedule.lifecycle_type"]);
        }
    }
}
