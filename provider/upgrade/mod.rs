//! Node upgrades through Rancher's system-upgrade-controller, on any Kubernetes cluster.

mod check;
mod clusters;
mod digest;
mod edit;
mod job;
mod model;
mod pause;
mod plan;
mod preview;
mod progress;
mod rerun;
mod rollout;
mod snapshot;
mod write;

use crate::resource::Package;

pub fn register(package: &mut Package) {
    package.platform::<clusters::Clusters>().resource::<model::Plan>();
}
