//! Cron and lifecycle jobs.

use serde_json::{Value as Json, json};

use super::Site;

fn nightly() -> Json {
    let command = json!({ "entrypoint": "report", "arguments": ["-v", "-v"] });
    json!({ "onStart": null, "cronjob": { "schedule": "0 2 * * *", "command": command } })
}

#[test]
fn an_empty_event_is_enabled_and_a_removed_one_is_not() {
    let site = Site::new();
    let mut job = site.create("Job", json!({}));
    assert!(job.live()["schedule"]["on_start"].is_object());
    job.assert_settled();
    assert_eq!(job.imported().inputs["schedule"]["onStart"], json!({}));

    job.edit(json!({ "schedule": { "onStart": null, "onDelete": {} } }));
    let live = &job.live()["schedule"];
    assert!(live["on_start"].is_null() && live["on_delete"].is_object());
    job.edit_in_console(json!({ "schedule": { "on_delete": {} } }));
    assert_eq!(job.drift(), ["schedule.onStart"]);
}

#[test]
fn a_cron_command_is_flattened_and_the_console_time_zone_survives() {
    let site = Site::new();
    let mut job = site.create("Job", json!({ "schedule": nightly() }));
    job.edit_in_console(
        json!({ "gpu": 1, "schedule": { "cronjob": { "timezone": "Asia/Tokyo" } } }),
    );
    job.assert_settled();
    job.edit(json!({ "schedule": { "cronjob": { "schedule": "0 3 * * *" } } }));
    let expected = json!({
        "scheduled_at": "0 3 * * *", "timezone": "Asia/Tokyo",
        "entrypoint": "report", "arguments": ["-v", "-v"],
    });
    assert_eq!((&job.live()["schedule"]["cronjob"], &job.live()["gpu"]), (&expected, &json!(1)));
}

#[test]
fn a_job_changes_its_kind_and_source_in_place() {
    let site = Site::new();
    let mut job = site.create("Job", json!({}));
    let git = json!({ "url": "https://bitbucket.org/example/tasks", "branch": "main" });
    let source =
        json!({ "image": null, "docker": { "gitRepository": git, "dockerfileRaw": "FROM x" } });
    assert_eq!(job.edit(json!({ "schedule": nightly(), "source": source })), ["PUT /job/ID"]);
    let live = job.live();
    assert_eq!(live["job_type"], "CRON");
    assert_eq!(live["source"]["docker"]["git_repository"]["provider"], "BITBUCKET");
    job.assert_settled();

    site.set_options(json!({ "refuseJobKindChange": true }));
    job.fails(json!({ "schedule": { "cronjob": null, "onStop": {} } }), &["saving the job", "400"]);
}

#[test]
fn a_job_needs_one_source_and_one_kind_of_schedule() {
    let site = Site::new();
    let job = site.declare("Job", json!({}));
    job.refuses(
        json!({ "source": null, "schedule": { "onStart": null } }),
        &["source.image", "`schedule`"],
    );
    let cronjob = &nightly()["cronjob"];
    job.refuses(
        json!({ "schedule": { "cronjob": cronjob, "lifecycleType": "GENERIC" } }),
        &["schedule.onStart", "schedule.lifecycleType"],
    );
    let hourly = json!({ "onStart": null, "cronjob": { "schedule": "@hourly", "command": {} } });
    job.refuses(json!({ "schedule": hourly }), &["five fields"]);
}
