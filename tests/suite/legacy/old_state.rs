//! Rule 52 for pulumi-qovery: its state is taken over with no replacement and no write.

use std::collections::{BTreeMap, BTreeSet};

use harness::values::{map_children, merged, unprotected};
use harness::{Plugin, Resource, Sandbox, State, Step, schema, secret};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{old_token, stand_in};
use crate::cases::substitute;

/// An entry of `old_state.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    r#type: String,
    id: Option<String>,
    program: Json,
    needed: Option<Json>,
    filled: Option<Json>,
}

/// One resource that exists at Qovery, with its program and what the old package saved of it.
struct Inherited {
    name: String,
    r#type: String,
    program: Json,
    state: State,
}

/// The two ways to take a stack over.
#[derive(Clone, Copy)]
enum Way {
    StandIn,
    Alias,
}

struct OldStack {
    sandbox: Sandbox,
    stand_in: Plugin,
    ours: Plugin,
    resources: Vec<Inherited>,
}

/// Turns each `{secret: VALUE}` into a secret.
fn with_secrets(node: &Json) -> Json {
    node.get("secret").map_or_else(|| map_children(node, with_secrets), |it| secret(it.clone()))
}

impl OldStack {
    fn new() -> Self {
        let sandbox = Sandbox::start(&["qovery"]);
        sandbox.instant();
        let stand_in = stand_in(&sandbox, json!({ "token": sandbox.var("QOVERY_API_TOKEN") }));
        let mut file: serde_norway::Value =
            serde_norway::from_str(include_str!("old_state.yaml")).unwrap();
        file.apply_merge().unwrap();

        let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
        let settings = json!({ "name": "Sandbox", "plan": "ENTERPRISE_2025" });
        let mut resources = vec![Inherited {
            name: "org".to_owned(),
            r#type: "Organization".to_owned(),
            program: settings.clone(),
            state: State {
                id: organization.to_owned(),
                outputs: merged(&settings, &json!({ "id": organization, "description": "" })),
                inputs: settings,
                init_errors: Vec::new(),
            },
        }];
        let mut known = json!({ "org": { "id": organization } });
        for entry in serde_norway::from_value::<Vec<Entry>>(file).unwrap() {
            let resolve = |template: &Json, known: &Json| {
                substitute(&with_secrets(template), &|reference| {
                    let found = known.pointer(&format!("/{}", reference.replace('.', "/")));
                    found.unwrap_or_else(|| panic!("{} lacks {reference}", entry.name)).clone()
                })
            };
            let program = resolve(&entry.program, &known);
            let today = merged(&program, &entry.needed.clone().unwrap_or(json!({})));
            let live = stand_in.resource(&old_token(&entry.r#type), &entry.name).created(today);
            known["self"] = live.outputs();
            known[&entry.name] = json!({ "id": live.id() });

            let id = entry.id.clone().unwrap_or_else(|| live.id());
            let inputs = merged(&program, &json!({ "name": known["self"]["name"] }));
            let filled = resolve(&entry.filled.clone().unwrap_or(json!({})), &known);
            let outputs = merged(&merged(&inputs, &filled), &json!({ "id": id }));
            let state = State { id, inputs, outputs, init_errors: Vec::new() };
            resources.push(Inherited { name: entry.name, r#type: entry.r#type, program, state });
        }
        Self { ours: Plugin::start(&sandbox), sandbox, stand_in, resources }
    }

    fn find(&self, name: &str) -> &Inherited {
        self.resources.iter().find(|each| each.name == name).unwrap()
    }

    fn take_over(&self, old: &Inherited, way: Way) -> Resource {
        let resource = match way {
            Way::StandIn => self.stand_in.resource(&old_token(&old.r#type), &old.name),
            Way::Alias => self.ours.resource(&format!("qovery:{}", old.r#type), &old.name),
        };
        Resource { state: Some(old.state.clone()), ..resource }
    }

    /// Runs `story` on every resource in both ways, and then asserts that nothing was written.
    fn each_without_writes(&self, story: impl Fn(&Inherited, Resource)) {
        let mut broken = BTreeMap::new();
        for (old, way) in
            self.resources.iter().flat_map(|it| [(it, Way::StandIn), (it, Way::Alias)])
        {
            let (mark, resource) = (self.sandbox.mark(), self.take_over(old, way));
            let urn = resource.urn.clone();
            let failure = crate::cases::failure_of(|| {
                story(old, resource);
                assert_eq!(self.sandbox.writes_since(mark), [""; 0]);
            });
            broken.extend(failure.map(|failure| (urn, failure)));
        }
        assert!(broken.is_empty(), "{broken:#?}");
    }
}

#[track_caller]
fn assert_settles(old: &Inherited, resource: &mut Resource) {
    assert_ne!(resource.up(&old.program).unwrap(), Step::Replace);
    assert_eq!(resource.id(), old.state.id);
    assert_eq!(resource.changes(&old.program).unwrap().paths(), [""; 0], "a second up");
    assert_eq!(resource.refresh().unwrap().expect("it exists").paths(), [""; 0], "a refresh");
    assert_eq!(resource.changes(&old.program).unwrap().paths(), [""; 0], "an up after a refresh");
}

#[test]
fn every_old_type_is_taken_over_and_its_passwords_become_secrets() {
    let stack = OldStack::new();
    let covered: BTreeSet<_> = stack.resources.iter().map(|it| old_token(&it.r#type)).collect();
    let aliases = schema()["resources"].as_object().unwrap().values();
    let aliases = aliases.filter_map(|resource| resource["aliases"][0]["type"].as_str());
    let aliases = aliases.filter(|alias| alias.starts_with("qovery:")).map(str::to_owned);
    assert_eq!(covered, aliases.collect());

    let password = stack.find("database").state.outputs["password"].as_str().unwrap();
    stack.each_without_writes(|old, mut resource| {
        resource.up(&old.program).unwrap();
        let State { inputs, outputs, .. } = resource.saved();
        let plain = unprotected(&json!([inputs, outputs])).to_string();
        assert!(!plain.contains("hush-") && !plain.contains(password), "{plain}");
        assert_settles(old, &mut resource);
    });
}

#[test]
fn a_refresh_may_come_before_the_first_up() {
    OldStack::new().each_without_writes(|old, mut resource| {
        assert_eq!(resource.refresh().unwrap().expect("it exists").paths(), [""; 0]);
        assert_settles(old, &mut resource);
    });
}

#[test]
fn a_destroy_may_come_first_and_the_deployment_spares_the_environment() {
    let stack = OldStack::new();
    let mark = stack.sandbox.mark();
    stack.take_over(stack.find("deployment"), Way::StandIn).destroy().unwrap();
    assert_eq!(stack.sandbox.writes_since(mark), [""; 0]);

    for old in stack.resources.iter().rev() {
        stack.take_over(old, Way::StandIn).destroy().unwrap();
    }
    assert_eq!(stack.sandbox.objects(), []);
}

#[test]
fn the_first_up_may_carry_a_change() {
    let stack = OldStack::new();
    let changed = |name: &str, patch: Json| {
        let old = stack.find(name);
        let mut resource = stack.take_over(old, Way::StandIn);
        assert_eq!(resource.up(&merged(&old.program, &patch)).unwrap(), Step::Update, "{name}");
        let mut objects = stack.sandbox.objects().into_iter();
        objects.find(|object| object.id == old.state.id).map(|object| object.state)
    };
    let container = changed("container", json!({ "tag": "2.0" })).unwrap();
    assert_eq!(container["tag"], "2.0");
    let volume = &stack.find("container").state.outputs["storages"][0];
    assert_eq!(container["storage"][0]["id"], volume["id"]);

    let cluster = changed("karpenter", json!({ "description": "spot" })).unwrap();
    let pools = &cluster["features"]["KARPENTER"]["qovery_node_pools"];
    assert_eq!(pools["requirements"].as_array().unwrap().len(), 3);
    assert_eq!(changed("database", json!({ "cpu": 500 })).unwrap()["accessibility"], "PUBLIC");

    let mark = stack.sandbox.mark();
    changed("deployment", json!({ "version": "8" }));
    let environment = &stack.find("environment").state.id;
    assert_eq!(
        stack.sandbox.writes_since(mark),
        [format!("POST /environment/{environment}/deploy")]
    );
}

#[test]
fn a_parent_that_never_took_effect_replaces_nothing() {
    let stack = OldStack::new();
    let database = stack.find("database");
    let elsewhere = json!({ "environmentId": "9d1c7b3e-2f64-4a58-b0c9-6e5d4c3b2a10" });
    let mut resource = stack.take_over(database, Way::Alias);
    resource.state.as_mut().unwrap().inputs = merged(&database.state.inputs, &elsewhere);

    let mark = stack.sandbox.mark();
    assert_ne!(resource.clone().up(&merged(&database.program, &elsewhere)).unwrap(), Step::Replace);
    assert_settles(database, &mut resource);
    assert_eq!(stack.sandbox.writes_since(mark), [""; 0]);
}

#[test]
fn a_k3s_cluster_fails_the_preview_but_refreshes_and_is_destroyed() {
    let stack = OldStack::new();
    let (old, k3s) = (stack.find("karpenter"), json!({ "kubernetesMode": "K3S" }));
    let path = format!("/platforms/qovery/objects/{}", old.state.id);
    stack.sandbox.control("POST", &path, json!({ "kubernetes": "K3S" }));
    let mut cluster = stack.take_over(old, Way::StandIn);
    let State { inputs, outputs, .. } = cluster.state.as_mut().unwrap();
    (*inputs, *outputs) = (merged(inputs, &k3s), merged(outputs, &k3s));

    cluster.preview(&merged(&old.program, &k3s)).unwrap_err().mentions(&["K3S", "no longer"]);
    assert_eq!(cluster.refresh().unwrap().expect("it exists").paths(), [""; 0]);
    cluster.destroy().unwrap();
    assert!(stack.sandbox.objects().iter().all(|object| object.id != old.state.id));
}
