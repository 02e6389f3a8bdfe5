//! Rules 28 and 39 to 48: Read, List and Invoke.

use harness::protocol::ListRequest;
use harness::values::{merged, to_struct};
use harness::{State, Step, reveal};
use serde_json::{Value as Json, json};

use crate::cases::shape::{assert_valid, is_write_only, places};
use crate::cases::{Instance, Site, Verb, without};

pub fn nothing_changes_after_up(_: &Site, it: &Instance) {
    let mut copy = it.resource.clone();
    assert_eq!(copy.changes(&it.inputs).unwrap().paths(), [""; 0]);
    copy.refresh().unwrap();
    assert_eq!(copy.changes(&it.inputs).unwrap().paths(), [""; 0], "after a refresh");
}

pub fn a_refresh_changes_nothing(_: &Site, it: &Instance) {
    let (before, after) = (it.saved(), it.read(it.saved()).unwrap().unwrap());
    assert_eq!(before.id, after.id);
    assert_same(&before.inputs, &after.inputs);
    assert_same(&before.outputs, &after.outputs);
}

#[track_caller]
fn assert_same(before: &Json, after: &Json) {
    for name in [before, after].iter().flat_map(|bag| bag.as_object().unwrap().keys()) {
        assert_eq!(before[name], after[name], "a refresh changes `{name}`");
    }
}

pub fn drift_shows_and_is_repaired(site: &Site) {
    let mut it = site.created();
    for call in &site.case.drift {
        let platform = call.platform.as_deref().unwrap_or(match &*site.case.name {
            "OksManifest" | "Plan" => "kubernetes",
            _ => &site.case.module,
        });
        let (path, body) = (it.resolve(&call.path), it.resolve(&call.body));
        site.sandbox.vendor(platform, &call.method, path.as_str().unwrap(), body).ok();
    }
    if site.case.drift.is_empty() {
        let Some(changed) = it.changed() else { return };
        let diff = it.changes(&changed).unwrap();
        let all = places(&site.case.schema()["inputProperties"], &changed);
        let hidden = |path| all.iter().any(|at| at.path == path && is_write_only(at.spec));
        assert!(!diff.paths().into_iter().all(hidden), "`change` cannot be seen: give a `drift`");
        it.resource.clone().up(&changed).unwrap();
    }
    assert!(it.refresh().unwrap().unwrap().changes(), "the refresh shows no drift");
    let program = it.inputs.clone();
    assert_eq!(it.apply(&program).unwrap(), Step::Update);
    it.assert_settled(&program);
}

pub fn doubt_is_an_error(site: &Site, it: &Instance) {
    // 501 stands for the 5xx: it is the one that is not tried again for seconds.
    for status in [401, 403, 501] {
        let fault = json!({ "role": "read", "times": 0, "effect": "failBefore", "status": status });
        site.sandbox.fault(fault);
        let outcome = it.read(it.saved());
        site.sandbox.clear_faults();
        assert!(outcome.is_err(), "a {status} is read as {outcome:?}");
    }
}

pub fn a_deleted_object_is_gone(site: &Site) {
    if site.verbs().contains(&Verb::Delete) {
        let mut it = site.created();
        it.resource.clone().destroy().unwrap();
        assert_eq!(it.refresh(), Ok(None));
    }
}

pub fn defaults_stay_out_of_the_inputs(site: &Site) {
    let mut it = site.planned();
    let mut least = it.inputs.clone();
    for place in it.optional_inputs() {
        let smaller = without(&least, &place.path);
        if it.check(&smaller).unwrap().failures.is_empty() {
            least = smaller;
        }
    }
    it.apply(&least)
        .expect("Check accepts a program with only these inputs, but the vendor does not");
    assert_same(&it.saved().inputs, &it.read(it.saved()).unwrap().unwrap().inputs);
}

pub fn an_import_gives_a_program(_: &Site, it: &Instance) {
    let mut imported = it.stranger();
    let program = imported.import(&it.import_id()).unwrap();
    assert_eq!(imported.id(), it.id());
    assert_eq!(imported.changes(&program).unwrap().paths(), [""; 0]);
    assert_eq!(imported.refresh().unwrap().unwrap().paths(), [""; 0]);
}

pub fn a_write_only_input_replaces_nothing(_: &Site, it: &Instance) {
    let mut imported = it.stranger();
    imported.import(&it.import_id()).unwrap();
    let diff = imported.changes(&it.inputs).unwrap();
    assert!(!diff.replaces(), "the original program replaces its import: {:?}", diff.kinds);
}

pub fn get_needs_only_the_id(site: &Site, it: &Instance) {
    let get = |id: String| {
        it.read(&State { id, inputs: json!({}), outputs: json!({}), init_errors: vec![] })
    };
    assert_valid(site.case.schema(), &get(it.import_id()).unwrap().unwrap().outputs);

    let manual = site.case.schema()["description"].as_str().unwrap();
    let commands = manual.lines().filter(|line| line.starts_with("pulumi import "));
    let forms: Vec<_> = commands.filter_map(|line| line.splitn(5, ' ').last()).collect();
    let outcome = get("malformed".to_owned());
    if forms.iter().all(|form| form.contains([',', '/'])) {
        outcome.expect_err("a malformed ID is no error").mentions(&forms[..1]);
    } else {
        assert!(!matches!(outcome, Ok(Some(_))), "a malformed ID finds an object");
    }
}

pub fn list_pages(site: &Site) {
    let several = !site.case.is_exempt(38) && site.case.existing.is_none();
    let all: Vec<_> = (0..if several { 3 } else { 1 }).map(|_| site.created()).collect();
    let (token, query) = (site.case.token(), to_struct(&all[0].resolve(&site.case.list)));
    let pages = |limit, page_size| {
        let (token, query) = (token.clone(), query.clone());
        let request = ListRequest { token, query, limit, page_size, ..ListRequest::default() };
        site.plugin.list_pages(request).unwrap()
    };
    let (whole, paged) = (pages(0, 0).concat(), pages(0, 2));
    assert!(paged.iter().all(|page| page.len() <= 2) && paged.concat() == whole, "{paged:?}");
    assert_eq!(pages(2, 1).concat(), whole[..whole.len().min(2)]);

    let imported = whole.iter().map(|id| {
        let mut imported = all[0].stranger();
        imported.import(id).unwrap_or_else(|failure| panic!("importing {id}: {failure:?}"));
        imported.id()
    });
    let imported: Vec<_> = imported.collect();
    for it in &all {
        assert_eq!(imported.iter().filter(|id| **id == it.id()).count(), 1, "in {whole:?}");
    }
}

pub fn the_look_up_only_reads(site: &Site, it: &Instance) {
    let token = format!("flotilla:{}:get{}", site.case.module, site.case.name);
    let Some(function) = harness::schema()["functions"].get(&token) else { return };
    let arguments = site.case.lookup.as_ref().map(|arguments| it.resolve(arguments));
    let arguments = arguments.unwrap_or_else(|| json!({ "id": it.import_id() }));
    let mark = site.sandbox.mark();
    let found = site.plugin.invoke(&token, arguments.clone()).unwrap();
    assert_valid(&function["outputs"], &found);
    assert_eq!(reveal(&found)["id"], it.id());
    assert_eq!(site.sandbox.writes_since(mark), [""; 0]);
    let misspelt = merged(&arguments, &json!({ "noSuchArgument": 1 }));
    site.plugin.invoke(&token, misspelt).unwrap_err().mentions(&["noSuchArgument"]);
}
