//! Which Plan, on which cluster, and which of its fields are ours.

use harness::contract::load;
use harness::text::as_notepad;
use harness::values::{is_secret, merged};
use harness::{Finished, Step};
use serde_json::{Value as Json, json};

use super::{Cluster, PLANS, plan};

pub fn others_fields_survive_and_dropped_ones_go(cluster: &Cluster) {
    let first =
        json!({ "cordon": true, "drain": { "force": true }, "postCompleteLabels": { "a": "b" } });
    let mut shared = cluster.plan("shared").created(plan("shared", first));
    let edit = json!({
        "metadata": { "labels": { "team": "ops" } },
        "spec": { "cordon": false, "priorityClassName": "high" },
    });
    cluster.call("PATCH", &format!("{PLANS}/shared?fieldManager=kubectl-edit"), edit);
    assert_eq!(shared.refresh().unwrap().unwrap().paths(), ["spec.cordon"]);

    let inputs = plan("shared", json!({ "drain": {}, "postCompleteLabels": {} }));
    assert_eq!(shared.up(&inputs), Ok(Step::Update));
    let live = cluster.live("shared");
    assert_eq!(live["spec"], merged(&inputs["spec"], &json!({ "priorityClassName": "high" })));
    assert_eq!(live["metadata"]["labels"]["team"], "ops");
    let managers = live["metadata"]["managedFields"].as_array().unwrap();
    let ours =
        managers.iter().find(|each| each["manager"] == "pulumi-flotilla").unwrap().to_string();
    assert!(!ours.contains("team") && !ours.contains("priorityClassName"), "{ours}");
    shared.destroy().unwrap();
}

pub fn new_credentials_write_nothing(cluster: &Cluster) {
    let mut inputs = plan("moved", json!({}));
    let mut moved = cluster.plan("moved").created(inputs.clone());
    let text = std::fs::read_to_string(cluster.sandbox.var("KUBECONFIG")).unwrap();
    let saved_on_windows = as_notepad(&text);
    let path = cluster.sandbox.save("windows.yaml", &saved_on_windows);

    let mark = cluster.sandbox.mark();
    let by_another_name = text.replace("127.0.0.1", "localhost");
    for kubeconfig in [path, saved_on_windows, by_another_name] {
        inputs["kubeconfig"] = kubeconfig.into();
        assert_eq!(moved.up(&inputs), Ok(Step::Update));
    }
    assert_eq!(cluster.sandbox.writes_since(mark), [""; 0]);
    assert!(is_secret(&moved.saved().inputs["kubeconfig"]));

    let arguments = json!({ "name": "moved", "kubeconfig": text });
    assert_eq!(
        cluster.plugin.invoke("upgrade:getPlan", arguments).unwrap()["id"],
        "system-upgrade/moved"
    );
    for target in ["context", "kubeconfig"] {
        let empty = merged(&inputs, &json!({ target: "" }));
        moved.up(&empty).unwrap_err().mentions(&[&format!("`{target}`"), "empty"]);
    }
    moved.destroy().unwrap();
}

pub fn another_cluster_or_plan_is_never_written_to(cluster: &Cluster) {
    let (inputs, newer) = (plan("twin", json!({})), plan("twin", json!({ "version": "v2" })));
    let mut ours = cluster.plan("twin").created(inputs.clone());
    cluster.call("DELETE", &format!("{PLANS}/twin"), Json::Null);
    cluster.apply_as("somebody", &inputs);
    let mark = cluster.sandbox.mark();

    // State that was made elsewhere stands in for a context that leads elsewhere.
    let mut elsewhere = ours.clone();
    elsewhere.state.as_mut().unwrap().outputs["clusterUid"] = "another".into();
    for failure in
        [elsewhere.up(&newer).err(), elsewhere.refresh().err(), elsewhere.destroy().err()]
    {
        failure.unwrap().mentions(&["not the cluster that this Plan was made on"]);
    }

    ours.up(&newer).unwrap_err().mentions(&["no longer exists"]);
    ours.destroy().unwrap();
    ours.up(&newer)
        .unwrap_err()
        .mentions(&["pulumi import flotilla:upgrade:Plan NAME system-upgrade/twin"]);
    assert_eq!(cluster.sandbox.writes_since(mark), [""; 0]);
}

pub fn a_run_spares_only_the_very_plan_that_it_keeps(cluster: &Cluster) {
    let inputs = merged(&plan("namesake", json!({ "concurrency": 0 })), &json!({ "wait": false }));
    let mut here = cluster.plan("here").created(inputs.clone());
    here.clone().delete().unwrap();
    assert_eq!(cluster.live("namesake")["metadata"]["uid"], here.outputs()["metadata"]["uid"]);

    cluster.plugin.configure(&json!({}));
    let mut elsewhere = cluster.plan("elsewhere");
    let state = elsewhere.state.insert(here.saved().clone());
    state.outputs["clusterUid"] = "another".into();
    state.outputs["metadata"]["uid"] = "another".into();
    assert_eq!(elsewhere.up(&inputs), Ok(Step::Same));
    here.delete().unwrap();
    let left =
        cluster.sandbox.vendor("kubernetes", "GET", &format!("{PLANS}/namesake"), Json::Null);
    assert_eq!(left.status, 404);
}

pub fn discover_reads_from_the_cluster_that_it_lists(cluster: &Cluster) {
    cluster.apply_as("somebody", &plan("stray", json!({})));
    let filter = format!("kubeconfig={}", cluster.sandbox.var("KUBECONFIG"));
    let mut command = cluster.sandbox.plugin_command();
    command.env_remove("KUBECONFIG").args(["discover", "upgrade", &filter]);
    let found = Finished::of(&mut command).json();
    assert!(found.to_string().contains("system-upgrade/stray"), "{found}");
}

pub fn the_providers_settings_and_an_exec_plugin_sign_in(cluster: &Cluster) {
    let mut config = load(cluster.sandbox.var("KUBECONFIG"));
    let api_version = "client.authentication.k8s.io/v1";
    let status = config["users"][0]["user"].take();
    let credential =
        json!({ "apiVersion": api_version, "kind": "ExecCredential", "status": status });
    let exec =
        json!({ "apiVersion": api_version, "command": "echo", "args": [credential.to_string()] });
    config["users"][0]["user"] = json!({ "exec": exec });
    let context = std::mem::replace(&mut config["current-context"], "removed".into());

    let mut settings = json!({ "kubernetes": { "kubeconfig": config.to_string() } });
    let (mut signed, inputs) = (cluster.plan("signed"), plan("signed", json!({})));
    cluster.plugin.configure(&settings);
    signed.up(&inputs).unwrap_err().mentions(&["no context `removed`"]);
    settings["kubernetes"]["context"] = context;
    cluster.plugin.configure(&settings);
    signed.up(&inputs).unwrap();
    cluster.plugin.configure(&json!({}));
    signed.destroy().unwrap();
}
