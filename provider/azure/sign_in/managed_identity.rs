//! The identity that Azure gives a virtual machine, an App Service or Cloud Shell.

use crate::azure::settings::Settings;
use crate::machine::variable;
use crate::net::{Endpoint, Http, Token, TokenService, secret_header};
use crate::operation::{Operation, Result};

const OF_VIRTUAL_MACHINES: &str = "http://169.254.169.254/metadata/identity/oauth2/token";

pub async fn token(
    op: &Operation,
    http: &Http,
    settings: &Settings,
    resource: &str,
    client_id: Option<String>,
) -> Result<Token> {
    let mut service = TokenService::named("the identity service");
    service.headers.insert("metadata", http::HeaderValue::from_static("true"));
    let app_secret = variable("IDENTITY_HEADER");
    if let Some(secret) = &app_secret {
        service.headers.insert("x-identity-header", secret_header("", secret)?);
    }
    let http = http.without_proxies();
    let of_app = variable("IDENTITY_ENDPOINT").filter(|_| app_secret.is_some());
    let endpoint = match (&settings.msi_endpoint, of_app, variable("MSI_ENDPOINT")) {
        (Some(url), ..) => chosen_endpoint(url)?,
        (None, Some(url), _) => Endpoint::of_metadata(&url, "IDENTITY_ENDPOINT")?,
        // Cloud Shell takes a form, and has only the identity of its user.
        (None, None, Some(url)) => {
            let shell = service.at(&http, Endpoint::of_metadata(&url, "MSI_ENDPOINT")?)?;
            return Token::granted(op, shell.post(&[]).form(&[("resource", resource)])).await;
        }
        (None, None, None) => Endpoint::of_metadata(OF_VIRTUAL_MACHINES, "its address")?,
    };
    let api = service.at(&http, endpoint)?;
    let mut request = api.get(&[]).query("api-version", "2019-08-01").query("resource", resource);
    if let Some(client_id) = &client_id {
        request = request.query("client_id", client_id);
    }
    Token::granted(op, request).await
}

/// A setting may use plain http only on an address that never leaves the machine.
fn chosen_endpoint(url: &str) -> Result<Endpoint> {
    const SETTING: &str = "`azure.msiEndpoint`";
    let link_local = Endpoint::of_metadata(url, SETTING).ok().filter(Endpoint::is_link_local);
    link_local.map_or_else(|| Endpoint::parse(url, SETTING), Ok)
}
