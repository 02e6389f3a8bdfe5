//! `OksManifest` and the Kubernetes client under it, against a real API server.

mod cascades;
mod cli;
mod cluster;
mod contract;
mod controllers;
#[cfg(target_os = "linux")]
mod cost;
mod drift;
mod kubeconfigs;
mod lifecycle;
mod middleman;
mod outages;
mod reading;
mod safeguards;
mod secrecy;
mod takeover;
mod verification;
mod waiting;
