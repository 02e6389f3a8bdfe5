//! The verdicts that take too long to reach against a real API server.

use serde_json::json;

use super::*;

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
        expected_hash: Some("h2".into()),
        nodes: vec![node],
        jobs: vec![],
        events: vec![],
    }
}

/// Shows `seen` every second to a judge that began with it. Gives the last verdict and its time.
async fn outcome(seen: &Snapshot) -> (String, u64) {
    let (mut judge, start) = (Judge::new(&seen.plan, true), Instant::now());
    loop {
        let verdict = match judge.verdict(seen) {
            Progress::Done(count) => format!("done with {count}"),
            Progress::Failed(error) => error.message().to_owned(),
            Progress::Waiting(said) if start.elapsed().as_secs() >= 900 => said,
            Progress::Waiting(_) => {
                tokio::time::sleep(Duration::from_secs(1)).await;
                continue;
            }
        };
        return (verdict, start.elapsed().as_secs());
    }
}

#[tokio::test(start_paused = true)]
async fn each_standstill_gets_its_own_verdict_in_its_own_time() {
    const SILENT: &str = "no system-upgrade-controller in the namespace upgrades has answered";
    fn on_a_channel(seen: &mut Snapshot) {
        seen.plan["spec"] = json!({ "channel": "https://example.com/stable" });
    }
    fn moved_to_a_channel(seen: &mut Snapshot, failed_at: &str) {
        on_a_channel(seen);
        seen.plan["status"]["conditions"][0] = json!({
            "type": "LatestResolved", "status": "True", "reason": "Version",
            "lastUpdateTime": "2026-01-02T00:00:00Z",
        });
        assert!(awaits_channel(&seen.plan));
        seen.events = vec![json!({
            "reason": "ResolveFailed", "message": "404", "involvedObject": { "uid": "1" },
            "lastTimestamp": failed_at,
        })];
    }
    type Edit = fn(&mut Snapshot);
    let cases: [(Edit, &str, u64); 11] = [
        (|_| (), "done with 1", 0),
        (|seen| seen.plan["status"] = Json::Null, SILENT, 61),
        (|seen| seen.plan["spec"]["version"] = "v3".into(), SILENT, 61),
        (|seen| seen.expected_hash = Some("after a new secret".into()), SILENT, 61),
        (|seen| seen.expected_hash = None, "done with 1", 10),
        (
            |seen| {
                seen.plan["status"]["conditions"][0] =
                    json!({ "type": "Validated", "status": "False", "message": "no secret" });
            },
            "the controller refuses the Plan: no secret",
            11,
        ),
        (
            |seen| {
                on_a_channel(seen);
                seen.expected_hash = Some("after a new account".into());
            },
            "the controller has yet to poll the channel",
            900,
        ),
        (
            |seen| {
                on_a_channel(seen);
                seen.plan["status"] = json!({ "conditions": [] });
                let about = json!({ "uid": "1" });
                seen.events = vec![
                    json!({ "reason": "ResolveFailed", "message": "404", "involvedObject": about }),
                ];
            },
            "the controller cannot resolve the channel: 404",
            61,
        ),
        (
            |seen| moved_to_a_channel(seen, "2026-01-03T00:00:00Z"),
            "the controller cannot resolve the channel: 404",
            61,
        ),
        (
            |seen| moved_to_a_channel(seen, "2026-01-01T00:00:00Z"),
            "the controller has yet to poll the channel",
            900,
        ),
        (
            |seen| {
                seen.plan["spec"]["concurrency"] = 0.into();
                seen.nodes.push(json!({ "metadata": { "name": "b" } }));
            },
            "stopped at 1/2 nodes: without `spec.concurrency` no node is picked",
            0,
        ),
    ];
    for (edit, verdict, seconds) in cases {
        let mut seen = finished();
        edit(&mut seen);
        assert_eq!(outcome(&seen).await, (verdict.to_owned(), seconds));
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_does_not_count_as_the_controllers_silence() {
    let mut seen = finished();
    seen.plan["status"] = Json::Null;
    let mut judge = Judge::new(&seen.plan, true);
    tokio::time::sleep(SILENCE * 2).await;
    assert!(matches!(judge.verdict(&seen), Progress::Waiting(_)));
}
