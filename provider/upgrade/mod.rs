//! Upgrades of any Kubernetes cluster: Plans of Rancher's system-upgrade-controller, Gates between
//! waves, and the check that goes before both.

mod check;
mod digest;
mod edit;
mod gate;
mod job;
mod model;
mod pause;
mod plan;
mod preview;
mod progress;
mod readiness;
mod rerun;
mod rollout;
mod snapshot;
mod write;

use crate::resource::Package;

pub fn register(package: &mut Package) {
    package
        .resource::<model::Plan>()
        .resource::<gate::Gate>()
        .function::<readiness::GetReadiness>();
}
