//! Outscale Kubernetes Service (OKS): projects, clusters, and node pools and manifests on those clusters.

mod access;
mod account;
mod changes;
mod client;
mod cluster;
mod credentials;
mod inventory;
mod kubeconfig;
mod lookups;
mod manifest;
mod node_pool;
mod pools;
mod profile;
mod project;
mod records;
mod rules;
mod session;
mod settings;

pub use self::inventory::inventory;
use crate::resource::Package;

pub fn register(package: &mut Package) {
    package
        .platform::<client::Oks>()
        .resource::<project::OksProject>()
        .resource::<cluster::OksCluster>()
        .resource::<node_pool::OksNodePool>()
        .resource::<manifest::OksManifest>()
        .function::<kubeconfig::GetOksKubeconfig>()
        .function::<lookups::GetOksQuotas>()
        .function::<lookups::GetOksCrdTemplates>();
}
