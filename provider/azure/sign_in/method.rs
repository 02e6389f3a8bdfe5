//! The ways to sign in, and which of them the settings choose.

use crate::azure::settings::Settings;
use crate::machine::variable;
use crate::operation::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Certificate,
    Secret,
    Oidc,
    WorkloadIdentity,
    ManagedIdentity,
    Cli,
}

impl Method {
    /// Picks the first method that is configured. If it fails no other is tried, because that could
    /// sign in as someone else.
    pub fn chosen_by(s: &Settings) -> Result<Self> {
        let methods = [
            (
                Self::Certificate,
                s.client_certificate.is_some() || s.client_certificate_path.is_some(),
            ),
            (Self::Secret, s.client_secret.is_some() || s.client_secret_file_path.is_some()),
            (Self::Oidc, s.use_oidc == Some(true)),
            (Self::WorkloadIdentity, s.use_aks_workload_identity == Some(true)),
            (Self::ManagedIdentity, s.use_msi == Some(true)),
            (Self::Cli, s.use_cli != Some(false)),
        ];
        let chosen = methods.into_iter().find_map(|(method, is_set)| is_set.then_some(method));
        chosen.ok_or_else(|| {
            Error::new("no way to sign in to Azure is configured").with_hint(ANY_WAY)
        })
    }

    pub fn name_and_hint(self) -> (&'static str, &'static str) {
        match self {
            Self::Certificate => {
                ("a certificate", "Check that the application has this certificate.")
            }
            Self::Secret => ("a client secret", "Check `tenantId`, `clientId` and `clientSecret`."),
            Self::Oidc => ("OIDC", "Check the application's federated credentials."),
            Self::WorkloadIdentity => ("workload identity", "Check the pod's service account."),
            Self::ManagedIdentity => {
                ("managed identity", "Check that this machine has the identity.")
            }
            Self::Cli => ("the `az` CLI", ANY_WAY),
        }
    }

    /// The setting or variable that chose this method.
    pub fn source(self, s: &Settings) -> String {
        let (key, name, value) = match self {
            Self::Certificate if s.client_certificate.is_some() => {
                ("clientCertificate", "ARM_CLIENT_CERTIFICATE", &s.client_certificate)
            }
            Self::Certificate => {
                ("clientCertificatePath", "ARM_CLIENT_CERTIFICATE_PATH", &s.client_certificate_path)
            }
            Self::Secret if s.client_secret.is_some() => {
                ("clientSecret", "ARM_CLIENT_SECRET", &s.client_secret)
            }
            Self::Secret => {
                ("clientSecretFilePath", "ARM_CLIENT_SECRET_FILE_PATH", &s.client_secret_file_path)
            }
            Self::Oidc => ("useOidc", "ARM_USE_OIDC", &None),
            Self::WorkloadIdentity => {
                ("useAksWorkloadIdentity", "ARM_USE_AKS_WORKLOAD_IDENTITY", &None)
            }
            Self::ManagedIdentity => ("useMsi", "ARM_USE_MSI", &None),
            Self::Cli => return "`az login`".to_owned(),
        };
        match variable(name) {
            Some(set) if value.as_ref().is_none_or(|value| *value == set) => name.to_owned(),
            _ => format!("`flotilla:azure.{key}`"),
        }
    }
}

const ANY_WAY: &str = "Run `az login`, or set ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET, \
    or configure another method in `flotilla:azure`.";
