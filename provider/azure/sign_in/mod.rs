//! Picks a sign-in method from the settings, and keeps a fresh token.

mod assertion;
mod certificate;
mod cli;
mod sources;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use azure_core::credentials::{AccessToken, TokenCredential};
use azure_core::time::OffsetDateTime;
use azure_identity::{
    AzurePipelinesCredential, AzurePipelinesCredentialOptions, ClientAssertionCredential,
    ClientAssertionCredentialOptions, ClientSecretCredential, ClientSecretCredentialOptions,
    ManagedIdentityCredential, ManagedIdentityCredentialOptions, UserAssignedId,
};
use tokio::sync::Mutex;
use url::Url;

use self::assertion::Assertion;
use self::sources::{given_or_read, identity_endpoint, read_credential, required};
use self::transport::{Route, Transport};
use super::settings::{Cloud, Settings};
use crate::machine::variable;
use crate::net::{Endpoint, Http};
use crate::operation::{During, Error, ErrorKind, Operation, Result, redact};

/// A token is renewed this long before it expires, or half-way if it is short-lived.
const RENEWAL_MARGIN: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Certificate,
    Secret,
    Oidc,
    WorkloadIdentity,
    ManagedIdentity,
    Cli,
}

impl Method {
    /// The first that is configured. If it fails no other is tried: that would be someone else.
    fn chosen_by(s: &Settings) -> Result<Self> {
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

    fn name_and_hint(self) -> (&'static str, &'static str) {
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
}

const ANY_WAY: &str = "Run `az login`, or set ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET, \
    or configure another method in `flotilla:azure`.";

pub struct SignIn {
    settings: Settings,
    method: Method,
    authority: Endpoint,
    scope: String,
    client: reqwest::Client,
    /// The token and when to renew it, by the wall clock, which runs on while a laptop sleeps.
    token: Mutex<Option<(String, OffsetDateTime)>>,
}

impl SignIn {
    pub fn new(settings: Settings, cloud: &Cloud, http: &Http) -> Result<Self> {
        Ok(Self {
            method: Method::chosen_by(&settings)?,
            settings,
            authority: cloud.authority.clone(),
            scope: format!(
                "{}/.default",
                cloud.resource_manager.url().origin().ascii_serialization()
            ),
            client: http.client()?,
            token: Mutex::default(),
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A token for Resource Manager. Concurrent calls share one sign-in.
    pub async fn token(&self, op: &Operation, renew: bool) -> Result<String> {
        let mut cached = op.interruptible(self.token.lock()).await?;
        if let Some((token, renew_at)) = &*cached
            && !renew
            && OffsetDateTime::now_utc() < *renew_at
        {
            return Ok(token.clone());
        }
        let step = format!("signing in to Azure with {}", self.method.name_and_hint().0);
        let fresh = op.interruptible(self.fetch()).await.flatten().during(step)?;
        let lifetime = (fresh.expires_on - OffsetDateTime::now_utc()).unsigned_abs();
        let token = fresh.token.secret().to_owned();
        *cached = Some((token.clone(), fresh.expires_on - RENEWAL_MARGIN.min(lifetime / 2)));
        Ok(token)
    }

    /// The subscription of the settings, or else of the `az` CLI if that is who signs in.
    pub async fn subscription(&self, op: &Operation) -> Result<String> {
        let hint = "Set ARM_SUBSCRIPTION_ID, or `subscriptionId` in `flotilla:azure`.";
        match &self.settings.subscription_id {
            Some(subscription) => Ok(subscription.trim().to_owned()),
            None if self.method == Method::Cli => {
                op.interruptible(cli::subscription()).await?.map_err(|error| error.with_hint(hint))
            }
            None => Err(Error::new("no Azure subscription is configured").with_hint(hint)),
        }
    }

    /// Makes a new credential each time, so that rotated files are read and no cache answers.
    async fn fetch(&self) -> Result<AccessToken> {
        let transport = Arc::new(self.transport()?);
        let credential = self.credential(&transport)?;
        credential.get_token(&[&self.scope], None).await.map_err(|error| {
            let kind = if transport.met_outage() { ErrorKind::Passing } else { ErrorKind::Final };
            explained(error).with_kind(kind).with_hint(self.method.name_and_hint().1)
        })
    }

    fn transport(&self) -> Result<Transport> {
        Ok(match self.method {
            Method::Cli => Transport::new(self.client.clone(), Route::AsAsked),
            Method::ManagedIdentity => {
                // A proxy cannot reach this machine's identity service.
                let direct = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(30));
                let direct = direct
                    .redirect(reqwest::redirect::Policy::none())
                    .build()
                    .map_err(|error| Error::from_cause(&error))?;
                let endpoint = self.settings.msi_endpoint.as_deref().map(identity_endpoint);
                Transport::new(
                    direct,
                    endpoint.transpose()?.map_or(Route::AsAsked, Route::Identity),
                )
            }
            _ => Transport::new(self.client.clone(), Route::Entra(self.token_url()?)),
        })
    }

    fn credential(&self, transport: &Arc<Transport>) -> Result<Arc<dyn TokenCredential>> {
        let (s, client_options) = (&self.settings, transport.client_options());
        let assertion = match self.method {
            Method::Cli => return cli::credential(s),
            Method::ManagedIdentity => {
                let user_assigned_id = self.client_id()?.map(UserAssignedId::ClientId);
                let options = ManagedIdentityCredentialOptions { user_assigned_id, client_options };
                return Ok(ManagedIdentityCredential::new(Some(options)).map_err(explained)?);
            }
            Method::Secret => {
                let secret = given_or_read(&s.client_secret, &s.client_secret_file_path)?;
                let secret = secret.inspect(|secret| redact::remember(secret)).unwrap_or_default();
                let options = Some(ClientSecretCredentialOptions { client_options });
                let made = ClientSecretCredential::new(
                    &self.tenant()?,
                    self.app()?,
                    secret.into(),
                    options,
                );
                return Ok(made.map_err(explained)?);
            }
            Method::Certificate => {
                Assertion::known(certificate::assertion(s, &self.app()?, &self.token_url()?)?)
            }
            Method::WorkloadIdentity => {
                let path = variable("AZURE_FEDERATED_TOKEN_FILE");
                Assertion::known(read_credential(&required(path, "AZURE_FEDERATED_TOKEN_FILE")?)?)
            }
            Method::Oidc => match (
                given_or_read(&s.oidc_token, &s.oidc_token_file_path)?,
                &s.ado_pipeline_service_connection_id,
            ) {
                (Some(token), _) => Assertion::known(token),
                (None, Some(connection)) => return self.pipelines(connection, transport),
                (None, None) => Assertion::from_github(s, transport.clone())?,
            },
        };
        let options = Some(ClientAssertionCredentialOptions { client_options });
        let made = ClientAssertionCredential::new(self.tenant()?, self.app()?, assertion, options);
        Ok(made.map_err(explained)?)
    }

    fn pipelines(
        &self,
        connection: &str,
        via: &Arc<Transport>,
    ) -> Result<Arc<dyn TokenCredential>> {
        const URL: &str = "SYSTEM_OIDCREQUESTURI";
        Endpoint::parse(&required(variable(URL), URL)?, URL)?;
        let job_token = required(self.settings.oidc_request_token.clone(), "SYSTEM_ACCESSTOKEN")?;
        let credential_options =
            ClientAssertionCredentialOptions { client_options: via.client_options() };
        let options = Some(AzurePipelinesCredentialOptions { credential_options });
        let made = AzurePipelinesCredential::new(
            self.tenant()?,
            self.app()?,
            connection,
            job_token,
            options,
        );
        Ok(made.map_err(explained)?)
    }

    fn token_url(&self) -> Result<Url> {
        self.authority.join(&[&self.tenant()?, "oauth2", "v2.0", "token"])
    }

    fn tenant(&self) -> Result<String> {
        let tenant = self.settings.tenant_id.clone().or_else(|| self.pods("AZURE_TENANT_ID"));
        required(tenant, "`azure.tenantId` or ARM_TENANT_ID")
    }

    fn app(&self) -> Result<String> {
        required(self.client_id()?, "`azure.clientId` or ARM_CLIENT_ID")
    }

    fn client_id(&self) -> Result<Option<String>> {
        let given = given_or_read(&self.settings.client_id, &self.settings.client_id_file_path)?;
        Ok(given.or_else(|| self.pods("AZURE_CLIENT_ID")))
    }

    /// A variable that AKS sets in a pod, if workload identity is the method.
    fn pods(&self, name: &str) -> Option<String> {
        variable(name).filter(|_| self.method == Method::WorkloadIdentity)
    }
}

fn explained(error: azure_core::Error) -> Error {
    Error::from_cause(&error)
}
