//! The ports of a Helm release: a map in the inputs, a list in Qovery.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::json::{self, convert, entries, items, put, remove, take, text};
use crate::qovery::service::ports::keep_default;
use crate::resource::{Findings, choices};

/// Where Qovery's own list is kept while `ports` holds the map.
const LISTED: &str = "listed_ports";

/// A port of one of the chart's Kubernetes services, opened to the internet.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HelmPort {
    /// The name of the Kubernetes service.
    #[schemars(length(min = 1))]
    service_name: String,
    /// The namespace of the Kubernetes service, if not the environment's.
    namespace: Option<String>,
    /// The port of the Kubernetes service.
    #[schemars(range(min = 1, max = 65535))]
    internal_port: u32,
    /// The port on the internet.
    #[schemars(range(min = 1, max = 65535), extend("default" = 443))]
    external_port: u32,
    /// What is spoken on it.
    #[schemars(extend("default" = "HTTP"))]
    protocol: HelmPortProtocol,
    /// Whether the release's own domain leads here. Qovery picks a port when none has this set.
    #[schemars(extend("default" = false))]
    is_default: bool,
}

choices! {
    /// What is spoken on a Helm release's port.
    enum HelmPortProtocol {
        Http = "HTTP",
        Grpc = "GRPC",
    }
}

pub fn check(ports: &BTreeMap<String, HelmPort>, findings: &mut Findings) {
    if ports.values().filter(|port| port.is_default).count() > 1 {
        findings.fail("ports", "can have `isDefault` on one port only");
    }
}

/// The default port that Qovery picks by itself is no difference.
pub fn as_asked(live: &mut BTreeMap<String, HelmPort>, asked: &BTreeMap<String, HelmPort>) {
    if !asked.is_empty() && !asked.values().any(|port| port.is_default) {
        live.values_mut().for_each(|port| port.is_default = false);
    }
}

/// The console can also aim a port at pods by their labels, which no input can say.
fn has_selectors(port: &Json) -> bool {
    port["port_type"] == "SERVICE_SELECTORS" || port["service_name"].is_null()
}

pub fn from_answer(answer: &mut Json) {
    let listed = take(answer, "ports");
    let by_name = items(&listed).iter().filter(|port| !has_selectors(port)).map(|port| {
        let unnamed = || format!("p{}", port["internal_port"]);
        let name = Some(text(&port["name"])).filter(|name| !name.is_empty());
        (name.map_or_else(unnamed, str::to_owned), port.clone())
    });
    put(answer, "ports", json::object(by_name));
    put(answer, LISTED, listed);
}

pub fn to_request(body: &mut Json, live: &Json) {
    let listed = items(&live[LISTED]);
    convert(body, "ports", "ports", |by_name| {
        let named = entries(&by_name).map(|(name, port)| {
            let mut port = port.clone();
            put(&mut port, "name", name.as_str().into());
            port
        });
        let others = listed.iter().filter(|port| has_selectors(port)).cloned().map(|mut port| {
            remove(&mut port, &["id", "port_type"]);
            port
        });
        named.chain(others).collect()
    });
    remove(body, &[LISTED]);
    keep_default(body, listed, "name");
}
