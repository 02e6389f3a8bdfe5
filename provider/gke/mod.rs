//! GKE on Azure, through Google's GKE Multi-Cloud API.

mod access;
mod address;
mod azure_client;
mod blocks;
mod cluster;
mod common;
mod functions;
mod google;
mod inventory;
mod lifecycle;
mod mask;
mod node_pool;
mod object;
mod offer;
mod preflight;
mod query;
mod removal;
mod version;

pub use self::inventory::inventory;
use crate::resource::Package;

pub fn register(package: &mut Package) {
    package
        .platform::<google::Google>()
        .resource::<azure_client::AzureClient>()
        .resource::<cluster::AzureCluster>()
        .resource::<node_pool::AzureNodePool>()
        .function::<functions::GetAzureKubeconfig>()
        .function::<functions::GetAzureVersions>();
}
