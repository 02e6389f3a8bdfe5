//! Borrows the sign-in of the `az` CLI.

use std::ffi::OsStr;
use std::io;
use std::process::{Output, Stdio};
use std::sync::Arc;

use async_trait::async_trait;
use azure_core::credentials::TokenCredential;
use azure_identity::{AzureCliCredential, AzureCliCredentialOptions, Executor};

use super::explained;
use crate::azure::settings::Settings;
use crate::operation::{ENGINE_VARIABLES, Error, Result};

const PROGRAM: &str = if cfg!(windows) { "az.cmd" } else { "az" };

pub fn credential(settings: &Settings) -> Result<Arc<dyn TokenCredential>> {
    let options = AzureCliCredentialOptions {
        tenant_id: settings.tenant_id.clone(),
        // `az` refuses to be given both.
        subscription: settings.subscription_id.clone().filter(|_| settings.tenant_id.is_none()),
        executor: Some(Arc::new(WithoutEngineSecrets)),
    };
    Ok(AzureCliCredential::new(Some(options)).map_err(explained)?)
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
