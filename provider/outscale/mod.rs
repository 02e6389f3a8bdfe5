//! Outscale Kubernetes Service (OKS): projects, clusters, and manifests on those clusters.

mod account;
mod changes;
mod client;
mod cluster;
mod credentials;
mod kubeconfig;
mod lookups;
mod manifest;
mod profile;
mod project;
mod records;
mod rules;
mod session;
mod settings;

use crate::resource::Package;

pub fn register(package: &mut Package) {
    package
        .platform::<client::Oks>()
        .resource::<project::OksProject>()
        .resource::<cluster::OksCluster>()
        .resource::<manifest::OksManifest>()
        .function::<kubeconfig::GetOksKubeconfig>()
        .function::<lookups::GetOksQuotas>()
        .function::<lookups::GetOksCrdTemplates>();
}
