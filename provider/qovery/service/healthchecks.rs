//! The probes of an application, container or job.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::resource::Flag::*;
use crate::resource::{Findings, choices};

/// How Kubernetes tells that an instance works. `{}` means no probes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Healthchecks {
    /// An instance gets traffic only while this passes.
    readiness_probe: Option<Probe>,
    /// An instance is restarted when this fails.
    liveness_probe: Option<Probe>,
}

/// A check that is repeated on each instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Probe {
    /// What is checked.
    r#type: ProbeType,
    /// The seconds between an instance's start and the first check.
    #[schemars(extend("default" = 30))]
    initial_delay_seconds: u32,
    /// The seconds between checks.
    #[schemars(range(min = 1), extend("default" = 10))]
    period_seconds: u32,
    /// The seconds after which a check has failed.
    #[schemars(range(min = 1), extend("default" = 5))]
    timeout_seconds: u32,
    /// How many checks in a row must pass after a failure.
    #[schemars(range(min = 1), extend("default" = 1))]
    success_threshold: u32,
    /// How many checks in a row must fail before the probe does.
    #[schemars(range(min = 1), extend("default" = 9))]
    failure_threshold: u32,
}

/// What a probe checks. Set exactly one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct ProbeType {
    /// A port accepts connections.
    #[schemars(transform = AlwaysManaged)]
    tcp: Option<TcpProbe>,
    /// A GET succeeds.
    #[schemars(transform = AlwaysManaged)]
    http: Option<HttpProbe>,
    /// The gRPC health service says that it is serving.
    #[schemars(transform = AlwaysManaged)]
    grpc: Option<GrpcProbe>,
    /// A command exits with 0.
    #[schemars(transform = AlwaysManaged)]
    exec: Option<ExecProbe>,
}

/// A probe that opens a connection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct TcpProbe {
    /// The port to connect to.
    #[schemars(range(min = 1, max = 65535))]
    port: u32,
    /// The host to connect to, if not the instance itself.
    host: Option<String>,
}

/// A probe that sends a GET.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct HttpProbe {
    /// The port to send it to.
    #[schemars(range(min = 1, max = 65535))]
    port: u32,
    /// Whether to use TLS.
    #[schemars(extend("default" = "HTTP"))]
    scheme: ProbeScheme,
    /// The path to ask for.
    #[schemars(extend("default" = "/"))]
    path: String,
}

choices! {
    /// The protocol of an HTTP probe.
    enum ProbeScheme {
        Http = "HTTP",
        Https = "HTTPS",
    }
}

/// A probe that calls the standard gRPC health service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct GrpcProbe {
    /// The port to call.
    #[schemars(range(min = 1, max = 65535))]
    port: u32,
    /// The service to ask about, if not the server as a whole.
    service: Option<String>,
}

/// A probe that runs a command in the container.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct ExecProbe {
    /// The program and its arguments. No shell is involved.
    #[schemars(length(min = 1), transform = Wire("command"))]
    commands: Vec<String>,
}

impl Healthchecks {
    pub fn check(&self, findings: &mut Findings) {
        let probes =
            [("readinessProbe", &self.readiness_probe), ("livenessProbe", &self.liveness_probe)];
        for (probe, _) in probes.into_iter().filter(|(_, probe)| probe.is_some()) {
            let types = ["tcp", "http", "grpc", "exec"];
            let paths = types.map(|name| format!("healthchecks.{probe}.type.{name}"));
            findings.exactly_one(&paths.each_ref().map(String::as_str));
        }
    }
}
