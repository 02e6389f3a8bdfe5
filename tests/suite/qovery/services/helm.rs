//! Helm releases.

use serde_json::{Value as Json, json};

use super::{Site, item};

#[test]
fn a_release_gets_the_defaults_that_the_api_requires() {
    let site = Site::new();
    let mut release = site.create("Helm", json!({ "valuesOverride": { "file": {}, "set": {} } }));
    let live = release.live();
    assert_eq!(live["arguments"], json!(["--wait", "--atomic", "--debug"]));
    assert_eq!(live["auto_deploy"], false);
    release.assert_settled();

    release.edit(json!({ "arguments": [] }));
    assert_eq!(release.live()["arguments"], json!([]));
    release.assert_settled();
}

#[test]
fn values_are_sent_sorted_but_a_console_order_survives() {
    let site = Site::new();
    let raw = json!({ "b.yaml": { "content": "b" }, "a.yaml": { "content": "a" } });
    let values = json!({ "set": { "z.k": "1", "a": "" }, "file": { "raw": raw } });
    let mut release = site.create("Helm", json!({ "valuesOverride": values }));
    let live = &release.live()["values_override"];
    assert_eq!(live["set"], json!([["a", ""], ["z.k", "1"]]));
    let files = &live["file"]["raw"]["values"];
    assert_eq!([&files[0]["name"], &files[1]["name"]], ["a.yaml", "b.yaml"]);

    let reversed = json!([files[1], files[0]]);
    release.edit_in_console(
        json!({ "values_override": { "file": { "raw": { "values": reversed } } } }),
    );
    release.assert_settled();
    release.edit(json!({ "valuesOverride": { "set": { "a": null } } }));
    let live = &release.live()["values_override"];
    assert_eq!((&live["set"], &live["file"]["raw"]["values"]), (&json!([["z.k", "1"]]), &reversed));
}

#[test]
fn values_from_git_come_and_go() {
    let site = Site::new();
    let git =
        json!({ "url": "https://gitlab.com/a/b.git", "branch": "main", "paths": ["/z", "/a"] });
    let mut release = site.create("Helm", json!({}));
    release.edit(json!({ "valuesOverride": { "file": { "gitRepository": git } } }));
    release.edit(json!({ "timeoutSec": 60 }));
    let live = &release.live()["values_override"]["file"]["git"];
    assert_eq!(
        (&live["paths"], &live["git_repository"]["provider"]),
        (&git["paths"], &json!("GITLAB"))
    );
    release.assert_settled();

    let relative = json!({ "file": { "gitRepository": { "paths": ["values.yaml"] } } });
    release.refuses(json!({ "valuesOverride": relative }), &["paths[0]"]);
    release.edit(json!({ "valuesOverride": { "file": null } }));
    assert_eq!(release.live()["values_override"]["file"]["git"], Json::Null);
}

#[test]
fn a_port_that_selects_pods_survives_a_put() {
    let site = Site::new();
    let ports = json!({ "web": { "serviceName": "web", "internalPort": 80 } });
    let mut release = site.create("Helm", json!({ "ports": ports }));
    let selectors = json!([{ "key": "app", "value": "admin" }]);
    release.edit_in_console(json!({ "ports": [
        { "name": "web", "service_name": "web", "internal_port": 80, "is_default": true },
        { "name": "admin", "service_selectors": selectors, "internal_port": 81 },
    ] }));
    release.assert_settled();

    release.edit(json!({ "ports": { "web": { "internalPort": 8080 } } }));
    let live = &release.live()["ports"];
    assert_eq!(item(live, "name", "admin")["service_selectors"], selectors);
    assert_eq!(item(live, "is_default", true)["internal_port"], 8080);
}

#[test]
fn a_chart_moves_from_git_to_a_repository() {
    let site = Site::new();
    let repository = json!({
        "name": "charts", "kind": "HTTPS", "url": "https://charts.example",
        "skip_tls_verification": false, "config": {},
    });
    let path = format!("/organization/{}/helmRepository", site.organization);
    let id = &site.console("POST", &path, repository)["id"];
    let chart = json!({ "helmRepositoryId": id, "chartName": "web", "chartVersion": "1.0.0" });
    let mut release = site.create("Helm", json!({}));
    release.refuses(json!({ "source": { "helmRepository": chart } }), &["source.gitRepository"]);
    release.edit(json!({ "source": { "helmRepository": chart, "gitRepository": null } }));
    assert_eq!(release.live()["source"]["repository"]["repository"]["id"], *id);
    release.assert_settled();
}

#[test]
fn editing_a_file_does_not_change_which_one_wins() {
    let site = Site::new();
    let file = |name: &str, content: &str| json!({ "name": name, "content": content });
    let edit = |name: &str, content: &str| {
        let raw = json!({ name: { "content": content } });
        json!({ "valuesOverride": { "file": { "raw": raw } } })
    };
    let release = site.create("Helm", json!({}));
    let raw = json!({ "values": [file("values.yaml", "a: 1"), file("prod.yaml", "a: 2")] });
    release.edit_in_console(json!({ "values_override": { "file": { "raw": raw } } }));

    let mut imported = release.imported();
    imported.edit(edit("prod.yaml", "a: 3"));
    imported.edit(edit("extra.yaml", "b: 1"));
    assert_eq!(
        imported.live()["values_override"]["file"]["raw"]["values"],
        json!([file("values.yaml", "a: 1"), file("prod.yaml", "a: 3"), file("extra.yaml", "b: 1")])
    );
    imported.assert_settled();
}
