//! Node upgrades by Rancher's system-upgrade-controller.

use crate::resource::Package;

pub fn register(_package: &mut Package) {}
