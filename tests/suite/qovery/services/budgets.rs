//! Qovery may allow only 1,000 requests an hour.

use harness::{Step, eventually};
use serde_json::{Value as Json, json};

use super::{Program, Site};

/// An application that has every part.
fn application(site: &Site) -> Program<'_> {
    let inputs = json!({
        "environmentVariables": [{ "key": "A", "value": "1" }, { "key": "B", "value": "2" }],
        "secrets": [{ "key": "C", "value": "a-secret-value" }],
        "environmentVariableAliases": [{ "key": "D", "value": "A" }],
        "customDomains": [{ "domain": "a.example" }],
        "deploymentRestrictions": [{ "mode": "MATCH", "type": "PATH", "value": "src/" }],
        "advancedSettingsJson": r#"{"build.timeout_max_sec": 60}"#,
        "ports": [{ "internalPort": 80, "publiclyAccessible": true }],
    });
    site.create("Application", inputs)
}

#[test]
fn a_preview_makes_no_request() {
    let site = Site::new();
    let mut api = application(&site);
    let mark = site.sandbox.mark();
    assert_eq!(api.resource.preview(&api.inputs).unwrap().0, Step::Same);
    api.inputs["cpu"] = 100.into();
    assert_eq!(api.resource.preview(&api.inputs).unwrap().0, Step::Update);
    assert_eq!(site.sandbox.mark(), mark);
}

#[test]
fn refreshing_an_application_takes_six_requests_side_by_side() {
    let site = Site::new();
    let mut resource = application(&site).resource;
    let mark = site.sandbox.mark();
    // No answer comes until all six are in, so a read that waited for another would never end.
    site.sandbox.fault(json!({ "effect": "hangBefore", "times": 0 }));
    let refresh = std::thread::spawn(move || resource.refresh());
    eventually("six requests at once", || (site.sandbox.mark() == mark + 6).then_some(()));
    site.sandbox.clear_faults();
    assert!(!refresh.join().unwrap().unwrap().unwrap().changes());
    assert_eq!(site.sandbox.mark(), mark + 6);
}

#[test]
fn an_update_writes_only_the_parts_that_changed() {
    let site = Site::new();
    let mut api = application(&site);
    let variables = json!([{ "key": "A", "value": "1" }, { "key": "B", "value": "3" }]);
    let domains = json!([{ "domain": "a.example" }, { "domain": "b.example" }]);
    for (edit, write) in [
        (json!({ "cpu": 100 }), "PUT /application/ID"),
        (json!({ "environmentVariables": variables }), "PUT /variable/"),
        (json!({ "secrets": [{ "key": "C", "value": "another-secret" }] }), "PUT /variable/"),
        (json!({ "customDomains": domains }), "POST /application/ID/customDomain"),
        (
            json!({ "deploymentRestrictions": null }),
            "DELETE /application/ID/deploymentRestriction/",
        ),
        (json!({ "advancedSettingsJson": "{}" }), "PUT /application/ID/advancedSettings"),
        (json!({ "isSkipped": true }), "PUT /deploymentStage/"),
    ] {
        let revision = api.resource.outputs()["revision"].clone();
        let writes = api.edit(edit);
        assert!(matches!(&writes[..], [only] if only.starts_with(write)), "{writes:?} for {write}");
        assert_ne!(api.resource.outputs()["revision"], revision);
    }

    let revision = api.resource.outputs()["revision"].clone();
    assert_eq!(api.edit(json!({ "forceDestroy": true })), [""; 0]);
    api.assert_settled();
    assert_eq!(api.resource.outputs()["revision"], revision);
}

#[test]
fn variables_cost_one_write_each_and_no_further_reads() {
    let site = Site::new();
    let cost = |count: usize| {
        let list = |entry: fn(usize) -> Json| (0..count).map(entry).collect::<Json>();
        let inputs = json!({
            "environmentVariables": list(|n| json!({ "key": format!("V{n}"), "value": "x" })),
            "environmentVariableAliases":
                list(|n| json!({ "key": format!("A{n}"), "value": format!("V{n}") })),
        });
        let mark = site.sandbox.mark();
        site.create("Project", inputs).assert_settled();
        let requests = site.sandbox.requests_since(mark);
        requests.iter().filter(|it| it.path.starts_with("/variable")).count()
    };
    assert_eq!(cost(100) - cost(1), 2 * 99);
}
