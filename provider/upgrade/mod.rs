//! Node upgrades through Rancher's system-upgrade-controller, on any Kubernetes cluster.

mod check;
mod clusters;
mod digest;
mod model;
mod plan;
mod progress;
mod rollout;
mod write;

use crate::resource::Package;

pub fn register(package: &mut Package) {
    package.platform::<clusters::Clusters>().resource::<model::Plan>();
}
