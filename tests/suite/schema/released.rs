//! Nothing that a release has offered may go or narrow.
//!
//! `tests/released-schema.txt` lists what programs can rely on, one promise a line. `make schema`
//! adds the new ones, unless one is broken.

use std::collections::BTreeSet;

use harness::values::{entries, items};
use harness::{root, schema};
use serde_json::{Value as Json, json};

type Promises = BTreeSet<String>;

/// Endings that make a promise stronger.
const ALWAYS: &str = ", always";
const IN_PLACE: &str = ", without replacing";

fn promises(schema: &Json) -> Promises {
    let mut found = Promises::new();
    inputs(&mut found, "provider", &schema["provider"]["inputProperties"], &Json::Null);
    for (token, resource) in entries(&schema["resources"]) {
        inputs(&mut found, token, &resource["inputProperties"], &resource["requiredInputs"]);
        outputs(&mut found, token, resource);
        let list = &resource["listInputs"];
        inputs(&mut found, &format!("{token}/list"), &list["properties"], &list["required"]);
        let aliases = items(&resource["aliases"]).map(|alias| &alias["type"]);
        found.extend(aliases.map(|alias| format!("{token} takes over {alias}")));
    }
    for (token, function) in entries(&schema["functions"]) {
        let arguments = &function["inputs"];
        inputs(&mut found, token, &arguments["properties"], &arguments["required"]);
        outputs(&mut found, token, &function["outputs"]);
    }
    for (token, named) in entries(&schema["types"]) {
        inputs(&mut found, token, &named["properties"], &named["required"]);
        let required = items(&named["required"]).filter_map(Json::as_str);
        found.extend(required.map(|name| format!("{token} always has {name}")));
        let values = items(&named["enum"]).map(|each| (&each["name"], &each["value"]));
        found.extend(values.map(|(name, value)| format!("{token} calls {value} {name}")));
    }
    found.into_iter().map(|promise| promise.replace("flotilla:", "")).collect()
}

fn inputs(found: &mut Promises, owner: &str, properties: &Json, required: &Json) {
    let required: Vec<_> = items(required).filter_map(Json::as_str).collect();
    found.insert(format!("{owner} needs only: {}", required.join(" ")).trim_end().to_owned());
    for (name, property) in entries(properties) {
        let default = property.get("default").map(|default| format!(", by default {default}"));
        let how = if property["willReplaceOnChanges"] == true { "" } else { IN_PLACE };
        let terms = format!("{}{how}", default.unwrap_or_default());
        found.extend(
            types(property).iter().map(|each| format!("{owner} takes {name} as {each}{terms}")),
        );
    }
}

fn outputs(found: &mut Promises, owner: &str, object: &Json) {
    for (name, property) in entries(&object["properties"]) {
        let always = items(&object["required"]).any(|each| each == name);
        let gives = format!("{owner} gives {name} as {}", types(property).join(" or "));
        found.insert(if always { format!("{gives}{ALWAYS}") } else { gives });
    }
}

fn types(spec: &Json) -> Vec<String> {
    let within =
        |inner, prefix| types(inner).iter().map(|each| format!("{prefix} {each}")).collect();
    match spec {
        _ if spec["oneOf"].is_array() => items(&spec["oneOf"]).flat_map(types).collect(),
        _ if spec["items"].is_object() => within(&spec["items"], "list of"),
        _ if spec["additionalProperties"].is_object() => {
            within(&spec["additionalProperties"], "map of")
        }
        _ => vec![spec["$ref"].as_str().or(spec["type"].as_str()).unwrap().replace("#/types/", "")],
    }
}

/// The promises of `released` that `now` does not keep.
fn broken<'a>(released: &'a Promises, now: &Promises) -> Vec<&'a str> {
    let is_outdone = |promise: &str| match promise.split_once(" needs only:") {
        Some((owner, needed)) => now.iter().any(|other| {
            let fewer = other.strip_prefix(&format!("{owner} needs only:"));
            fewer.is_some_and(|names| {
                names.split_whitespace().all(|n| needed.split(' ').any(|m| m == n))
            })
        }),
        None => [ALWAYS, IN_PLACE].iter().any(|more| now.contains(&format!("{promise}{more}"))),
    };
    let gone = released.iter().filter(|promise| !now.contains(*promise));
    gone.map(String::as_str).filter(|promise| !is_outdone(promise)).collect()
}

#[test]
fn every_promise_of_a_release_is_kept_and_every_new_one_is_listed() {
    let file = root().join("tests/released-schema.txt");
    let released = std::fs::read_to_string(&file).unwrap().lines().map(String::from).collect();
    let now = promises(schema());
    assert_eq!(broken(&released, &now), [""; 0]);
    if std::env::var_os("FLOTILLA_RECORD_SCHEMA").is_some() {
        std::fs::write(file, Vec::from_iter(now).join("\n") + "\n").unwrap();
    } else {
        assert!(released == now, "run `make schema`");
    }
}

#[test]
fn narrowing_is_told_from_widening() {
    let schema_with = |change: fn(&mut Json)| {
        let properties = json!({ "name": { "type": "string" }, "size": { "type": "integer" } });
        let mut resource = json!({
            "inputProperties": properties, "requiredInputs": ["name"],
            "properties": properties, "required": ["name"],
        });
        change(&mut resource);
        promises(&json!({ "resources": { "flotilla:module:It": resource } }))
    };
    let released = schema_with(|_| ());
    let narrowings: [fn(&mut Json); 5] = [
        |it| it["inputProperties"] = json!({ "name": { "type": "string" } }),
        |it| it["inputProperties"]["size"]["type"] = "string".into(),
        |it| it["inputProperties"]["size"]["willReplaceOnChanges"] = true.into(),
        |it| it["requiredInputs"] = json!(["name", "size"]),
        |it| it["required"] = json!([]),
    ];
    for (number, narrowing) in narrowings.into_iter().enumerate() {
        assert!(!broken(&released, &schema_with(narrowing)).is_empty(), "narrowing {number}");
    }
    let widened = schema_with(|it| {
        it["inputProperties"]["colour"] = json!({ "type": "string" });
        (it["requiredInputs"], it["required"]) = (json!([]), json!(["name", "size"]));
    });
    assert_eq!(broken(&released, &widened), [""; 0]);
}
