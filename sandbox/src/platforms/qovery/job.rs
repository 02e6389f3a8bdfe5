//! Cron and lifecycle jobs.

use serde_json::{Value, json};

use super::form::{accept, choice, filled, flag, integer, object, port, text};
use super::git::{GitProvider, git_repository};
use super::registries;
use super::reply::{Result, require};
use super::service::{accept_service, check_dockerfile, command_fields, pod_fields, pod_limits};
use super::world::Draft;
use crate::platforms::json::Fields;

const EVENTS: [&str; 3] = ["on_start", "on_stop", "on_delete"];

pub fn job(draft: &Draft) -> Result<Value> {
    let schedule = schedule(draft.body)?;
    let (job_type, icon) =
        if schedule.has("cronjob") { ("CRON", "cron-job") } else { ("LIFECYCLE", "lifecycle-job") };
    let switched = !draft.is_new() && draft.old["job_type"] != job_type;
    require(
        !(switched && draft.world.options.refuse_job_kind_change),
        "A job's type cannot change",
    )?;
    let own = [
        integer("max_nb_restart", 0).or(0),
        integer("max_duration_seconds", 0).or(300),
        flag("auto_preview").or(false),
        port("port").or(Value::Null),
    ];
    let fields = accept_service(draft, icon, pod_fields(1).chain(own))?.with(pod_limits());
    Ok(fields.with(json!({"job_type": job_type, "schedule": schedule, "source": source(draft)?})))
}

fn schedule(body: &Value) -> Result<Value> {
    let cron = command_fields()
        .into_iter()
        .chain([filled("scheduled_at"), text("timezone").or("Etc/UTC")]);
    let others =
        [object("cronjob", cron), choice("lifecycle_type", "GENERIC TERRAFORM CLOUDFORMATION")];
    let form = EVENTS.map(|event| object(event, command_fields())).into_iter().chain(others);
    let schedule = accept(body, [object("schedule", form).required()])?.remove("schedule");
    let has_events = EVENTS.iter().any(|event| schedule.has(event));
    require(
        has_events != schedule.has("cronjob"),
        "schedule needs either cronjob or lifecycle events",
    )?;
    if has_events {
        return Ok(json!({"lifecycle_type": "GENERIC"}).with(schedule));
    }
    require(!schedule.has("lifecycle_type"), "A cron job has no lifecycle_type")?;
    let parts = schedule["cronjob"].text("scheduled_at").split_whitespace().count();
    require(parts == 5, "scheduled_at must be a cron expression of five fields")?;
    Ok(schedule)
}

fn source(draft: &Draft) -> Result<Value> {
    let source = &draft.body["source"];
    require(source.has("image") != source.has("docker"), "source needs either image or docker")?;
    if source.has("image") {
        let image = registries::image(draft, &source["image"])?;
        return Ok(json!({"image": image.with(source["image"].only("registry_id"))}));
    }
    let docker = accept(
        &source["docker"],
        ["dockerfile_path", "dockerfile_raw", "docker_target_build_stage"].map(text),
    )?;
    check_dockerfile(draft, &docker)?;
    let git = git_repository(draft, &source["docker"]["git_repository"], GitProvider::Stated)?;
    Ok(json!({"docker": docker.with(json!({"git_repository": git}))}))
}
