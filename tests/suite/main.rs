//! Every black-box test, in one binary so that it links once.

mod azure;
mod cases;
mod compatibility;
mod conformance;
mod contract;
mod doctor;
mod engine;
mod estate;
mod faults;
mod gke;
mod import_ids;
mod kubernetes;
mod legacy;
mod lifecycle;
mod network;
mod outscale;
mod packaging;
mod qovery;
mod recovery;
mod sandbox;
mod schema;
#[cfg(target_os = "linux")]
mod strays;
mod upgrade;
