//! The verdicts that take too long to reach against a real API server.

use serde_json::json;

use super::*;
use crate::upgrade::digest::Expected;

/// A one-node rollout of `v2` that is over.
fn finished() -> Snapshot {
    let plan = json!({
        "metadata": { "name": "os", "namespace": "upgrades", "uid": "1" },
        "spec": { "version": "v2", "concurrency": 1 },
        "status": { "latestVersion": "v2", "latestHash": "h2", "conditions": [
            { "type": "Complete", "status": "True" },
        ]},
    });
    let node =
        json!({ "metadata": { "name": "a", "labels": { "plan.upgrade.cattle.io/os": "h2" } } });
    Snapshot {
        plan,
        expected: Expected::Hash("h2".into()),
        nodes: vec![node],
        ..Snapshot::default()
    }
}

fn add_node(seen: &mut Snapshot) {
    let labels = json!({ "kubernetes.io/hostname": "b" });
    seen.nodes.push(json!({ "metadata": { "name": "b", "labels": labels } }));
}

fn add_job(seen: &mut Snapshot, status: Json) {
    add_node(seen);
    seen.plan["status"]["applying"] = json!(["b"]);
    let labels = json!({
        "upgrade.cattle.io/plan": "os", "upgrade.cattle.io/node": "b", "plan.upgrade.cattle.io/os": "h2",
    });
    let metadata = json!({ "name": "job", "namespace": "upgrades", "uid": "2", "labels": labels });
    seen.jobs.push(json!({ "metadata": metadata, "status": status }));
}

fn add_pod(seen: &mut Snapshot, failed: u32, mut status: Json) {
    add_job(seen, json!({ "active": 1, "failed": failed }));
    status["phase"] = "Pending".into();
    seen.pods
        .push(json!({ "metadata": { "ownerReferences": [{ "uid": "2" }] }, "status": status }));
}

fn unschedulable() -> Json {
    json!({ "conditions": [
        { "type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "taint" },
    ]})
}

fn warn(seen: &mut Snapshot, reason: &str, day: u32) {
    seen.plan["metadata"]["managedFields"] = json!([{ "time": "2026-01-02T00:00:00Z" }]);
    seen.events.push(json!({
        "type": "Warning", "reason": reason, "message": "why", "involvedObject": { "uid": "1" },
        "lastTimestamp": format!("2026-01-0{day}T00:00:00Z"),
    }));
}

fn refuse(seen: &mut Snapshot) {
    seen.plan["status"]["conditions"][0] =
        json!({ "type": "Validated", "status": "False", "reason": "Error", "message": "why" });
}

fn move_to_a_channel(seen: &mut Snapshot, failed_on_day: u32) {
    seen.plan["spec"] = json!({ "channel": "https://example.com/stable" });
    seen.plan["status"]["conditions"][0] =
        json!({ "type": "LatestResolved", "status": "True", "reason": "Version" });
    warn(seen, "ResolveFailed", failed_on_day);
}

const AN_HOUR: u64 = 3600;

/// Shows `seen` every second to a judge that began with it. Gives the last verdict and its time.
async fn outcome(seen: &Snapshot) -> (String, u64) {
    let (mut judge, start) = (Judge::new(&seen.plan, true), Instant::now());
    loop {
        let verdict = match judge.verdict(seen) {
            Progress::Done(()) => "done".to_owned(),
            Progress::Failed(error) => error.message().to_owned(),
            Progress::Waiting(said) if start.elapsed().as_secs() >= AN_HOUR => said,
            Progress::Waiting(_) => {
                tokio::time::sleep(Duration::from_secs(1)).await;
                continue;
            }
        };
        return (verdict, start.elapsed().as_secs());
    }
}

type Case = (fn(&mut Snapshot), &'static str, u64);

async fn assert_outcomes(cases: &[Case]) {
    for (edit, verdict, seconds) in cases {
        let mut seen = finished();
        edit(&mut seen);
        let (said, after) = outcome(&seen).await;
        assert!(said.contains(verdict) && after == *seconds, "{verdict}: {said} after {after} s");
    }
}

#[tokio::test(start_paused = true)]
async fn a_status_that_is_not_this_specs_gets_its_verdict_in_its_own_time() {
    const SILENT: &str = "no system-upgrade-controller in the namespace upgrades has answered";
    assert_outcomes(&[
        (|_| (), "done", 0),
        (|seen| seen.plan["status"] = Json::Null, SILENT, 61),
        (|seen| seen.plan["spec"]["version"] = "v3".into(), SILENT, 61),
        (|seen| seen.expected = Expected::Hash("after a new secret".into()), SILENT, 61),
        (|seen| seen.expected = Expected::Unknown, "done", 10),
        (|seen| seen.expected = Expected::MissingSecret("key".into()), "key does not exist", 11),
        (
            |seen| {
                seen.expected = Expected::Unknown;
                warn(seen, "ValidateFailed", 3);
            },
            "refuses the Plan (ValidateFailed: why)",
            11,
        ),
        (refuse, "refuses the Plan (Error: why)", 11),
        (|seen| move_to_a_channel(seen, 3), "cannot resolve the channel (ResolveFailed: why)", 61),
        (|seen| move_to_a_channel(seen, 1), "has yet to poll the channel", 1201),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_rollout_that_stands_still_fails_within_minutes() {
    assert_outcomes(&[
        (add_node, "stopped at 1/2 nodes: the controller starts no Job, so", 151),
        (
            |seen| {
                add_node(seen);
                warn(seen, "ValidationFailed", 3);
            },
            "starts no Job (ValidationFailed: why)",
            61,
        ),
        (
            |seen| {
                add_node(seen);
                seen.plan["spec"]["window"] = json!({ "startTime": "1", "endTime": "2" });
            },
            "a window without days never opens",
            0,
        ),
        (|seen| add_job(seen, json!({})), "the Job for b gets no pod", 151),
        (|seen| add_pod(seen, 0, unschedulable()), "cannot start (Unschedulable: taint)", 301),
        (
            |seen| {
                let waiting = json!({ "reason": "ImagePullBackOff", "message": "no tag" });
                add_pod(
                    seen,
                    0,
                    json!({ "containerStatuses": [{ "state": { "waiting": waiting } }] }),
                );
            },
            "cannot start (ImagePullBackOff: no tag)",
            301,
        ),
        (
            |seen| {
                seen.plan["spec"]["postCompleteDelay"] = "1m0.5s".into();
                add_job(seen, json!({ "conditions": [{ "type": "Complete", "status": "True" }] }));
            },
            "does not record that b is done",
            211,
        ),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_job_at_work_is_given_all_the_time_there_is() {
    assert_outcomes(&[
        (|seen| add_job(seen, json!({ "active": 1 })), "1/2 nodes, upgrading b", AN_HOUR),
        (|seen| add_job(seen, json!({ "failed": 3 })), "upgrading b (3 failed attempts)", AN_HOUR),
        (|seen| add_pod(seen, 1, unschedulable()), "(1 failed attempt; Unschedulable", AN_HOUR),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn an_outage_does_not_count_as_the_controllers_silence() {
    let mut seen = finished();
    seen.plan["status"] = Json::Null;
    let mut judge = Judge::new(&seen.plan, true);
    judge.verdict(&seen);
    tokio::time::sleep(SILENCE * 2).await;
    assert!(matches!(judge.verdict(&seen), Progress::Waiting(said) if said.contains("yet to see")));
}

#[tokio::test(start_paused = true)]
async fn a_refusal_that_the_same_run_mends_does_not_fail_the_wait() {
    let mut judge = Judge::new(&json!({}), true);
    let mut seen = finished();
    refuse(&mut seen);

    seen.expected = Expected::MissingSecret("key".into());
    assert!(matches!(judge.verdict(&seen), Progress::Waiting(said) if said.contains("Secret key")));

    // The Secret is there now, and the controller has yet to see it.
    tokio::time::sleep(SETTLING / 2).await;
    seen.expected = finished().expected;
    assert!(matches!(judge.verdict(&seen), Progress::Waiting(said) if said.contains("refuses")));

    assert!(matches!(judge.verdict(&finished()), Progress::Done(())));
}
