//! Stories told with the real Pulumi CLI.

use harness::Stack;
use serde_json::{Value as Json, json};

use super::cluster::*;

fn declared(inputs: Json) -> Json {
    json!({ "type": TOKEN, "properties": inputs })
}

fn program(inputs: Json) -> Json {
    json!({ "resources": { "app": declared(inputs) } })
}

#[test]
fn the_example_makes_a_project_a_cluster_and_ready_nodes_in_one_up() {
    let sandbox = roomy_sandbox();
    sandbox.control("PUT", "/platforms/kubernetes/node-pools/workers", json!({ "seconds": 20 }));
    let stack = Stack::example(&sandbox, "outscale-yaml");
    let pool = || {
        sandbox.vendor("kubernetes", "GET", "/apis/oks.dev/v1beta2/nodepools/workers", Json::Null)
    };

    stack.pulumi(&["up", "--yes"]).succeeds();
    assert_eq!(pool().ok()["status"]["progress"]["ready"], 2);
    stack.pulumi(&["preview", "--refresh", "--expect-no-changes"]).succeeds();

    stack.destroy().succeeds();
    harness::eventually("the pool to go with its cluster", || (pool().status == 404).then_some(()));
}

#[test]
fn definitions_and_namespaces_deploy_in_the_same_run_as_their_objects() {
    let cluster = Cluster::new();
    let parts = |name: &str| {
        let inside = json!({ "metadata": { "namespace": name } });
        [
            object(&format!("{name}.test/v1"), "Widget", "first", inside.clone()),
            object("v1", "ConfigMap", "settings", inside),
            definition(&format!("{name}.test"), "v1"),
            object("v1", "Namespace", name, json!({})),
        ]
    };
    let [widget, settings, definition, namespace] =
        parts("apart").map(|each| declared(cluster.inputs(each)));
    let mut resources = json!({
        "together": declared(cluster.inputs(joined(&parts("together").each_ref()))),
        "widget": widget, "settings": settings, "definition": definition, "namespace": namespace,
    });
    for dependent in ["widget", "settings"] {
        resources[dependent]["options"] = json!({ "dependsOn": ["${definition}", "${namespace}"] });
    }
    let stack = Stack::new(&cluster.sandbox, json!({ "resources": resources }));

    let mark = cluster.sandbox.mark();
    stack.preview().succeeds();
    assert_eq!(cluster.sandbox.writes_since(mark), [""; 0]);
    let mark = cluster.sandbox.mark();
    stack.up().succeeds();
    let requests = cluster.sandbox.requests_since(mark);
    assert_eq!(requests.iter().filter(|each| each.path.ends_with("/kubeconfig")).count(), 1);
    let paths = ["together", "apart"].map(|name| {
        let widget = format!("/apis/{name}.test/v1/namespaces/{name}/widgets/first");
        [widget, format!("/api/v1/namespaces/{name}/configmaps/settings")]
    });
    assert!(paths.as_flattened().iter().all(|path| cluster.has(path)));

    stack.destroy().succeeds();
    assert!(!paths.as_flattened().iter().any(|path| cluster.has(path)));
}

#[test]
fn only_real_changes_show_and_an_immutable_one_recreates_one_object() {
    let cluster = Cluster::new();
    let (settings, path) = (config_map("quiet", json!({ "a": "1" })), deployment_path("quiet"));
    let web = deployment("quiet", "one");
    let stack = Stack::new(&cluster.sandbox, program(cluster.inputs(joined(&[&settings, &web]))));
    stack.up().succeeds();

    let added =
        json!({ "metadata": { "annotations": { "revision": "1" } }, "spec": { "replicas": 3 } });
    cluster.edit("autoscaler", &path, added);
    let respelled = format!(
        "# The app.\n{}\n---\nkind: ConfigMap\ndata: {{a: '1'}} # Settings.\napiVersion: v1\n\
         metadata: {{namespace: default, name: quiet}}\n",
        web.to_string().replace("\"1000m\"", "1").replace("1024Mi", "1Gi"),
    );
    stack.set_program(program(cluster.inputs(respelled)));
    stack.refresh().succeeds();
    stack.expect_no_changes();

    let changed = joined(&[&settings, &deployment("quiet", "two")]);
    stack.set_program(program(cluster.inputs(&changed)));
    stack.preview().fails_with(&["Deployment default/quiet", "`spec.selector`", "recreate: true"]);

    stack.set_program(program(cluster.inputs_with(&changed, json!({ "recreate": true }))));
    let mark = cluster.sandbox.mark();
    let shown = stack.pulumi(&["up", "--yes"]).succeeds();
    assert!(shown.contains("will be deleted and created again, as `spec.selector`"), "{shown}");
    let writes = cluster.sandbox.writes_since(mark);
    assert_eq!(writes, ["PATCH", "DELETE", "PATCH"].map(|method| format!("{method} {path}")));
    assert_eq!(cluster.get(&path)["spec"]["selector"]["matchLabels"]["app"], "two");
}

#[test]
fn an_existing_object_is_refused_with_an_import_command_that_works() {
    let cluster = Cluster::new();
    let manifest = config_map("existing", json!({ "a": "1" }));
    cluster.kubectl_with(&["apply"], &manifest);
    let stack = Stack::new(&cluster.sandbox, program(cluster.inputs(&manifest)));
    let id = format!("{}/v1/ConfigMap/default/existing", cluster.id);

    let mark = cluster.sandbox.mark();
    stack.up().fails_with(&["already exists", &format!("pulumi import {TOKEN} NAME {id}`")]);
    stack.import(&[(TOKEN, "app", &id)]);
    stack.expect_no_changes();
    assert_eq!(cluster.sandbox.writes_since(mark), [""; 0]);
}

const SAVED: &str = "\
apiVersion: saved.test/v1
kind: Widget
metadata:
  name: NAME
  labels: &labels
    app: web
spec:
  mode: 0644
  on: yes
  numbers: [0x1F, 1_000, 1e3, 1.10, 089, 12:30, 2001-01-01, '1']
  selector:
    <<: *labels
    tier: no
  script: |
    échó one

    echo two
";

#[test]
fn manifests_as_people_save_them_give_what_kubectl_gives() {
    let cluster = Cluster::new();
    let _definition = cluster.resource().created(cluster.inputs(definition("saved.test", "v1")));
    let json = "{\n\t\"apiVersion\": \"saved.test\\/v1\", \"kind\": \"Widget\",\n\t\"metadata\": \
                {\"name\": \"NAME\"},\n\t\"spec\": {\"n\": 1.0, \"s\": \"\\ud83d\\ude00\"}\n}";
    let variants = [
        ("plain", SAVED.to_owned()),
        ("windows", format!("\u{feff}{}", SAVED.replace('\n', "\r\n"))),
        ("separated", format!("---\n# Nothing here.\n---\n{SAVED}---\n# Nor here.\n")),
        ("unterminated", SAVED.trim_end().to_owned()),
        ("json", json.to_owned()),
    ];
    let resources = variants
        .iter()
        .map(|(name, text)| (*name, declared(cluster.inputs(text.replace("NAME", name)))));
    Stack::new(&cluster.sandbox, json!({ "resources": resources.collect::<Json>() }))
        .up()
        .succeeds();

    for (name, text) in variants {
        let arguments = ["create", "--dry-run=server", "--output=json"];
        let theirs = cluster.kubectl_with(&arguments, text.replace("NAME", "by-kubectl"));
        let theirs: Json = serde_json::from_str(&theirs).unwrap();
        let ours = cluster.get(&format!("/apis/saved.test/v1/namespaces/default/widgets/{name}"));
        assert!(ours["spec"].is_object());
        assert_eq!(ours["spec"], theirs["spec"], "{name}");
        assert_eq!(ours["metadata"]["labels"], theirs["metadata"]["labels"], "{name}");
    }
}

#[test]
fn bad_manifests_are_refused_before_any_request() {
    let cluster = Cluster::new();
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let cases = [
        ("apiVersion: v1\nkind: ConfigMap\n  name: [".to_owned(), "refused at line 3"),
        (format!("a: {}", "[".repeat(200) + &"]".repeat(200)), "100 levels of nesting"),
        (format!("a0: &a0 x\n{}", (1..20).map(level).collect::<String>()), "aliases expand past"),
        ("#".repeat(9 << 20), "limit of 8 MiB"),
    ];
    let stack = Stack::new(&cluster.sandbox, "{}");
    let mark = cluster.sandbox.mark();
    for (manifest, reason) in cases {
        stack.write("manifest.yaml", &manifest);
        let inputs =
            json!({ "clusterId": cluster.id, "manifest": { "fn::readFile": "manifest.yaml" } });
        stack.set_program(program(inputs));
        stack.up().fails_with(&[reason]);
    }
    assert_eq!(cluster.sandbox.mark(), mark);
}

#[test]
fn a_timeout_names_each_field_and_the_next_up_carries_on() {
    let cluster = Cluster::new();
    let script = "/platforms/kubernetes/node-pools/stuck";
    cluster.sandbox.control("PUT", script, json!({ "error": "no capacity" }));
    let fields = json!({ "status.progress.ready": "2", "{.status.state.name}": "idle", ".spec.taint": "false" });
    let wait_for = json!({ "waitFor": { "fields": fields, "timeout": "3s" } });
    let inputs = cluster.inputs_with(node_pool("stuck", "tinav6.c2r4p3", 2), wait_for);
    let stack = Stack::new(&cluster.sandbox, program(inputs));

    stack.up().fails_with(&[
        "timed out after 3s",
        "status.progress.ready is \"0\", wanted `2`",
        "{.status.state.name} is \"reconciliation\", wanted `idle`",
        ".spec.taint is \"false\"",
        "no capacity",
    ]);
    cluster.sandbox.control("PUT", script, json!({}));
    stack.edit("\"3s\"", "\"2m\"");
    let mark = cluster.sandbox.mark();
    stack.up().succeeds();
    assert_eq!(cluster.sandbox.writes_since(mark), [""; 0]);
}
