//! A write is done when a read shows it, and an object is gone when the API server says so.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use harness::Step;
use serde_json::{Value as Json, json};

use super::cluster::*;
use super::middleman::{Forward, Gateway, Reply, Request, Webhook};

/// Three ways to answer a write with 200 and apply nothing.
const SWALLOWERS: [fn(Request, Forward) -> Reply; 3] = [
    |request, forward| {
        let target = request.target.split('?').next().unwrap().to_owned();
        forward(Request { method: "GET".into(), target, body: Vec::new(), ..request })
    },
    |request, forward| {
        forward(Request { target: request.target.clone() + "&dryRun=All", ..request })
    },
    |request, _| Reply::Text(200, String::from_utf8(request.body).unwrap()),
];

#[test]
fn an_apply_that_applied_nothing_fails_and_the_next_up_writes_again() {
    let mut cluster = Cluster::new();
    let gateway = Gateway::before(&mut cluster);
    let inputs = |data: &Json| cluster.inputs(config_map("swallowed", data.clone()));
    let first = json!({ "a": "1", "b": "2" });
    let mut resource = cluster.resource().created(inputs(&first));

    let (changed, trimmed) = (json!({ "a": "9", "b": "2" }), json!({ "a": "1" }));
    for (swallow, wanted) in SWALLOWERS.into_iter().flat_map(|it| [(it, &changed), (it, &trimmed)])
    {
        gateway.follow(move |request, forward| match request.method.as_str() {
            "PATCH" => swallow(request, forward),
            _ => forward(request),
        });
        resource.up(&inputs(wanted)).unwrap_err().mentions(&["manifest"]);
        gateway.behave();
        resource.up(&inputs(wanted)).unwrap();
        assert_eq!(cluster.get(&config_map_path("swallowed"))["data"], *wanted);
        resource.up(&inputs(&first)).unwrap();
    }
}

#[test]
fn what_a_webhook_rewrites_is_no_mismatch() {
    let cluster = Cluster::new();
    for (name, operations) in [("always", "CREATE UPDATE"), ("at-creation", "CREATE")] {
        let _webhook = Webhook::start(&cluster, name, move |request| {
            let pinned = json!([{ "op": "add", "path": "/data/image", "value": "mirror/web" }]);
            let patch = if operations.contains(request["operation"].as_str().unwrap()) {
                pinned
            } else {
                json!([])
            };
            json!({ "allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch.to_string()) })
        });
        let inputs = |image: &str| {
            let mut manifest = config_map(name, json!({ "image": image }));
            manifest["metadata"]["labels"] = json!({ "webhook": name });
            cluster.inputs(manifest)
        };
        let mut resource = cluster.resource().created(inputs("web:1"));
        assert_eq!(cluster.get(&config_map_path(name))["data"]["image"], "mirror/web");
        cluster.plugin.configure(&json!({}));
        assert_eq!(resource.up(&inputs("web:2")).unwrap(), Step::Update);
        resource.assert_settled(&inputs("web:2"));
    }
}

#[test]
fn an_answer_that_kubernetes_would_not_give_never_means_gone() {
    let mut cluster = Cluster::new();
    let gateway = Gateway::before(&mut cluster);
    let resource = cluster.resource().created(cluster.inputs(deployment("present", "web")));
    let no_route = json!({ "kind": "Status", "reason": "NotFound", "details": {} }).to_string();
    let answers = [
        (404, "<h1>Not Found</h1>"),
        (404, "404 page not found\n"),
        (404, r#"{"message":"no Route matched"}"#),
        (404, no_route.as_str()),
        (200, "{}"),
    ];
    for ((status, text), place) in
        answers.iter().flat_map(|it| ["/apis/apps/v1/", "/apis/apps"].map(|at| (it, at)))
    {
        let (status, text) = (*status, text.to_string());
        gateway.follow(move |request, forward| match request.target.starts_with(place) {
            true => Reply::Text(status, text.clone()),
            false => forward(request),
        });
        cluster.plugin.configure(&json!({}));
        resource.clone().refresh().unwrap_err().mentions(&["any proxy on the way"]);
        resource.clone().destroy().unwrap_err();
    }

    gateway.follow(|request, forward| match request.method.as_str() {
        "DELETE" => Reply::Text(200, json!({ "kind": "Status", "status": "Success" }).to_string()),
        _ => forward(request),
    });
    resource.clone().destroy().unwrap_err().mentions(&["is still there"]);
    assert!(cluster.has(&deployment_path("present")));
}

#[test]
fn an_object_whose_definition_was_deleted_is_gone() {
    let cluster = Cluster::new();
    cluster.kubectl_with(&["create"], definition("withdrawn.test", "v1"));
    let widget = cluster.inputs(object("withdrawn.test/v1", "Widget", "a", json!({})));
    let mut resource = cluster.resource().created(widget);
    cluster.kubectl_with(&["delete"], definition("withdrawn.test", "v1"));
    assert_eq!(resource.clone().refresh().unwrap(), None, "in a run that knows the kind");
    resource.destroy().unwrap();
}

#[test]
fn an_endless_answer_is_an_error_and_the_plugin_lives_on() {
    let mut cluster = Cluster::new();
    let gateway = Gateway::before(&mut cluster);
    let mut resource = cluster.resource().created(cluster.inputs(config_map("flooded", json!({}))));
    gateway.follow(|_, _| Reply::Endless);
    resource.refresh().unwrap_err().mentions(&["limit of 64 MiB"]);
    gateway.behave();
    assert!(resource.refresh().unwrap().is_some());
}

#[test]
fn a_refresh_that_finds_wait_for_unmet_makes_the_next_up_wait_and_not_write() {
    let cluster = Cluster::new();
    let (manifest, path) = (config_map("relapsed", json!({})), config_map_path("relapsed"));
    let report =
        |state: &str| cluster.edit("operator", &path, json!({ "data": { "state": state } }));
    let inputs =
        cluster.inputs_with(&manifest, json!({ "waitFor": { "fields": { "data.state": "up" } } }));
    let mut unwatched = cluster.resource().created(cluster.inputs(&manifest));
    report("up");
    let mut resource = unwatched.clone().created(inputs.clone());

    report("down");
    unwatched.assert_settled(&cluster.inputs(&manifest));
    resource.refresh().unwrap();
    let mark = cluster.sandbox.mark();
    let step = cluster.plugin.when_showing(
        "data.state is \"down\"",
        || resource.up(&inputs),
        || report("up"),
    );
    assert_eq!(step.unwrap(), Step::Update);
    assert_eq!(cluster.sandbox.writes_since(mark), [""; 0]);
    resource.assert_settled(&inputs);
}

#[test]
fn with_wait_an_object_that_a_finalizer_holds_is_not_gone() {
    let cluster = Cluster::new();
    let held = json!({ "metadata": { "finalizers": ["example.test/hold"] } });
    let manifest = object("v1", "ConfigMap", "lingering", held);
    let mut resource =
        cluster.resource().created(cluster.inputs_with(manifest, json!({ "wait": true })));
    cluster.remove(&config_map_path("lingering"));
    assert!(resource.refresh().unwrap().is_some());
    cluster.edit(
        "operator",
        &config_map_path("lingering"),
        json!({ "metadata": { "finalizers": null } }),
    );
    assert_eq!(resource.refresh().unwrap(), None);
}

#[test]
fn two_failed_updates_of_a_large_manifest_are_not_forgotten() {
    let cluster = Cluster::new();
    let inputs = |fill: &str, key: &str| {
        let large = (0..5)
            .map(|at| config_map(&format!("huge-{at}"), json!({ "a": fill.repeat(900_000) })));
        let documents = large.chain([config_map("huge-last", json!({ key: "" }))]);
        cluster.inputs(documents.map(|each| each.to_string()).collect::<String>())
    };
    let mut resource = cluster.resource().created(inputs("a", "good"));
    for fill in ["b", "c"] {
        resource.up(&inputs(fill, "no key")).unwrap_err().mentions(&["huge-last"]);
    }
    cluster.plugin.configure(&json!({}));
    resource.refresh().unwrap();
    assert!(resource.saved().init_errors.concat().contains("huge-last"));
    resource.up(&inputs("c", "no key")).unwrap_err().mentions(&["huge-last"]);
    resource.destroy().unwrap();
    assert!(!cluster.has(&config_map_path("huge-0")));
}
