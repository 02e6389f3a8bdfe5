//! Qovery: clusters, and the environments and services that run on them.

mod advanced_settings;
mod alerts;
mod api_token;
mod argocd;
mod calendar;
mod client;
mod cluster;
mod contents;
mod credentials;
mod custom_role;
mod database;
mod deployment;
mod deployment_stage;
mod environment;
mod environment_clone;
mod git_token;
mod groups;
mod key_file;
mod organization;
mod organization_member;
mod placement;
mod project;
mod record;
mod registry;
mod revision;
mod rules;
mod server_owned;
mod service;
mod unshipped;
mod variables;

pub use self::cluster::inventory;
use self::record::Stored;
use crate::resource::Package;

pub fn register(package: &mut Package) {
    package
        .platform::<client::Qovery>()
        .resource::<organization::Organization>()
        .resource::<organization_member::OrganizationMember>()
        .resource::<custom_role::CustomRole>()
        .resource::<api_token::ApiToken>()
        .resource::<Stored<credentials::AwsCredentials>>()
        .resource::<Stored<credentials::AzureCredentials>>()
        .resource::<Stored<credentials::EksAnywhereVsphereCredentials>>()
        .resource::<Stored<credentials::GcpCredentials>>()
        .resource::<Stored<credentials::OnPremiseCredentials>>()
        .resource::<Stored<credentials::ScalewayCredentials>>()
        .resource::<Stored<registry::ContainerRegistry>>()
        .resource::<Stored<registry::HelmRepository>>()
        .resource::<Stored<git_token::GitToken>>()
        .resource::<Stored<groups::AnnotationsGroup>>()
        .resource::<Stored<groups::LabelsGroup>>()
        .resource::<cluster::Cluster>()
        .resource::<cluster::ClusterDnsProvider>()
        .resource::<argocd::ArgocdCredentials>()
        .resource::<argocd::ArgocdDestinationClusterMapping>()
        .resource::<project::Project>()
        .resource::<environment::Environment>()
        .resource::<environment_clone::EnvironmentClone>()
        .resource::<variables::EnvironmentVariable>()
        .resource::<rules::EnvironmentRule>()
        .resource::<rules::ProjectRule>()
        .resource::<alerts::Webhook>()
        .resource::<Stored<alerts::AlertReceiver>>()
        .resource::<Stored<alerts::AlertRule>>()
        .resource::<database::Database>()
        .resource::<deployment_stage::DeploymentStage>()
        .resource::<deployment::Deployment>();
    service::register(package);
    package.function::<cluster::GetClusterKubeconfig>();
}
