//! Azure Kubernetes Fleet Manager: fleets, their members, and the runs that upgrade them.

mod arm;
mod auto_upgrade_profile;
mod clusters;
mod credentials;
mod fields;
mod fleet;
mod hub;
mod kubelogin;
mod member;
mod server_owned;
mod settings;
mod sign_in;
mod stages;
mod update_run;
mod update_strategy;

pub use self::clusters::inventory;
use crate::resource::Package;

const MODULE: &str = "azure";

pub fn register(package: &mut Package) {
    package
        .platform::<arm::Arm>()
        .resource::<fleet::Fleet>()
        .resource::<member::FleetMember>()
        .resource::<update_strategy::FleetUpdateStrategy>()
        .resource::<update_run::FleetUpdateRun>()
        .resource::<auto_upgrade_profile::FleetAutoUpgradeProfile>()
        .function::<clusters::GetClusterUpgrades>()
        .function::<credentials::GetFleetCredentials>();
}
