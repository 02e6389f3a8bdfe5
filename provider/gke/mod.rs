//! GKE on Azure, through Google's GKE Multi-Cloud API.

mod address;
mod azure_client;
mod blocks;
mod cluster;
mod common;
mod functions;
mod google;
mod lifecycle;
mod mask;
mod node_pool;
mod object;
mod query;
mod removal;
mod version;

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
