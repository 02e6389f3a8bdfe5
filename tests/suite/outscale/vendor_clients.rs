//! What Outscale's Terraform provider 1.8 and oks-cli 1.22 expect of the sandbox's defaults.

use harness::Sandbox;
use harness::values::merged;
use serde_json::{Value as Json, json};

fn call(sandbox: &Sandbox, method: &str, path: &str, body: Json) -> Json {
    sandbox.vendor("outscale", method, &format!("/api/v2/{path}"), body).ok()
}

/// Makes a project from its template, as oks-cli does, and gives its ID.
fn project_named(sandbox: &Sandbox, name: &str) -> String {
    let template = call(sandbox, "GET", "templates/project", Json::Null)["Template"].take();
    let made = call(sandbox, "POST", "projects", merged(&template, &json!({ "name": name })));
    sandbox.advance(10.0);
    made["Project"]["id"].as_str().unwrap().to_owned()
}

#[test]
fn the_templates_make_a_cluster_whose_deletion_is_pending_deleting_and_then_404() {
    let sandbox = Sandbox::without_kubernetes(&["outscale"]);
    sandbox.hold();
    let own = json!({ "name": "web", "project_id": project_named(&sandbox, "shop") });
    let template = call(&sandbox, "GET", "templates/cluster", Json::Null)["Template"].take();
    let made = call(&sandbox, "POST", "clusters", merged(&template, &own));
    let path = format!("clusters/{}", made["Cluster"]["id"].as_str().unwrap());
    sandbox.advance(10.0);

    call(&sandbox, "DELETE", &path, Json::Null);
    for status in ["pending", "deleting"] {
        assert_eq!(
            call(&sandbox, "GET", &path, Json::Null)["Cluster"]["statuses"]["status"],
            status
        );
        sandbox.advance(0.6);
    }
    assert_eq!(
        sandbox.vendor("outscale", "GET", &format!("/api/v2/{path}"), Json::Null).status,
        404
    );
}

#[test]
fn a_list_comes_whole_after_its_pagination_and_a_name_finds_one_item() {
    let sandbox = Sandbox::without_kubernetes(&["outscale"]);
    for name in ["shop", "shop-eu", "shop-us"] {
        project_named(&sandbox, name);
    }
    let count =
        |path| call(&sandbox, "GET", path, Json::Null)["Projects"].as_array().unwrap().len();
    assert_eq!((count("projects"), count("projects?name=shop")), (3, 1));

    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let request = client.get(format!("{}/projects", sandbox.var("OSC_ENDPOINT_OKS")));
    let request = request.basic_auth("sandbox@example.com", Some("sandbox-oks-password"));
    let text = request.send().unwrap().text().unwrap();
    assert!(text.find("\"Pagination\"").unwrap() < text.find("\"Projects\"").unwrap(), "{text}");
}
