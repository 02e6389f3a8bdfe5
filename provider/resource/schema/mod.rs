//! The Pulumi schema, from which the SDKs and the reference pages are generated.

mod prose;
mod types;

use serde_json::{Value as Json, json};

use self::types::{Role, Types};
use super::lifecycle::ResourceType;
use super::package::{FunctionType, NAME, Package, VERSION};
use super::shape::{Field, Shape, has};
use crate::json;

pub struct Schema {
    pub json: Json,
    /// Mistakes in the declarations, such as a field with no doc comment. A test wants none.
    pub problems: Vec<String>,
}

pub fn generate(package: &Package) -> Schema {
    let mut types = Types::default();
    let config = types.properties("index", package.config_shape().fields(), Role::Setting);
    let resources = package.resources.iter();
    let resources =
        json::object(resources.map(|(token, it)| (token, resource(token, it, &mut types))));
    let functions = package.functions.iter();
    let functions =
        json::object(functions.map(|(token, it)| (token, function(package, it, &mut types))));
    let (types, mut problems) = types.finish();
    for token in package.resources.keys() {
        // The SDKs generate these names for each resource.
        let taken = ["", "Args", "State"].map(|suffix| format!("{token}{suffix}"));
        let clashes = taken.iter().filter(|name| types.get(name).is_some());
        problems.extend(clashes.map(|name| format!("the type {name} clashes with a resource")));
    }
    let json = json!({
        "name": NAME,
        "displayName": "Flotilla",
        "version": VERSION,
        "description": env!("CARGO_PKG_DESCRIPTION"),
        "license": env!("CARGO_PKG_LICENSE"),
        "keywords": ["pulumi", "category/cloud", "kind/native", "kubernetes"],
        "language": languages(),
        "config": { "variables": config },
        "provider": {
            "description": "Settings for each platform. Give only those that the program uses.",
            "inputProperties": config,
        },
        "resources": resources,
        "functions": functions,
        "types": types,
    });
    Schema { json, problems }
}

fn languages() -> Json {
    json!({
        "nodejs": { "packageName": "pulumi-flotilla", "respectSchemaVersion": true },
        "python": {
            "packageName": "pulumi_flotilla",
            "pyproject": { "enabled": true },
            "inputTypes": "classes-and-dicts",
            "respectSchemaVersion": true,
        },
        "go": {
            "importBasePath": "pulumi-flotilla/sdk/go/flotilla",
            "generateResourceContainerTypes": true,
            "respectSchemaVersion": true,
        },
        "csharp": { "rootNamespace": "Pulumi", "respectSchemaVersion": true },
        "java": { "basePackage": "com.pulumi" },
    })
}

fn resource(token: &str, resource: &ResourceType, types: &mut Types) -> Json {
    let (module, state) = (resource.description.module, resource.state().fields());
    let settable = resource.inputs().fields().iter().filter(|field| !has!(field.shape, Output));
    let inputs: Vec<Field> = settable.cloned().collect();
    if resource.inputs().doc().is_empty() || resource.description.example.is_empty() {
        types.problem(format!("{token} needs a doc comment and an example"));
    }
    let aliases = resource.description.aliases.iter().map(|alias| json!({ "type": alias }));
    types.renaming = resource.description.shares_types_of.zip(Some(resource.description.name));
    let declaration = without_empty(json!({
        "description": prose::resource(token, resource),
        "aliases": aliases.collect::<Json>(),
        "inputProperties": types.properties(module, &inputs, Role::Input),
        "requiredInputs": Role::Input.required(&inputs),
        "properties": types.properties(module, state, Role::Output),
        "required": Role::Output.required(state),
        "stateInputs": types.object(module, resource.state(), Role::Hint),
        "listInputs": resource.description.has_list
            .then(|| types.object(module, resource.query(), Role::Input)),
    }));
    types.renaming = None;
    declaration
}

fn function(package: &Package, function: &FunctionType, types: &mut Types) -> Json {
    let mut signature = |module, arguments: &Shape, result: &Shape| {
        json!({
            "description": prose::unwrapped(arguments.doc()),
            "inputs": types.object(module, arguments, Role::Input),
            "outputs": types.object(module, result, Role::Output),
        })
    };
    match function {
        FunctionType::Declared { module, arguments, output, .. } => {
            signature(module, arguments(), output())
        }
        FunctionType::Lookup(token) => package.resources.get(token).map_or(Json::Null, |of| {
            signature(of.description.module, &of.lookup_arguments(), &of.lookup_result())
        }),
    }
}

fn without_empty(mut json: Json) -> Json {
    if let Json::Object(entries) = &mut json {
        entries.retain(|_, entry| !entry.is_null() && *entry != json!([]) && *entry != "");
    }
    json
}
