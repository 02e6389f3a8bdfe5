//! Borrows the sign-in of the `az` CLI.

use std::ffi::OsStr;
use std::io;
use std::process::{Output, Stdio};
use std::sync::Arc;

use async_trait::async_trait;
use azure_core::credentials::TokenCredential;
use azure_identity::{AzureCliCredential, AzureCliCredentialOptions, Executor};

use super::method::Method;
use crate::azure::settings::Settings;
use crate::net::Token;
use crate::operation::{ENGINE_VARIABLES, Error, Result};

const PROGRAM: &str = if cfg!(windows) { "az.cmd" } else { "az" };

/// `az` keeps tokens itself, so it is simply asked each time.
pub async fn token(settings: &Settings, scope: &str) -> Result<Token> {
    let explained = |error| Error::from_cause(&error).with_hint(Method::Cli.name_and_hint().1);
    let options = AzureCliCredentialOptions {
        tenant_id: settings.tenant_id.clone(),
        // `az` refuses a subscription together with a tenant.
        subscription: settings.subscription_id.clone().filter(|_| settings.tenant_id.is_none()),
        executor: Some(Arc::new(WithoutEngineSecrets)),
    };
    let credential = AzureCliCredential::new(Some(options)).map_err(explained)?;
    let granted = credential.get_token(&[scope], None).await.map_err(explained)?;
    let expires_at = jiff::Timestamp::from_second(granted.expires_on.unix_timestamp());
    Ok(Token {
        secret: granted.token.secret().to_owned(),
        expires_at: expires_at.unwrap_or_default(),
    })
}

/// The subscription that `az account set` chose.
pub async fn subscription() -> Result<String> {
    let failed = |why: &str| Error::new(format!("`az account show` named no subscription: {why}"));
    let arguments = ["account", "show", "-o", "json"].map(OsStr::new);
    let output = WithoutEngineSecrets.run(PROGRAM.as_ref(), &arguments).await;
    let output = output.map_err(|error| failed(&error.to_string()))?;
    let account: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let subscription = account["id"].as_str().map(str::to_owned);
    subscription.ok_or_else(|| failed(String::from_utf8_lossy(&output.stderr).trim()))
}

#[derive(Debug)]
struct WithoutEngineSecrets;

#[async_trait]
impl Executor for WithoutEngineSecrets {
    async fn run(&self, program: &OsStr, arguments: &[&OsStr]) -> io::Result<Output> {
        let mut command = tokio::process::Command::new(program);
        for name in ENGINE_VARIABLES {
            command.env_remove(name);
        }
        command.args(arguments).stdin(Stdio::null()).kill_on_drop(true).output().await
    }
}
