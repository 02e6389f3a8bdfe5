//! `OksManifest` and the Kubernetes client under it, against a real API server.

mod cli;
mod cluster;
mod drift;
mod lifecycle;
mod outages;
mod reading;
mod takeover;
mod waiting;
