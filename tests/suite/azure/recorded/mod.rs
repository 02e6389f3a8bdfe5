//! Traffic recorded from the real Azure, played to the sandbox and to the provider.

mod provider;
mod sandbox;

use serde_json::Value as Json;

const ORIGIN: &str = "https://management.azure.com";
const FLEET: &str = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/cli-000001\
    /providers/Microsoft.ContainerService/fleets/fl-000002";

#[derive(Clone)]
struct Recorded {
    method: String,
    path: String,
    request: Json,
    response: Json,
}

fn recording(name: &str) -> Vec<Recorded> {
    let all = harness::contract::load(harness::specs().join(format!("azure/recorded/{name}.json")));
    let parse = |each: &Json| Recorded {
        method: each["request"]["method"].as_str().unwrap().to_owned(),
        path: url::Url::parse(each["request"]["url"].as_str().unwrap()).unwrap().path().to_owned(),
        request: each["request"].clone(),
        response: each["response"].clone(),
    };
    all.as_array().unwrap().iter().map(parse).collect()
}
