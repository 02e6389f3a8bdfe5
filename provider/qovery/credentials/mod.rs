//! What Qovery signs in to a cloud with, one resource for each cloud.

mod aws;
mod azure;
mod gcp;
mod on_premise;
mod scaleway;

pub use aws::{AwsCredentials, EksAnywhereVsphereCredentials};
pub use azure::AzureCredentials;
pub use gcp::GcpCredentials;
pub use on_premise::OnPremiseCredentials;
pub use scaleway::ScalewayCredentials;
