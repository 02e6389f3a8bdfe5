//! `waitFor`.

use serde_json::{Value as Json, json};

use super::cluster::*;

fn until(fields: Json) -> Json {
    json!({ "waitFor": { "fields": fields } })
}

#[test]
fn a_pattern_matches_the_whole_value_and_a_short_list_is_waited_out() {
    let cluster = Cluster::new();
    let fields = json!({ "data.count": "1|2", "metadata.finalizers[1]": ".*" });
    let mut manifest = config_map("anchored", json!({ "count": "10" }));
    manifest["metadata"]["finalizers"] = json!(["a.test/a"]);
    let inputs = cluster.inputs_with(manifest, until(fields));
    let mut resource = cluster.resource();
    let waiting = "data.count is \"10\", wanted `1|2`; metadata.finalizers[1] is not set";
    let patch =
        json!({ "data": { "count": "2" }, "metadata": { "finalizers": ["a.test/a", "a.test/b"] } });
    let satisfy = || cluster.edit("operator", &config_map_path("anchored"), patch);
    cluster.plugin.when_showing(waiting, || resource.up(&inputs), satisfy).unwrap();
}

#[test]
fn a_wait_with_its_own_timeout_may_outlast_the_operations() {
    let cluster = Cluster::new();
    let manifest = config_map("patient", json!({}));
    let mut resource = cluster.resource().created(cluster.inputs(&manifest));
    let wait_for = json!({ "fields": { "data.done": "yes" }, "timeout": "5m" });
    let inputs = cluster.inputs_with(&manifest, json!({ "waitFor": wait_for }));
    resource.timeout = 5.0;
    std::thread::scope(|scope| {
        let update = scope.spawn(|| resource.up(&inputs));
        cluster.plugin.wait_for_status("data.done is not set");
        std::thread::sleep(std::time::Duration::from_secs(5));
        cluster.edit("operator", &config_map_path("patient"), json!({ "data": { "done": "yes" } }));
        update.join().unwrap().unwrap();
    });
}

#[test]
fn a_stale_status_and_a_restart_of_the_api_server_are_both_outlasted() {
    let cluster = Cluster::new();
    let ready = until(json!({ "status.progress.ready": "2", "status.state.name": "idle" }));
    let inputs = |node_type| cluster.inputs_with(node_pool("stale", node_type, 2), ready.clone());
    let mut resource = cluster.resource().created(inputs("small"));

    cluster.sandbox.hold();
    std::thread::scope(|scope| {
        let update = scope.spawn(|| resource.up(&inputs("large")));
        let seen = cluster.plugin.statuses().len();
        let shows = |text: &str| {
            let is_shown = || cluster.plugin.statuses()[seen..].concat().contains(text);
            harness::eventually(text, || is_shown().then_some(()));
        };
        shows("the status predates the change");
        cluster.sandbox.advance(0.3);
        shows("\"reconciliation\"");
        cluster.sandbox.control("POST", "/platforms/kubernetes/restart", Json::Null);
        assert!(!update.is_finished());
        cluster.sandbox.resume();
        update.join().unwrap().unwrap();
    });
}

#[test]
fn a_stale_status_is_not_trusted_after_an_interrupted_update_either() {
    let cluster = Cluster::new();
    let ready = until(json!({ "status.progress.ready": "2", "status.state.name": "idle" }));
    let inputs = |node_type| cluster.inputs_with(node_pool("resumed", node_type, 2), ready.clone());
    let mut resource = cluster.resource().created(inputs("small"));

    cluster.sandbox.hold();
    let stale = "the status predates the change";
    cluster.plugin.cancelled_at(stale, || resource.up(&inputs("large")));
    resource.timeout = 2.0;
    resource.up(&inputs("large")).unwrap_err().mentions(&[stale]);
    cluster.sandbox.resume();
    resource.timeout = 0.0;
    resource.up(&inputs("large")).unwrap();
}

#[test]
fn an_observed_generation_that_lags_is_not_trusted() {
    let cluster = Cluster::new();
    let (settings, status) =
        (config_map("lagging", json!({})), deployment_path("lagging") + "/status");
    let mut web = deployment("lagging", "web");
    let mut resource = cluster.resource().created(cluster.inputs(joined(&[&web, &settings])));
    let report = |generation: u32| {
        let patch = json!({ "status": { "observedGeneration": generation, "replicas": 1 } });
        cluster.edit("controller", &status, patch);
    };
    report(1);

    web["spec"]["minReadySeconds"] = 5.into();
    let wait_for = json!({ "fields": { "status.replicas": "1" }, "target": "Deployment/lagging" });
    let inputs = cluster.inputs_with(joined(&[&web, &settings]), json!({ "waitFor": wait_for }));
    let stale = "the status predates the change";
    cluster.plugin.when_showing(stale, || resource.up(&inputs), || report(2)).unwrap();
}

#[test]
fn paths_give_the_text_that_kubectl_prints() {
    let cluster = Cluster::new();
    let mut web = deployment("printed", "web");
    web["metadata"]["labels"] = json!({ "example.com/tier": "front" });
    let ports = json!([{ "containerPort": 80, "name": "http" }, { "containerPort": 443 }]);
    web["spec"]["template"]["spec"]["containers"][0]["ports"] = ports;
    let mut resource = cluster.resource().created(cluster.inputs(&web));

    let paths = [
        r"{.metadata.labels.example\.com/tier}",
        "{.spec.selector}",
        "{.spec.strategy.type}/{.spec.replicas}",
        "{.spec.template.spec.containers[0].ports[*].containerPort}",
        "{.spec.template.spec.containers[-1].ports[1:]}",
        "{.spec.template.spec.containers[0]['name','image']}",
        "{.spec..ports[?(@.containerPort>100)].containerPort}",
        "{.spec..ports[?(@.name)].protocol}",
        r#"{range .spec..ports[*]}{.name}{"="}{.containerPort},{end}"#,
    ];
    let output = format!("--output=jsonpath={}", paths.join("|"));
    let printed = cluster.kubectl_with(&["get", &output], &web);
    assert_eq!(printed.split('|').count(), paths.len());
    let fields: Json = paths.into_iter().zip(printed.split('|').map(regex::escape)).collect();
    let wait_for = json!({ "waitFor": { "fields": fields, "timeout": "30s" } });
    resource.up(&cluster.inputs_with(&web, wait_for)).unwrap();
}
