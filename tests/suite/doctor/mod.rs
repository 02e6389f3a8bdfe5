//! `doctor`, on accounts that are in order and on ones that are not.

mod findings;

use harness::values::entries;
use harness::{Exchange, Finished, Sandbox};

use crate::cases::{Case, Site};

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

/// Runs it, and asserts that it has changed nothing and had no certificate issued.
fn doctor(sandbox: &Sandbox, arguments: &[&str]) -> Finished {
    let mark = sandbox.mark();
    let finished = Finished::of(sandbox.plugin_command().arg("doctor").args(arguments));
    let has_effect = |each: &Exchange| {
        let asks_who = ["/ReadAccounts", "/selfsubjectreviews"].map(|it| each.path.ends_with(it));
        let signs_in = each.role == "signIn" || asks_who.contains(&true);
        (each.method != "GET" && !signs_in) || each.path.ends_with("/kubeconfig")
    };
    let requests = sandbox.requests_since(mark);
    let effects: Vec<_> = requests.iter().filter(|it| has_effect(it)).map(Exchange::line).collect();
    assert_eq!(effects, [""; 0]);
    finished
}

/// An object with all of its inputs set is read, found in order, and named nowhere.
fn run(path: &str) {
    let site = Site::new(Case::load(path));
    let instance = site.created();
    let Case { module, name, .. } = &site.case;
    let filters = entries(&site.case.list).filter(|_| module == "kubernetes");
    let filters: Vec<_> =
        filters.map(|(key, it)| format!("{key}={}", it.as_str().unwrap())).collect();
    let arguments = [module, "--type", name].into_iter().chain(filters.iter().map(String::as_str));
    let finished = doctor(&site.sandbox, &Vec::from_iter(arguments));
    if !site.case.schema()["listInputs"].is_object() {
        finished.fails_with(&["none of the chosen types can be listed"]);
        return;
    }
    let said = finished.succeeds();
    assert!(finished.stderr.contains("Signed in as"), "{said}");
    let needs_certificate = ["outscale/OksManifest", "outscale/OksNodePool"].contains(&path);
    assert_eq!(said.contains("certificate issued"), needs_certificate, "{said}");
    let was_read = regex::Regex::new(&format!(r"(?m)^{name}: read [1-9]")).unwrap();
    assert_eq!(was_read.is_match(&said), !needs_certificate, "{said}");
    assert!(!said.contains(&instance.id()) && !said.contains("case"), "{said}");
}
