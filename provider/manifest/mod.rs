//! Keeps Kubernetes objects as a manifest describes them. `Manifest` does that on any cluster, and
//! Outscale's `OksManifest` uses the same engine.

mod cascade;
mod cluster;
mod definitions;
mod dependents;
mod documents;
mod found;
mod inventory;
mod object;
pub mod observe;
pub mod recovery;
mod refused;
pub mod removal;
mod resource;
mod rollout;
mod secrets;
mod spec;
mod spelling;
pub mod trial;
mod wait_for;

pub use self::cascade::claims_within;
pub use self::cluster::{Cluster, kept_uids};
pub use self::documents::Documents;
pub use self::inventory::Inventory;
pub use self::object::ManifestObject;
pub use self::rollout::Rollout;
pub use self::spec::{Contents, Spec};
use crate::resource::Package;

pub fn register(package: &mut Package) {
    package.resource::<resource::Manifest>();
}
