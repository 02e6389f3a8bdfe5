//! `OksManifest` and the Kubernetes client under it, against a real API server.

mod cli;
mod cluster;
mod contract;
#[cfg(target_os = "linux")]
mod cost;
mod drift;
mod kubeconfigs;
mod lifecycle;
mod outages;
mod reading;
mod safeguards;
mod takeover;
mod waiting;
