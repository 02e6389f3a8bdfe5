//! Every black-box test, in one binary so that it links once.

mod azure;
mod cases;
mod conformance;
mod contract;
mod faults;
mod gke;
mod kubernetes;
mod legacy;
mod outscale;
mod qovery;
mod recovery;
mod sandbox;
mod upgrade;
