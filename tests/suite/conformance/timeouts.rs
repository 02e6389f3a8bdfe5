//! Rule 36: a time-out is honoured, and 0, which the engine sends for none, selects the default.
//! That the default ends is a unit test of the framework, on a paused clock.

use harness::values::merged;
use harness::{Failure, Resource};
use serde_json::json;

use crate::cases::{Instance, Site, Verb};

const SHORT: f64 = 0.05;

fn read_without_an_answer(site: &Site, mut resource: Resource) -> Failure {
    site.sandbox.fault(json!({ "role": "read", "times": 0, "effect": "hangBefore" }));
    let outcome = resource.refresh();
    site.sandbox.clear_faults();
    outcome.expect_err("an API that does not answer is an error")
}

pub fn a_read_has_a_limit(site: &Site, it: &Instance) {
    let mut resource = it.resource.clone();
    if site.case.schema()["inputProperties"]["timeouts"].is_object() {
        let inputs = &mut resource.state.as_mut().unwrap().inputs;
        *inputs = merged(inputs, &json!({ "timeouts": { "read": "70ms" } }));
        read_without_an_answer(site, resource.clone()).mentions(&["timed out after 70ms"]);
    }
    resource.timeout = SHORT;
    read_without_an_answer(site, resource).mentions(&["timed out after 50ms"]);
}

pub fn each_write_has_a_limit(site: &Site) {
    let mut it = site.ready_for(site.verbs().first().copied().unwrap_or(Verb::Update));
    for verb in site.verbs() {
        // Not a hang: a write in flight is given seconds past the limit.
        site.sandbox.fault(json!({ "times": 0, "effect": "throttle" }));
        let mark = site.sandbox.mark();
        it.timeout = SHORT;
        match it.perform(verb) {
            Ok(()) => assert_eq!(site.sandbox.mark(), mark, "{verb:?} ignored the API's refusal"),
            Err(failure) => failure.mentions(&["timed out after 50ms"]),
        }
        site.reset();

        site.sandbox.fault(json!({ "effect": "delay", "seconds": 2.0 * SHORT }));
        it.timeout = 0.0;
        it.perform(verb).expect("without a time-out, a slow answer is waited for");
        site.sandbox.clear_faults();
    }
}
