//! Every request that we send, and every answer of the sandbox, against Qovery's API description.

use harness::contract::{Contract, assert_conforms, load};
use harness::values::merged;
use harness::{Exchange, specs};
use regex::Regex;
use serde_json::{Value as Json, json};

use crate::cases::{Case, Site, Verb};

/// Where the description is wrong.
const KNOWN_ERRORS: &[(&str, &str)] = &[
    (
        "request .*/git_repository: missing properties 'owner', 'name'$",
        "It requires two properties that it does not declare, and that only answers have.",
    ),
    (
        r"^PUT /organization/\{organizationId\} request : missing properties 'plan'$",
        "It requires a property that it does not declare: an edit cannot change the plan.",
    ),
    (
        "/helm.* request /(source|ports/\\*): oneOf failed, subschemas 0, 1 matched$",
        "Neither alternative requires anything, so each value fits both.",
    ),
    (
        "/job.* answer .*: oneOf failed, subschemas 0, 1 matched$",
        "A lifecycle schedule requires nothing, so a cron job fits both kinds. `job_type` decides.",
    ),
    (
        "/features/./value(_object)?: oneOf failed, subschemas [234], 5 matched$",
        "The NAT gateway's alternative requires nothing, so each other object fits it too.",
    ),
    (
        "/alert-receivers.*: oneOf failed, subschemas 0, 1 matched$",
        "The Slack alternative requires no field of its own, so an email receiver fits both.",
    ),
    (
        "/alert-rules.*/target_type: value must be one of ' CLUSTER'",
        "Its list of values has a stray space in front of CLUSTER.",
    ),
];

/// Takes a resource through every call that it makes, and gives the sandbox's log.
fn traffic_of(case: Case, variants: &Json) -> Vec<Exchange> {
    let site = Site::new(case);
    let mut instance = site.created();
    if site.verbs().contains(&Verb::Update) {
        instance.perform(Verb::Update).unwrap();
    }
    instance.stranger().import(&instance.import_id()).unwrap();
    if site.case.schema()["listInputs"].is_object() {
        site.plugin.list(&site.case.token(), instance.resolve(&site.case.list)).unwrap();
    }
    let by_id = json!({ "id": instance.import_id() });
    let lookup = instance.resolve(site.case.lookup.as_ref().unwrap_or(&by_id));
    site.plugin.invoke(&format!("qovery:get{}", site.case.name), lookup).unwrap();
    drop(instance);

    for patch in variants.as_array().into_iter().flatten() {
        let mut variant = site.planned();
        let mut program = merged(&variant.inputs, &variant.resolve(patch));
        variant.apply(&program).unwrap_or_else(|failure| panic!("{patch}: {failure:?}"));
        // An update sends back much of what Qovery answered.
        if let Some(name) = program["name"].as_str() {
            program["name"] = format!("{name}-renamed").into();
            variant.apply(&program).unwrap_or_else(|failure| panic!("{patch}: {failure:?}"));
        }
        variant.assert_settled(&program);
    }
    site.sandbox.requests()
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn requests_and_answers_follow_the_api_description() {
    let specs = specs();
    let variants = load("tests/suite/qovery/contract.yaml");
    let paths = Case::paths().into_iter().filter_map(|path| {
        let variants = &variants[path.strip_prefix("qovery/")?];
        Some(traffic_of(Case::load(&path), variants))
    });
    let log: Vec<_> = paths.flatten().collect();
    let mut contract = Contract::new(load(specs.join("qovery/openapi.yaml")));
    let violations = contract.openapi_violations("", &log);
    assert_conforms(&violations, KNOWN_ERRORS);
    for (pattern, _) in KNOWN_ERRORS {
        let excuse = Regex::new(pattern).unwrap();
        assert!(violations.iter().any(|it| excuse.is_match(it)), "nothing needs {pattern}");
    }
}
