//! An answer that is off the vendor's contract is an error: never gone, deleted or empty.

use harness::Stub;

use super::*;

#[test]
fn no_stray_answer_reads_as_gone_deleted_or_empty() {
    at_once(CLOUDS, |cloud| {
        let (sandbox, resource) = cloud.start();
        let route = match cloud.module {
            "azure" => "/subscriptions/00000000-0000-0000-0000-000000000000/no?api-version=1",
            "gke" => "/v1/projects/p/locations/us-west1/nothing",
            _ => "/api/v2/nothing",
        };
        let unknown_route = sandbox.vendor(cloud.module, "GET", route, Json::Null);
        assert_eq!(unknown_route.status, 404);
        let answers = [
            (404, unknown_route.body),
            (404, json!({ "message": "no Route matched" })),
            (200, json!({})),
            (200, json!([])),
            (200, json!({ "status": "ok" })),
            (200, Json::Null),
        ];
        at_once(answers, |(status, body)| {
            let case = format!("{}: {status} {body}", cloud.module);
            // Google leaves out an empty list.
            let is_a_page = cloud.module == "gke" && body == json!({});
            let stub = Stub::start(move |_, _, _| json!({ "status": status, "body": body }));
            let mut resource = resource.clone();
            resource.plugin = cloud.plugin_at(&sandbox, &stub.origin);
            assert!(resource.refresh().is_err(), "{case}");
            assert_eq!(resource.plugin.list(cloud.token, json!({})).is_ok(), is_a_page, "{case}");
            assert!(resource.destroy().is_err(), "{case}");
        });
    });
}

#[test]
fn a_deletion_that_is_accepted_and_ignored_fails() {
    at_once(CLOUDS, |cloud| {
        let (sandbox, mut resource) = cloud.start();
        let object =
            sandbox.requests().into_iter().rfind(|each| each.method == "GET").unwrap().answer;
        let stub = Stub::start(move |_, method, _| match method {
            "DELETE" => json!({ "status": 200, "body": { "done": true } }),
            _ => json!({ "status": 200, "body": object }),
        });
        resource.plugin = cloud.plugin_at(&sandbox, &stub.origin);
        resource.destroy().unwrap_err().mentions(&["the deletion was accepted, but it is still"]);
    });
}
