//! Borrows the sign-in of the `az` CLI.

use std::io::ErrorKind;

use jiff::Timestamp;
use serde_json::Value as Json;

use super::method::Method;
use crate::azure::settings::Settings;
use crate::machine::variable;
use crate::net::{Token, sign_in_helper};
use crate::operation::{Error, Result};

const PROGRAM: &str = if cfg!(windows) { "az.cmd" } else { "az" };

/// `az` keeps tokens itself, so it is simply asked each time.
pub async fn token(settings: &Settings, scope: &str) -> Result<Token> {
    let mut arguments = vec!["account", "get-access-token", "-o", "json", "--scope", scope];
    // `az` refuses a subscription together with a tenant.
    match (&settings.tenant_id, &settings.subscription_id) {
        (Some(tenant), _) => arguments.extend(["--tenant", as_argument("tenantId", tenant)?]),
        (None, Some(id)) => {
            arguments.extend(["--subscription", as_argument("subscriptionId", id)?])
        }
        (None, None) => {}
    }
    let granted = az(&arguments).await.map_err(|it| it.with_hint(Method::Cli.name_and_hint().1))?;
    let expires_at = granted["expires_on"].as_i64().and_then(|at| Timestamp::from_second(at).ok());
    match (granted["accessToken"].as_str(), expires_at) {
        (Some(secret), Some(expires_at)) => Ok(Token { secret: secret.to_owned(), expires_at }),
        _ => Err(Error::new("`az` gave no token with an `expires_on`")
            .with_hint("Use version 2.54 or later of the Azure CLI.")),
    }
}

/// The subscription that `az account set` chose.
pub async fn subscription() -> Result<String> {
    let account = az(&["account", "show", "-o", "json"]).await;
    let id = account.and_then(|account| {
        account["id"].as_str().map(str::to_owned).ok_or_else(|| Error::new("it printed no `id`"))
    });
    id.map_err(|error| error.during("`az account show` named no subscription"))
}

/// `az` would take a leading `-` for an option, and an `@` for a file to read.
fn as_argument<'a>(setting: &str, value: &'a str) -> Result<&'a str> {
    let is_plain = |c: char| c.is_alphanumeric() || ".-_ ".contains(c);
    match value.chars().all(is_plain) && !value.starts_with('-') {
        true => Ok(value),
        false => Err(Error::new(format!("`{setting}` is neither an ID nor a plain name"))
            .with_hint("Set it to the ID that `az account show` prints.")),
    }
}

/// What `az` prints, which is null unless it is JSON.
async fn az(arguments: &[&str]) -> Result<Json> {
    let mut command = sign_in_helper(PROGRAM);
    // `az` is a Python program, and would import modules from the project's folder.
    command.current_dir(variable("SYSTEMROOT").as_deref().unwrap_or("/"));
    let output = command.args(arguments).output().await;
    let output = output.map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::new("az not found on PATH"),
        _ => Error::from_cause(&error).during("running `az`"),
    })?;
    match output.status.success() {
        true => Ok(serde_json::from_slice(&output.stdout).unwrap_or_default()),
        false => Err(Error::new(String::from_utf8_lossy(&output.stderr).trim())),
    }
}
