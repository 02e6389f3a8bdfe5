//! States that the vendors' own Terraform providers wrote. Their objects are gone, so each test makes
//! them again from the state's attributes, and puts the new IDs into the state.

use std::collections::BTreeSet;

use harness::values::{entries, items, merged};
use harness::{Plugin, Resource, Sandbox, reveal, schema, specs};
use serde_json::{Value as Json, json};

use super::programs::{assert_takes_over, file, from_terraform, snake_case};
use crate::cases::Case;

fn token_of(terraform_type: &str) -> &'static str {
    let is_it = |token: &&String| {
        let [_, module, name] = token.split(':').collect::<Vec<_>>()[..] else { return false };
        let name = snake_case(name);
        terraform_type
            == match module {
                "azure" if name == "fleet" => "azurerm_kubernetes_fleet_manager".to_owned(),
                "azure" => format!("azurerm_kubernetes_{name}"),
                "gke" => format!("google_container_{name}"),
                _ => format!("{module}_{name}"),
            }
    };
    entries(&schema()["resources"]).map(|(token, _)| token).find(is_it).expect(terraform_type)
}

/// The attributes that are among the schema's `properties`, under Pulumi's names.
fn as_inputs(properties: &Json, attributes: &Json) -> Json {
    let inputs = entries(properties).filter_map(|(name, property)| {
        let spelt = |name: &str| {
            entries(attributes).find(|(key, _)| key.replace('_', "").eq_ignore_ascii_case(name))
        };
        let (_, attribute) = spelt(name).or(spelt(name.trim_end_matches('s')))?;
        let is_unset = *attribute == "" && name != "value";
        let value = as_input(property, attribute);
        (!is_unset && !value.is_null() && name != "id").then(|| (name.clone(), value))
    });
    inputs.collect()
}

fn as_input(property: &Json, attribute: &Json) -> Json {
    let block = property["$ref"].as_str().and_then(|it| it.strip_prefix("#/types/"));
    match (block.map(|name| &schema()["types"][name]["properties"]), attribute) {
        (_, Json::Array(all)) if all.is_empty() => Json::Null,
        (Some(fields), Json::Array(blocks)) => as_inputs(fields, &blocks[0]),
        (Some(fields), Json::Object(_)) => as_inputs(fields, attribute),
        (None, Json::Array(all)) => all.iter().map(|it| as_input(&property["items"], it)).collect(),
        (None, Json::Object(map)) => {
            let entry = &property["additionalProperties"];
            map.iter().map(|(key, it)| (key.clone(), as_input(entry, it))).collect()
        }
        _ => attribute.clone(),
    }
}

/// A state also holds what Terraform filled in, such as a strategy's stages, which no program may set.
fn without_computed(object: &Resource, mut inputs: Json) -> Json {
    for failure in object.check(&inputs).unwrap().failures {
        let removal = failure.property.rsplit('.').fold(Json::Null, |it, key| json!({ key: it }));
        if !failure.property.contains('[') {
            inputs = merged(&inputs, &removal);
        }
    }
    inputs
}

/// Terraform cannot make Azure credentials, so the state only refers to some.
fn with_azure_credentials(sandbox: &Sandbox, plugin: &Plugin, text: &str) -> String {
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    let inputs = merged(
        &Case::load("qovery/AzureCredentials").inputs,
        &json!({ "organizationId": organization, "name": "azure" }),
    );
    let credentials = plugin.resource("qovery:AzureCredentials", "azure").created(inputs);
    let state: Json = serde_json::from_str(text).unwrap();
    let mut all = items(&state["resources"]).map(|it| &it["instances"][0]["attributes"]);
    let cluster = all.find(|it| it["cloud_provider"] == "AZURE").unwrap();
    text.replace(cluster["credentials_id"].as_str().unwrap(), &credentials.id())
}

/// Makes the objects of a state, parents first, and returns the state with their IDs.
fn recreated(sandbox: &Sandbox, module: &str) -> Json {
    let path = specs().join(format!("terraform/{module}.tfstate.json"));
    let mut text = std::fs::read_to_string(path).unwrap();
    let (plugin, mut made) = (Plugin::start(sandbox), BTreeSet::new());
    if module == "qovery" {
        text = with_azure_credentials(sandbox, &plugin, &text);
    }
    let address =
        |it: &Json| format!("{}.{}", it["type"].as_str().unwrap(), it["name"].as_str().unwrap());
    loop {
        let state: Json = serde_json::from_str(&text).unwrap();
        let is_next = |it: &&Json| {
            let mut needs = items(&it["instances"][0]["dependencies"]).filter_map(Json::as_str);
            !made.contains(&address(it))
                && needs.all(|need| need.starts_with("data.") || made.contains(need))
        };
        let Some(resource) = items(&state["resources"]).find(is_next) else {
            assert_eq!(made.len(), items(&state["resources"]).count());
            return state;
        };
        let token = token_of(resource["type"].as_str().unwrap());
        let attributes = &resource["instances"][0]["attributes"];
        let inputs = as_inputs(&schema()["resources"][token]["inputProperties"], attributes);
        let mut object = plugin.resource(token.trim_start_matches("flotilla:"), "it");
        let mut inputs = without_computed(&object, inputs);
        let stage = &inputs["deploymentStageId"];
        if !items(&state["resources"]).any(|it| it["instances"][0]["attributes"]["id"] == *stage) {
            // It is one of the stages that Qovery makes with each environment.
            inputs = merged(&inputs, &json!({ "deploymentStageId": null }));
        }
        object.up(&inputs).unwrap_or_else(|error| panic!("{}: {error:?}", address(resource)));
        let accesses = reveal(&object.outputs())["secretManagerAccesses"].take();
        for (old, new) in items(&attributes["secret_manager_accesses"]).zip(items(&accesses)) {
            text = text.replace(&old["id"].to_string(), &new["id"].to_string());
        }
        let (old, new) = (attributes["id"].as_str().unwrap(), object.id());
        if old.len() == 36 && new.len() == 36 && !token.ends_with(":Deployment") {
            // Qovery's hosts and built-in variables hold the first eight digits of an ID.
            let (old_start, new_start) = (&old[..8], &new[..8]);
            text = text.replace(old, &new).replace(old_start, new_start);
            text = text.replace(&old_start.to_uppercase(), &new_start.to_uppercase());
        }
        made.insert(address(resource));
    }
}

fn assert_moves(module: &str, [old, new]: [&str; 2], secrets: &[&str], staying: usize) {
    let sandbox = Sandbox::start(&[module]);
    sandbox.instant();
    let state = recreated(&sandbox, module);
    let (stack, finished) = from_terraform(&sandbox, &state);
    let said = finished.succeeds();
    assert_eq!(said.matches("terraform state rm").count(), items(&state["resources"]).count());
    assert!(!said.contains("never returns"), "{said}");
    let written = said + &file(&stack, "Pulumi.yaml") + &file(&stack, "Pulumi.test.yaml");
    for secret in secrets {
        assert!(state.to_string().contains(secret) && !written.contains(secret), "{secret}");
    }
    assert_takes_over(&sandbox, &stack, || stack.edit(old, new), staying);
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn a_real_qovery_state_moves() {
    let secrets = ["fake-argocd-token", "fake-aws-secret-access-key", "supersecret"];
    assert_moves("qovery", ["name: rich-app", "name: edited-app"], &secrets, 1);
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn a_real_outscale_state_moves() {
    assert_moves("outscale", ["description: d1", "description: Edited"], &[], 0);
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn a_real_azure_state_moves() {
    assert_moves("azure", ["env: v1", "env: edited"], &[], 0);
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn a_real_gke_state_moves() {
    assert_moves("gke", ["description: d1", "description: Edited"], &[], 0);
}
