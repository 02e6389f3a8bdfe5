//! Our schema under pulumi-qovery's tokens. YAML programs and `pulumi import` read it.

use heck::ToLowerCamelCase;
use serde_json::{Map, Value as Json, json};

use super::{OLD_MODULE, OUR_MODULE, VERSION};

/// Keeps the resources that pulumi-qovery had, which are those that declare it as an alias.
pub fn translate(ours: &Json) -> Json {
    let (mut resources, mut functions) = (Map::new(), Map::new());
    for (name, resource) in in_our_module(&ours["resources"]) {
        let mut resource = with_old_references(resource);
        if resource.as_object_mut().and_then(|fields| fields.remove("aliases")).is_none() {
            continue;
        }
        resources.insert(old_token(name), resource);
        if let Some(lookup) = ours["functions"].get(format!("{OUR_MODULE}get{name}")) {
            functions.insert(old_token(&format!("get{name}")), with_old_references(lookup));
        }
    }
    let types = in_our_module(&ours["types"]);
    let types: Json = types.map(|(name, it)| (old_token(name), with_old_references(it))).collect();
    let settings = json!({
        "token": {
            "type": "string",
            "secret": true,
            "description": "A Qovery API token. Unset, the variable `QOVERY_API_TOKEN`.",
        },
    });
    json!({
        "name": "qovery",
        "version": VERSION,
        "description": "Flotilla, standing in for pulumi-qovery.",
        // The module is what precedes the slash.
        "meta": { "moduleFormat": "(.*)(?:/[^/]*)" },
        "config": { "variables": settings },
        "provider": { "inputProperties": settings },
        "resources": resources,
        "functions": functions,
        "types": types,
    })
}

fn in_our_module(section: &Json) -> impl Iterator<Item = (&str, &Json)> {
    let entries = section.as_object().into_iter().flatten();
    entries.filter_map(|(token, entry)| Some((token.strip_prefix(OUR_MODULE)?, entry)))
}

fn old_token(name: &str) -> String {
    format!("{OLD_MODULE}{}:{name}", name.to_lower_camel_case())
}

fn with_old_references(node: &Json) -> Json {
    match node {
        Json::Array(items) => items.iter().map(with_old_references).collect(),
        Json::Object(entries) => {
            entries.iter().map(|(key, entry)| (key.clone(), with_old_references(entry))).collect()
        }
        Json::String(text) => {
            let name = text.strip_prefix("#/types/").and_then(|it| it.strip_prefix(OUR_MODULE));
            name.map_or_else(|| node.clone(), |name| format!("#/types/{}", old_token(name)).into())
        }
        scalar => scalar.clone(),
    }
}
