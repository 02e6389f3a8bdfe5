//! The ports of an application or container.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::json::{items, items_mut, put, take, text};
use crate::resource::Flag::*;
use crate::resource::{Findings, choices, flags};

/// A port that a service listens on. `internalPort` and `protocol` identify it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    /// The port's ID.
    #[schemars(transform = flags([Output, Stable]))]
    id: Option<String>,
    /// The port's name. Qovery makes one up when it is unset.
    #[schemars(transform = ServerFilled)]
    name: Option<String>,
    /// The port that the container listens on.
    #[schemars(range(min = 1, max = 65535))]
    internal_port: u32,
    /// Whether it can be reached from the internet.
    publicly_accessible: bool,
    /// The port on the internet. Unset, it is 443 for HTTP and gRPC, and otherwise `internalPort`.
    /// A private port has none.
    #[schemars(range(min = 1, max = 65535), transform = ServerFilled)]
    external_port: Option<u32>,
    /// What is spoken on it.
    #[schemars(extend("default" = "HTTP"))]
    protocol: PortProtocol,
    /// Whether the service's own domain leads here. Qovery picks a port when none has this set.
    #[schemars(extend("default" = false))]
    is_default: bool,
    /// For a public HTTP or gRPC port: the path, or a regular expression, that requests must match.
    public_path: Option<String>,
    /// The path that the service gets in place of `publicPath`, such as `/api/$1`.
    public_path_rewrite: Option<String>,
}

choices! {
    /// What is spoken on a port.
    enum PortProtocol {
        Http = "HTTP",
        Grpc = "GRPC",
        Tcp = "TCP",
        Udp = "UDP",
    }
}

pub fn check(ports: &[Port], findings: &mut Findings) {
    for (at, port) in ports.iter().enumerate() {
        if port.external_port.is_some() && !port.publicly_accessible {
            findings
                .warn(&format!("ports[{at}].externalPort"), "has no effect on a private port")
                .given(&[&format!("ports[{at}].publiclyAccessible")]);
        }
    }
    let defaults = ports.iter().enumerate().filter(|(_, port)| port.is_default);
    for (at, _) in defaults.skip(1) {
        findings.fail(&format!("ports[{at}].isDefault"), "can be true for one port only");
    }
}

/// Undoes the two things that Qovery does to ports unasked, so that neither is a difference.
pub fn as_asked(live: &mut [Port], asked: &[Port]) {
    let left_to_qovery = !asked.is_empty() && !asked.iter().any(|port| port.is_default);
    for port in live {
        port.is_default &= !left_to_qovery;
        let twin = asked.iter().find(|asked| {
            (asked.internal_port, &asked.protocol) == (port.internal_port, &port.protocol)
        });
        if let Some(twin) =
            twin.filter(|twin| !twin.publicly_accessible && !port.publicly_accessible)
        {
            port.external_port = twin.external_port;
        }
    }
}

pub fn to_request(body: &mut Json, live: &Json) {
    let kept: Vec<Json> = items(&body["ports"]).iter().map(|port| port["id"].clone()).collect();
    let mut dropped: Vec<&Json> =
        items(&live["ports"]).iter().filter(|port| !kept.contains(&port["id"])).collect();
    for port in items_mut(body, "ports") {
        // A port with a new number or protocol is still the same port to Qovery.
        if port["id"].is_null()
            && let Some(at) = ["name", "internal_port"].into_iter().find_map(|field| {
                dropped.iter().position(|old| !port[field].is_null() && old[field] == port[field])
            })
        {
            let old = dropped.swap_remove(at);
            for field in ["id", "public_path", "public_path_rewrite"] {
                if port[field].is_null() && !old[field].is_null() {
                    put(port, field, old[field].clone());
                }
            }
        }
        if port["publicly_accessible"] != true {
            take(port, "external_port");
        } else if port["external_port"].is_null() {
            let is_web = matches!(text(&port["protocol"]), "HTTP" | "GRPC");
            let external = if is_web { 443.into() } else { port["internal_port"].clone() };
            put(port, "external_port", external);
        }
    }
    keep_default(body, items(&live["ports"]), "id");
}

/// When the request names no default port, the one that has the role keeps it.
pub fn keep_default(body: &mut Json, live: &[Json], identity: &str) {
    let is_default = |port: &&Json| port["is_default"] == true;
    let holder = live.iter().find(is_default).map(|port| &port[identity]);
    let claims = items(&body["ports"]).iter().filter(is_default).count();
    for port in items_mut(body, "ports") {
        // Two items claim the default when the program's new default meets one that it does not
        // list.
        if claims != 1 && Some(&port[identity]) == holder {
            let stays = claims == 0 && port["publicly_accessible"] != false;
            put(port, "is_default", stays.into());
        }
    }
}
