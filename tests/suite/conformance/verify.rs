//! Rules 54 to 56: done is what a read shows, and gone is the vendor's own word.

use harness::values::without_record;
use harness::{State, Step};
use serde_json::{Value as Json, json};

use crate::cases::{Site, Verb};

pub fn a_write_without_effect_fails(site: &Site) {
    let mut it = site.created();
    let Some(changed) = it.changed() else { return };
    site.sandbox.fault(json!({ "role": "write", "times": 0, "effect": "ignore" }));
    // Work that never starts can only be waited for.
    it.timeout = 8.0;
    let outcome = it.apply(&changed);
    site.reset();
    it.timeout = 0.0;
    match outcome {
        Err(failure) => assert!(failure.partial.is_some(), "this must be partial: {failure:?}"),
        // No read can tell whether a value that the API never returns has arrived.
        Ok(_) => return it.assert_settled(&changed),
    }
    it.refresh().unwrap();
    assert_eq!(it.apply(&changed).unwrap(), Step::Update);
    it.assert_settled(&changed);
}

pub fn an_unready_object_is_left_for_the_next_up(site: &Site) {
    if !site.case.waits.contains(&Verb::Create) {
        return;
    }
    let mut it = site.planned();
    site.sandbox.hold();
    let (urn, first) = (it.urn.clone(), site.plugin.logs().len());
    let has_begun = || super::write::is_waiting(site, &urn, first);
    let (outcome, _) =
        harness::midway(|| it.perform(Verb::Create), has_begun, || site.plugin.cancel());
    outcome.expect_err("Cancel did not end the wait");
    site.plugin.configure(&json!({}));
    // The state no longer says that the object is unfinished, so only a read can.
    let outputs = without_record(&it.saved().outputs);
    it.state = Some(State { outputs, init_errors: Vec::new(), ..it.saved().clone() });

    let mark = site.sandbox.mark();
    let get =
        State { id: it.import_id(), inputs: json!({}), outputs: json!({}), ..State::default() };
    assert_eq!(it.read(&get).unwrap().unwrap().init_errors, [""; 0], "`.get` fails");
    site.plugin.configure(&json!({ "onMismatch": "warn" }));
    assert_eq!(it.read(it.saved()).unwrap().unwrap().init_errors, [""; 0], "it ignores `warn`");
    assert!(site.plugin.warnings().iter().any(|warning| warning.contains("not ready")));
    site.plugin.configure(&json!({}));
    it.refresh().unwrap().unwrap();
    let reasons = it.saved().init_errors.join("\n");
    assert!(reasons.contains("flotilla:onMismatch"), "a refresh takes it for ready: {reasons:?}");
    assert_eq!(site.sandbox.writes_since(mark), [""; 0], "a read has started something");

    let program = it.inputs.clone();
    let first = site.plugin.logs().len();
    let has_begun = || super::write::is_waiting(site, &urn, first);
    let (step, waited) =
        harness::midway(|| it.apply(&program), has_begun, || site.sandbox.instant());
    assert_eq!((step.unwrap(), waited), (Step::Update, true), "the next `up` does not wait");
    it.assert_settled(&program);
}

pub fn an_answer_off_the_contract_is_an_error(site: &Site) {
    let mut it = site.created();
    let (census, query) = (site.census(), it.resolve(&site.case.list));
    let answers = [
        (404, json!("<html><body><h1>404 Not Found</h1></body></html>")),
        (404, json!({ "message": "no Route matched with those values" })),
        (200, json!({})),
        (200, json!([])),
        (200, Json::Null),
    ];
    for (status, body) in answers {
        for role in ["read", "write"] {
            let fault = json!({
                "role": role, "times": 0, "effect": "answer", "status": status, "body": body,
            });
            site.sandbox.fault(fault);
        }
        let listed = site.plugin.list(&site.case.token(), query.clone());
        let read = it.read(it.saved());
        let mut doomed = it.resource.clone();
        // A wait outlasts answers that may pass.
        doomed.timeout = 2.0;
        let deleted = doomed.destroy();
        site.reset();
        // Google leaves an empty list out of its answer.
        let is_a_page = site.case.module == "gke" && body == json!({});
        assert!(listed.is_err() || is_a_page, "{status} {body} is listed as {listed:?}");
        assert!(read.is_err(), "{status} {body} is read as {read:?}");
        let has_no_object = site.case.is_exempt(41) || site.case.existing.is_some();
        assert!(deleted.is_err() || has_no_object, "{status} {body} is taken for a deletion");
    }
    assert_eq!(site.census(), census);
    it.resource.assert_settled(&it.inputs);
}
