//! The provider's requests and the sandbox's answers, against Microsoft's description of the API.

use std::collections::BTreeSet;

use harness::contract::{Contract, assert_conforms, load};
use harness::specs;
use harness::values::entries;

use super::*;

const KNOWN_ERRORS: &[(&str, &str)] = &[
    (
        r"^GET \S+/(operations/\S+|resourceGroups/platform): no such route",
        "Resource Manager's routes, not Fleet's",
    ),
    (
        r"request \S+/customNodeImageVersions/\*/version: ",
        "marked read-only, yet the only way to name an image",
    ),
];

/// The JSON schema of a type of the description, as it is in a `request` or an `answer`.
fn schema(spec: &Json, name: &str, side: &str) -> Json {
    let inner =
        |prefix: &str| Some(schema(spec, name.strip_prefix(prefix)?.strip_suffix(']')?, side));
    match (name, inner("list["), inner("map[")) {
        (_, Some(items), _) => json!({ "type": "array", "items": items }),
        (_, _, Some(values)) => json!({ "type": "object", "additionalProperties": values }),
        ("str" | "date-time" | "bytes", ..) => json!({ "type": "string" }),
        ("int", ..) => json!({ "type": "integer" }),
        ("bool", ..) => json!({ "type": "boolean" }),
        ("Any", ..) => json!({}),
        _ if spec["enums"][name].is_array() => json!({ "enum": spec["enums"][name] }),
        _ => json!({ "$ref": format!("#/$defs/{side}{name}") }),
    }
}

fn model(spec: &Json, name: &str, side: &str) -> Json {
    let lineage = std::iter::successors(Some(&spec["models"][name]), |model| {
        spec["models"].get(model["extends"].as_str()?)
    });
    let mut schema_of_model = json!({ "type": "object", "properties": {}, "required": [] });
    for (name, field) in lineage.flat_map(|model| entries(&model["fields"])) {
        if side == "answer" || field["visibility"] != json!(["read"]) {
            schema_of_model["properties"][name] =
                schema(spec, field["type"].as_str().unwrap(), side);
            if field["required"] == true {
                schema_of_model["required"].as_array_mut().unwrap().push(json!(name));
            }
        }
    }
    schema_of_model
}

fn as_openapi(spec: &Json) -> Json {
    let mut document = json!({});
    for (name, _) in entries(&spec["models"]) {
        for side in ["request", "answer"] {
            document["$defs"][format!("{side}{name}")] = model(spec, name, side);
        }
    }
    let content = |schema: Json| json!({ "content": { "application/json": { "schema": schema } } });
    for (_, operation) in entries(&spec["operations"]) {
        let query = operation["query"].as_array().unwrap().iter();
        let query: Json = query
            .map(|name| json!({ "in": "query", "name": name, "required": name == "api-version" }))
            .collect();
        let mut described = json!({ "parameters": query });
        if let Some(body) = operation["requestBody"].as_str() {
            described["requestBody"] = content(schema(spec, body, "request"));
        }
        let mut result =
            operation["result"].as_str().map_or(json!({}), |name| schema(spec, name, "answer"));
        if operation["paged"] == true {
            result = json!({ "properties": { "value": { "items": result }, "nextLink": { "type": "string" } } });
        }
        for status in operation["successCodes"].as_array().unwrap() {
            described["responses"][status.to_string()] = content(result.clone());
        }
        let text = |key: &str| operation[key].as_str().unwrap();
        document["paths"][text("path")][text("method").to_lowercase()] = described;
    }
    document
}

/// Takes every resource through its life with the inputs of its conformance file, which are many.
fn use_everything(world: &World) {
    let (fleet, strategy) =
        (id_of("fleets/fleet"), id_of("fleets/fleet/updateStrategies/fleetupdatestrategy"));
    let mut made = Vec::new();
    for name in
        ["Fleet", "FleetMember", "FleetUpdateStrategy", "FleetUpdateRun", "FleetAutoUpgradeProfile"]
    {
        let file = load(format!("tests/conformance/azure/{name}.yaml")).to_string();
        let file = file
            .replace("${name}", &name.to_lowercase())
            .replace("${env.ARM_SUBSCRIPTION_ID}", SUBSCRIPTION);
        let file: Json = serde_json::from_str(
            &file.replace("${fleet.id}", &fleet).replace("${strategy.id}", &strategy),
        )
        .unwrap();
        let mut resource = world.resource(name).created(file["inputs"].clone());
        resource.up(&merged(&file["inputs"], &file["change"])).unwrap();
        assert!(
            world
                .plugin
                .list(&format!("azure:{name}"), file["list"].clone())
                .unwrap()
                .contains(&resource.id())
        );
        made.push(resource);
    }
    let tagged = merged(&made[0].saved().inputs, &json!({ "tags": { "more": "yes" } }));
    made[0].up(&tagged).unwrap();
    world
        .plugin
        .invoke("azure:getFleetCredentials", json!({ "kubernetesFleetManagerId": fleet }))
        .unwrap();
    made.iter_mut().rev().for_each(|resource| resource.destroy().unwrap());

    behave(
        &world.sandbox,
        json!({ "clusters": { "a": { "fails": "no quota" }, "b": { "pending": "not yet" } } }),
    );
    let stages = json!([{ "name": "one", "groups": [{ "name": "a" }, { "name": "b" }], "beforeGates": [{}] }]);
    let approved = json!([{ "run": "up@1.32.6", "stage": "one", "timing": "Before" }]);
    let inputs = world
        .run(json!({ "desiredState": "Completed", "stages": stages, "approvedGates": approved }));
    let mut run = world.resource("FleetUpdateRun");
    run.up(&inputs).unwrap_err();
    let skips = json!([{ "run": "up@1.32.6", "type": "Member", "name": "a" }]);
    run.up(&merged(&inputs, &json!({ "desiredState": "Running", "skips": skips }))).unwrap();
    run.destroy().unwrap();
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn every_request_and_answer_is_as_microsoft_describes_it() {
    let specs = specs();
    let spec = load(specs.join("azure/fleet-2026-06-01.json"));
    let world = World::new();
    use_everything(&world);
    let log: Vec<_> =
        world.sandbox.requests().into_iter().filter(|each| each.role != "signIn").collect();
    let mut contract = Contract::new(as_openapi(&spec));
    assert_conforms(&contract.openapi_violations("", &log), KNOWN_ERRORS);

    let to_fleets = log.iter().filter(|each| each.path.contains("/fleets"));
    assert!(to_fleets.clone().all(|each| each.query["api-version"] == spec["apiVersion"]));
    let posts = to_fleets.filter(|each| each.method == "POST");
    let actions: BTreeSet<_> = posts.filter_map(|each| each.path.rsplit('/').next()).collect();
    assert_eq!(actions, ["listCredentials", "skip", "start", "stop"].into());

    let mut wrong = log.into_iter().find(|each| each.method == "PUT").unwrap();
    wrong.body["properties"]["provisioningState"] = "Succeeded".into();
    assert_eq!(contract.openapi_violations("", &[wrong]).len(), 1, "a read-only field is noticed");
}
