//! Signs in to Microsoft Entra ID by the chosen method, and keeps a fresh token.

mod certificate;
mod cli;
mod federation;
mod managed_identity;
mod method;
mod sources;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use serde_json::Value as Json;

use self::method::Method;
use self::sources::{given_or_read, read_credential, required};
use super::settings::{Cloud, Settings};
use crate::machine::variable;
use crate::net::{Http, Token, TokenCache, TokenService, sign_in_failure};
use crate::operation::{Error, Operation, Result, redact};
use crate::resource::Identity;

const JWT_BEARER: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

pub struct SignIn {
    settings: Settings,
    method: Method,
    cloud: Cloud,
    http: Http,
    token: TokenCache,
}

impl SignIn {
    pub fn new(settings: Settings, cloud: Cloud, http: &Http) -> Result<Self> {
        let method = Method::chosen_by(&settings)?;
        // The client is built before `http` is cloned, so that both share one connection pool.
        http.client()?;
        Ok(Self { settings, method, cloud, http: http.clone(), token: TokenCache::default() })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A token for Resource Manager.
    pub async fn token(&self, op: &Operation, renew: bool) -> Result<String> {
        let resource = self.cloud.resource_manager.url().origin().ascii_serialization();
        self.token.get(op, renew, self.new_token(op, &resource)).await
    }

    /// A token for `resource`, which is a URL or an application's ID.
    pub async fn new_token(&self, op: &Operation, resource: &str) -> Result<Token> {
        let (name, hint) = self.method.name_and_hint();
        let token = Box::pin(self.fetch(op, resource)).await;
        token.map_err(|error| {
            sign_in_failure(error, hint).during(format!("signing in to Azure with {name}"))
        })
    }

    pub async fn identity(&self, op: &Operation) -> Result<Identity> {
        let token = self.token(op, false).await?;
        let claims = token.split('.').nth(1).and_then(|it| BASE64_URL_SAFE_NO_PAD.decode(it).ok());
        let claims: Json = serde_json::from_slice(&claims.unwrap_or_default()).unwrap_or_default();
        let principal = match claims["upn"].as_str().or(claims["unique_name"].as_str()) {
            Some(user) => user.to_owned(),
            None => match claims["appid"].as_str().map(str::to_owned).or(self.client_id()?) {
                Some(application) => format!("the application {application}"),
                None => format!("whoever {} stands for", self.method.name_and_hint().0),
            },
        };
        Ok(Identity { principal, source: self.method.source(&self.settings) })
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

    /// Files are read each time, because their owners rotate them.
    async fn fetch(&self, op: &Operation, resource: &str) -> Result<Token> {
        let (s, scope) = (&self.settings, format!("{resource}/.default"));
        let proof = match self.method {
            Method::Cli => return op.interruptible(cli::token(s, &scope)).await?,
            Method::ManagedIdentity => {
                let client_id = self.client_id()?;
                return managed_identity::token(op, &self.http, s, resource, client_id).await;
            }
            Method::Secret => {
                given_or_read(&s.client_secret, &s.client_secret_file_path)?.unwrap_or_default()
            }
            Method::Certificate => {
                let url = self.cloud.authority.join(&token_path(&self.tenant()?))?;
                certificate::assertion(s, &self.app()?, &url)?
            }
            Method::WorkloadIdentity => {
                const FILE: &str = "AZURE_FEDERATED_TOKEN_FILE";
                read_credential(&required(variable(FILE), FILE)?)?
            }
            Method::Oidc => {
                federation::token(op, &self.http, s, self.cloud.exchange_audience).await?
            }
        };
        redact::mask(&proof);

        let app = self.app()?;
        let mut form =
            vec![("grant_type", "client_credentials"), ("client_id", &app), ("scope", &scope)];
        match self.method {
            Method::Secret => form.push(("client_secret", &proof)),
            _ => form.extend([("client_assertion_type", JWT_BEARER), ("client_assertion", &proof)]),
        }
        let entra = TokenService::named("Entra ID").at(&self.http, self.cloud.authority.clone())?;
        Token::granted(op, entra.post(&token_path(&self.tenant()?)).form(&form)).await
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

fn token_path(tenant: &str) -> [&str; 4] {
    [tenant, "oauth2", "v2.0", "token"]
}
