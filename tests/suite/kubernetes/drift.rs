//! Changes made behind Pulumi's back.

use harness::Step;
use harness::values::{merged, unprotected};
use serde_json::{Value as Json, json};

use super::cluster::*;

impl Cluster {
    fn containers(&self, deployment: &str) -> Json {
        self.get(&deployment_path(deployment))["spec"]["template"]["spec"]["containers"].take()
    }

    fn patch_containers(&self, deployment: &str, containers: Json) {
        let patch = json!({ "spec": { "template": { "spec": { "containers": containers } } } });
        self.sandbox
            .kubectl(&["patch", "deployment", deployment, "-p", &patch.to_string()])
            .succeeds();
    }
}

#[test]
fn kubectls_edits_show_in_a_refresh_and_are_taken_back() {
    let cluster = Cluster::new();
    let service = json!({ "spec": { "selector": { "app": "web" }, "ports": [{ "port": 80 }] } });
    let (service, pool) = (object("v1", "Service", "edited", service), node_pool("edited", "t", 1));
    let settings = config_map("edited", json!({ "a": "1", "b": "2" }));
    let inputs =
        cluster.inputs(joined(&[&settings, &deployment("edited", "web"), &service, &pool]));
    let mut resource = cluster.resource().created(inputs.clone());
    assert!(!resource.refresh().unwrap().unwrap().changes());

    let containers = json!([{ "name": "web", "image": "httpd" }]);
    let volume = merged(&pool["spec"]["volumes"][0], &json!({ "name": "extra" }));
    let edits = [
        (config_map_path("edited"), json!({ "data": { "a": "9" } }), "/data"),
        (config_map_path("edited"), json!({ "data": { "b": null } }), "/data"),
        (
            deployment_path("edited"),
            json!({ "spec": { "template": { "spec": { "containers": containers } } } }),
            "/spec",
        ),
        (
            "/api/v1/namespaces/default/services/edited".into(),
            json!({ "spec": { "selector": { "x": "y" } } }),
            "/spec",
        ),
        (
            "/apis/oks.dev/v1beta2/nodepools/edited".into(),
            json!({ "spec": { "volumes": [volume] } }),
            "/spec",
        ),
    ];
    for (path, patch, part) in edits {
        let before = cluster.get(&path);
        cluster.edit("kubectl-edit", &path, patch.clone());
        assert_eq!(resource.refresh().unwrap().unwrap().paths(), ["manifest"], "{patch}");
        let mark = cluster.sandbox.mark();
        assert_eq!(resource.preview(&inputs).unwrap().0, Step::Update);
        resource.up(&inputs).unwrap();
        assert_eq!(cluster.get(&path).pointer(part), before.pointer(part), "{patch}");
        assert!(cluster.sandbox.writes_since(mark).iter().all(|write| write.ends_with(&path)));
    }

    cluster.remove(&config_map_path("edited"));
    assert!(resource.refresh().unwrap().unwrap().changes());
    resource.up(&inputs).unwrap();
    assert!(cluster.has(&config_map_path("edited")));
}

#[test]
fn a_dropped_field_goes_even_if_kubectl_has_edited_it_and_what_others_set_stays() {
    let cluster = Cluster::new();
    for (name, is_refreshed) in [("trimmed", false), ("trimmed-refreshed", true)] {
        let (map, mut web) = (config_map_path(name), deployment(name, "web"));
        let after = joined(&[&config_map(name, json!({ "a": "1" })), &web]);
        web["spec"]["replicas"] = 2.into();
        web["spec"]["template"]["spec"]["containers"][0]["env"] = json!([{ "name": "A" }]);
        let settings = config_map(name, json!({ "a": "1", "debug": "0", "synced": "1" }));
        let mut resource = cluster.resource().created(cluster.inputs(joined(&[&settings, &web])));

        cluster.edit("kubectl-edit", &map, json!({ "data": { "debug": "1", "added": "1" } }));
        cluster.edit("argocd", &map, json!({ "data": { "synced": "2" } }));
        cluster.sandbox.kubectl(&["set", "env", "deployment", name, "A=1"]).succeeds();
        cluster.sandbox.kubectl(&["scale", "deployment", name, "--replicas=5"]).succeeds();
        if is_refreshed {
            resource.refresh().unwrap();
        }

        resource.up(&cluster.inputs(&after)).unwrap();
        assert_eq!(cluster.get(&map)["data"], json!({ "a": "1", "added": "1", "synced": "2" }));
        let spec = cluster.get(&deployment_path(name))["spec"].take();
        assert_eq!(spec["replicas"], 1, "the default");
        assert_eq!(spec["template"]["spec"]["containers"][0]["env"], Json::Null);
        resource.assert_settled(&cluster.inputs(&after));
    }
    assert_eq!(cluster.plugin.warnings(), [""; 0]);
}

#[test]
fn what_others_add_to_a_list_is_no_part_of_its_drift() {
    let cluster = Cluster::new();
    let mut web = deployment("extended", "web");
    let ours = &mut web["spec"]["template"]["spec"]["containers"][0];
    ours["env"] = json!([{ "name": "A" }, { "name": "B" }, { "name": "C" }]);
    ours["ports"] = json!([{ "containerPort": 80 }]);
    let inputs = cluster.inputs(&web);
    let mut resource = cluster.resource().created(inputs.clone());
    cluster.patch_containers(
        "extended",
        json!([
            { "name": "sidecar", "image": "envoy" },
            {
                "name": "web", "image": "httpd", "workingDir": "/srv",
                "env": [{ "name": "B", "$patch": "delete" }, { "name": "THEIRS" }],
                "ports": [{ "containerPort": 8080 }],
            },
        ]),
    );

    resource.refresh().unwrap();
    let ours = &mut web["spec"]["template"]["spec"]["containers"][0];
    ours["image"] = "httpd".into();
    ours["env"] = json!([{ "name": "A" }, { "name": "C" }]);
    assert_eq!(resource.changes(&cluster.inputs(&web)).unwrap().paths(), [""; 0]);

    resource.up(&inputs).unwrap();
    let live = cluster.containers("extended");
    let seen = [&live[0]["name"], &live[1]["image"], &live[1]["workingDir"]];
    assert_eq!(seen, ["sidecar", "nginx", "/srv"]);
    assert_eq!(live[1]["env"].as_array().unwrap().len(), 4);
    assert_eq!(cluster.plugin.warnings(), [""; 0]);
    resource.assert_settled(&inputs);
}

#[test]
fn a_dropped_field_that_kubectl_has_edited_within_a_list_stays_with_a_warning() {
    let cluster = Cluster::new();
    let mut web = deployment("relocated", "web");
    web["spec"]["template"]["spec"]["containers"][0]["workingDir"] = "/app".into();
    let mut resource = cluster.resource().created(cluster.inputs(web));
    cluster.patch_containers("relocated", json!([{ "name": "web", "workingDir": "/srv" }]));

    resource.up(&cluster.inputs(deployment("relocated", "web"))).unwrap();
    assert_eq!(cluster.containers("relocated")[0]["workingDir"], "/srv");
    cluster.plugin.wait_for_warning("keeps values that the manifest does not have");
}

#[test]
fn a_field_is_dropped_when_kubectl_has_taken_all_that_we_owned() {
    let cluster = Cluster::new();
    let inputs = |data| cluster.inputs(config_map("disowned", data));
    let mut resource = cluster.resource().created(inputs(json!({ "old": "1" })));
    let path = config_map_path("disowned");
    cluster.edit("kubectl-edit", &path, json!({ "data": { "old": "2" } }));
    resource.up(&inputs(json!({ "new": "1" }))).unwrap();
    assert_eq!(cluster.get(&path)["data"], json!({ "new": "1" }));
}

#[test]
fn a_field_of_kubectls_that_only_a_failed_update_listed_stays() {
    let cluster = Cluster::new();
    let inputs = |data| cluster.inputs(config_map("reverted", data));
    let mut resource = cluster.resource().created(inputs(json!({ "a": "1" })));
    let path = config_map_path("reverted");
    cluster.edit("kubectl-edit", &path, json!({ "data": { "theirs": "1" } }));
    resource.up(&inputs(json!({ "a": "1", "theirs": "2", "no key": "3" }))).unwrap_err();
    resource.up(&inputs(json!({ "a": "1" }))).unwrap();
    assert_eq!(cluster.get(&path)["data"], json!({ "a": "1", "theirs": "1" }));
}

#[test]
fn another_managers_field_is_named_and_taken_only_by_force() {
    let cluster = Cluster::new();
    let (manifest, path) =
        (config_map("contested", json!({ "a": "1" })), config_map_path("contested"));
    let mut resource = cluster.resource().created(cluster.inputs(&manifest));
    cluster.edit("argocd", &path, json!({ "data": { "a": "2", "theirs": "3" } }));
    resource.refresh().unwrap();

    let said = ["`.data.a` belongs to the field manager \"argocd\"", "force: true"];
    resource.preview(&cluster.inputs(&manifest)).unwrap_err().mentions(&said);
    resource.up(&cluster.inputs(&manifest)).unwrap_err().mentions(&said);
    assert_eq!(cluster.get(&path)["data"]["a"], "2");

    resource.up(&cluster.inputs_with(&manifest, json!({ "force": true }))).unwrap();
    assert_eq!(cluster.get(&path)["data"], json!({ "a": "1", "theirs": "3" }));
}

#[test]
fn an_object_made_again_by_somebody_else_is_not_ours() {
    let cluster = Cluster::new();
    let manifest = config_map("usurped", json!({}));
    let mut resource = cluster.resource().created(cluster.inputs(&manifest));
    cluster.kubectl_with(&["replace", "--force"], &manifest);

    assert_eq!(resource.clone().refresh().unwrap(), None);
    resource.destroy().unwrap();
    assert!(cluster.has(&config_map_path("usurped")));
}

#[test]
fn a_secrets_data_stays_secret_and_follows_the_manifest() {
    let cluster = Cluster::new();
    let secret = |more: Json| cluster.inputs(object("v1", "Secret", "login", more));
    let path = "/api/v1/namespaces/default/secrets/login";
    let inputs = secret(json!({ "stringData": { "password": "hunter2-hunter2", "old": "x" } }));
    let mut resource = cluster.resource().created(inputs);
    let mut imported = cluster.resource();
    imported.import(&resource.id()).unwrap();
    for state in [resource.saved(), imported.saved()] {
        assert_eq!(unprotected(&state.inputs)["manifest"], "[secret]");
        let outputs = unprotected(&state.outputs);
        assert_eq!([&outputs["manifest"], &outputs["object"]], ["[secret]"; 2]);
    }
    assert!(!resource.outputs()["object"].as_str().unwrap().contains("managedFields"));

    resource.up(&secret(json!({ "stringData": { "password": "hunter2-hunter2" } }))).unwrap();
    assert_eq!(cluster.get(path)["data"], json!({ "password": "aHVudGVyMi1odW50ZXIy" }));

    for mistake in
        [json!({ "stringData": { "pin": 73914628 } }), json!({ "data": { "pin": ["73914628"] } })]
    {
        let mark = cluster.sandbox.mark();
        let failure = resource.preview(&secret(mistake)).unwrap_err();
        failure.mentions(&[".pin"]);
        assert!(!failure.message.contains("73914628"), "{failure:?}");
        let requests = cluster.sandbox.requests_since(mark);
        assert_eq!(requests.iter().filter(|each| each.status == Some(500)).count(), 1, "no retry");
    }
}
