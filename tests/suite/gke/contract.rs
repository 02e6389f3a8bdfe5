//! Holds the provider's requests and the sandbox's answers against Google's API definition.

use std::collections::BTreeSet;

use harness::Exchange;
use harness::contract::{Contract, load};
use regex::Regex;

use super::*;

/// The definition: routes, and protobuf messages with their JSON names.
struct Definition(Json);

impl Definition {
    fn load() -> Self {
        Self(load(harness::specs().join("gke/gkemulticloud-v1-azure.json")))
    }

    /// Each message as a JSON schema: under `whole` with its required fields, and under `part` without.
    fn schemas(&self) -> Contract {
        let all = |view: &str| -> Json {
            let messages = self.0["messages"].as_object().unwrap().iter();
            let schema = |fields: &Json| {
                let fields = fields.as_object().unwrap();
                let required =
                    fields.iter().filter(|(_, f)| view == "whole" && f["behavior"] == "REQUIRED");
                let properties =
                    fields.iter().map(|(name, f)| (name.clone(), self.field_schema(view, f)));
                json!({
                    "type": "object",
                    "required": required.map(|(name, _)| name.as_str()).collect::<Json>(),
                    "properties": properties.collect::<Json>(),
                })
            };
            messages.map(|(name, fields)| (name.clone(), schema(fields))).collect()
        };
        Contract::new(json!({ "whole": all("whole"), "part": all("part") }))
    }

    fn field_schema(&self, view: &str, field: &Json) -> Json {
        let one = match field["type"].as_str().unwrap() {
            "string" | "google.protobuf.Timestamp" => json!({ "type": "string" }),
            "bool" => json!({ "type": "boolean" }),
            "int32" => json!({ "type": "integer" }),
            "int64" => json!({ "type": ["integer", "string"], "pattern": "^[0-9]+$" }),
            "map<string,string>" => json!({ "additionalProperties": { "type": "string" } }),
            name => match self.0["enums"][name].as_object() {
                Some(values) => json!({ "enum": values.keys().collect::<Vec<_>>() }),
                None if name.starts_with("google.") => json!({ "type": "object" }),
                None => json!({ "$ref": format!("#/{view}/{name}") }),
            },
        };
        if field["repeated"] == true { json!({ "type": "array", "items": one }) } else { one }
    }

    fn method_of(&self, exchange: &Exchange) -> (&str, &Json) {
        let variable = Regex::new(r"\{[a-z_.]+=|\}").unwrap();
        let found = self.0["methods"].as_object().unwrap().iter().find(|(_, method)| {
            let pattern = variable.replace_all(method["path"].as_str().unwrap(), "");
            let pattern = Regex::new(&format!("^{}$", pattern.replace('*', "[^/:]+"))).unwrap();
            method["method"] == *exchange.method && pattern.is_match(&exchange.path)
        });
        let (name, method) = found.unwrap_or_else(|| panic!("no route {}", exchange.line()));
        (name, method)
    }

    fn violations(&self, schemas: &mut Contract, exchange: &Exchange) -> BTreeSet<String> {
        let (name, method) = self.method_of(exchange);
        let request = &self.0["messages"][method["request"].as_str().unwrap_or_default()];
        let mut found = BTreeSet::new();
        let declared =
            |key: &&String| method["query"].as_array().is_some_and(|q| q.contains(&json!(key)));
        found.extend(exchange.query.keys().filter(|key| !declared(key)).cloned());
        if let Some(mask) = exchange.query.get("updateMask") {
            // The paths that can be updated are given only in the mask's description.
            let listed = request["updateMask"]["description"].as_str().unwrap();
            let listed = listed.replace("azureClient", "azure_client");
            let listed: Vec<_> = listed.split(' ').map(|word| word.trim_end_matches('.')).collect();
            found.extend(mask.split(',').filter(|path| !listed.contains(path)).map(str::to_owned));
        }
        if let Some(message) =
            method["body"].as_str().and_then(|body| request[body]["type"].as_str())
        {
            let view = if exchange.method == "PATCH" { "part" } else { "whole" };
            found.extend(schemas.violations(&format!("/{view}/{message}"), &exchange.body));
        }
        let mut answer = exchange.answer.clone();
        match method["response"].as_str() {
            _ if exchange.status != Some(200) => {}
            Some("google.longrunning.Operation") | None => {
                for part in ["metadata", "response"] {
                    let packed = answer[part].as_object_mut().and_then(|any| any.remove("@type"));
                    let packed = packed.unwrap_or_default();
                    let message =
                        packed.as_str().and_then(|url| url.split_once("gkemulticloud.v1."));
                    if let Some((_, message)) = message {
                        found.extend(
                            schemas.violations(&format!("/whole/{message}"), &answer[part]),
                        );
                    }
                }
            }
            Some(message) => {
                found.extend(schemas.violations(&format!("/whole/{message}"), &answer))
            }
        }
        found.iter().map(|violation| format!("{name}: {violation}")).collect()
    }
}

/// The inputs of a conformance file, which sets every property that can be set together.
fn fullest(resource: &str, patch: Json) -> Json {
    merged(&load(format!("tests/conformance/gke/{resource}.yaml"))["inputs"], &patch)
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn every_request_and_answer_fits_the_definition() {
    let definition = Definition::load();
    let gke = Gke::start();
    let named =
        json!({ "name": "shop", "client": "login", "fleet": { "project": PROJECT_NUMBER } });
    let mut login = gke.client().created(fullest("AzureClient", json!({ "name": "login" })));
    let mut shop = gke.cluster().created(fullest("AzureCluster", named));
    let full_pool = fullest("AzureNodePool", json!({ "name": "workers", "cluster": "shop" }));
    let mut workers = gke.pool().created(full_pool.clone());

    let new_key = json!({ "authorizedKey": "ssh-rsa BBBB" });
    let cluster_edit = json!({
        "description": null, "annotations": null, "client": null,
        "azureServicesAuthentication": { "tenantId": "t", "applicationId": "a" },
        "authorization": { "adminUsers": [{ "username": "a@example.com" }], "adminGroups": null },
        "controlPlane": {
            "version": "1.35.3-gke.300", "vmSize": "Standard_DS4_v2", "sshConfig": new_key,
            "rootVolume": { "sizeGib": 99 }, "proxyConfig": null,
        },
        "loggingConfig": { "componentConfig": { "enableComponents": ["SYSTEM_COMPONENTS"] } },
        "monitoringConfig": { "managedPrometheusConfig": { "enabled": false } },
    });
    shop.up(&merged(&shop.saved().inputs, &cluster_edit)).unwrap();
    let pool_edit = json!({
        "version": NEW, "annotations": null, "management": { "autoRepair": false },
        "autoscaling": { "minNodeCount": 2, "maxNodeCount": 4 }, "config": { "sshConfig": new_key },
        "ignoreErrors": true,
    });
    workers.up(&merged(&full_pool, &pool_edit)).unwrap();
    let masks = masks_since(&gke.sandbox, 0);
    assert_eq!(masks.iter().map(|mask| mask.split(',').count()).collect::<Vec<_>>(), [13, 6]);

    gke.plugin.invoke("gke:getAzureKubeconfig", json!({ "name": "shop" })).unwrap();
    gke.plugin.list("gke:AzureClient", json!({})).unwrap();
    gke.plugin.list("gke:AzureCluster", json!({})).unwrap();
    gke.plugin.list("gke:AzureNodePool", json!({ "cluster": "shop" })).unwrap();
    for resource in [&mut workers, &mut shop, &mut login] {
        resource.destroy().unwrap();
    }

    let (mut schemas, log) = (definition.schemas(), gke.sandbox.requests());
    let found = log.iter().flat_map(|each| definition.violations(&mut schemas, each));
    assert_eq!(found.collect::<BTreeSet<_>>(), [].into());
    let called: BTreeSet<_> = log.iter().map(|each| definition.method_of(each).0).collect();
    assert_eq!(called.len(), 17, "{called:?}");

    // The check can fail.
    let mut bad = log.into_iter().find(|each| each.method == "PATCH").unwrap();
    bad.query.insert("updateMask".into(), "control_plane.tags".into());
    bad.body["controlPlane"]["vmsize"] = "x".into();
    assert_eq!(definition.violations(&mut schemas, &bad).len(), 2);
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn every_field_of_the_definition_is_a_property() {
    let definition = Definition::load();
    let renamed = [
        ("azureClient", "client"),
        ("pemCertificate", "certificate"),
        ("workloadIdentityConfig", "workloadIdentityConfigs"),
    ];
    let schema = harness::schema();
    let roots = ["AzureClient", "AzureCluster", "AzureNodePool"];
    let mut pending =
        roots.map(|name| (name, &schema["resources"][format!("flotilla:gke:{name}")])).to_vec();
    let mut missing = Vec::new();
    while let Some((message, declared)) = pending.pop() {
        for (name, field) in definition.0["messages"][message].as_object().into_iter().flatten() {
            let ours =
                renamed.iter().find(|pair| pair.0 == name).map_or(name.as_str(), |pair| pair.1);
            let Some(property) = declared["properties"].get(ours) else {
                missing.push(format!("{message}.{name}"));
                continue;
            };
            if let Some(reference) =
                property["$ref"].as_str().or(property["items"]["$ref"].as_str())
            {
                let nested = &schema["types"][reference.trim_start_matches("#/types/")];
                pending.push((field["type"].as_str().unwrap(), nested));
            }
        }
    }
    // That one is for attached clusters, which share the message.
    assert_eq!(missing, ["MonitoringConfig.cloudMonitoringConfig"]);
}
