//! An answer that is off the vendor's contract is an error: never gone, deleted or empty.

use harness::Stub;

use super::*;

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
