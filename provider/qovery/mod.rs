//! Qovery.

use crate::resource::Package;

pub fn register(_package: &mut Package) {}
