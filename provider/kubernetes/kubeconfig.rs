//! Turns a kubeconfig into a connection, without ever quoting it.

use std::time::Duration;

use kube::client::AuthError;
use kube::config::{self, AuthInfo, ExecInteractiveMode, KubeConfigOptions, KubeconfigError};

use crate::machine::{in_home, variable, without_bom};
use crate::net::Endpoint;
use crate::operation::{ENGINE_VARIABLES, Error, Operation, Result, redact};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A longer "path" is more likely a kubeconfig in some other encoding, and so a secret.
const LONGEST_QUOTED_PATH: usize = 200;

/// Where to find a cluster and how to sign in to it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Kubeconfig {
    /// Its text, or paths as in `KUBECONFIG`. `None` is that variable, else `~/.kube/config`.
    pub source: Option<String>,
    /// `None` is the current context.
    pub context: Option<String>,
}

pub(super) struct Connection {
    pub http: kube::Client,
    pub server: String,
}

impl Kubeconfig {
    /// Reads the files and runs the exec plugin, if there is one. Sends nothing to the cluster.
    pub(super) async fn connect(&self, op: &Operation) -> Result<Connection> {
        let context = self.context.clone().filter(|context| !context.is_empty());
        let options = KubeConfigOptions { context, ..Default::default() };
        let parsed = self.parse()?;
        let contexts: Vec<_> = parsed.contexts.iter().map(|each| each.name.clone()).collect();
        let mut config = kube::Config::from_custom_kubeconfig(parsed, &options)
            .await
            .map_err(|error| unusable(error, &contexts))?;
        let endpoint = Endpoint::parse(&config.cluster_url.to_string(), "the kubeconfig's server")?;
        guard_secrets(&mut config.auth_info)?;
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        config.default_retry = false;

        // Building the client waits for the exec plugin.
        let built = tokio::task::spawn_blocking(|| kube::Client::try_from(config));
        let built = op.interruptible(built).await?.map_err(|error| Error::from_cause(&error))?;
        let http = built.map_err(|error| match error {
            kube::Error::Auth(error) => sign_in_failure(&error),
            other => Error::from_cause(&other).during("using the kubeconfig"),
        })?;
        Ok(Connection { http, server: endpoint.url().origin().ascii_serialization() })
    }

    fn parse(&self) -> Result<config::Kubeconfig> {
        let source = self.source.clone().filter(|source| !source.trim().is_empty());
        let source = source.or_else(|| variable("KUBECONFIG"));
        let source = without_bom(source.as_deref().unwrap_or("~/.kube/config"));
        let trimmed = source.trim();
        if trimmed.contains(['\n', '\r']) || trimmed.starts_with('{') {
            return config::Kubeconfig::from_yaml(source).map_err(|error| unusable(error, &[]));
        }

        // Like kubectl, pass over the files of a list that do not exist.
        let paths = std::env::split_paths(trimmed).map(in_home).filter(|path| path.exists());
        let files = paths.map(config::Kubeconfig::read_from);
        let merged = files.reduce(|earlier, later| earlier?.merge(later?)).ok_or_else(|| {
            let path = if trimmed.len() <= LONGEST_QUOTED_PATH { trimmed } else { "that path" };
            Error::new(format!("there is no kubeconfig file at {path}"))
                .with_hint("Give a kubeconfig's YAML text or its path, or set KUBECONFIG.")
        })?;
        merged.map_err(|error| unusable(error, &[]))
    }
}

/// Keeps the user's credentials out of messages, and the engine's out of child processes.
fn guard_secrets(user: &mut AuthInfo) -> Result<()> {
    let fields = serde_json::to_value(&*user).unwrap_or_default();
    let secrets = ["token", "password", "client-key-data"].map(|field| fields[field].as_str());
    secrets.into_iter().flatten().for_each(redact::remember);
    if let Some(exec) = &mut user.exec {
        exec.drop_env = Some(ENGINE_VARIABLES.map(str::to_owned).into());
        // The plugin's standard streams belong to the engine.
        exec.interactive_mode = Some(ExecInteractiveMode::Never);
    }
    match &user.auth_provider {
        Some(provider) if provider.name != "oidc" => {
            Err(Error::new(format!("the kubeconfig uses the auth-provider `{}`", provider.name))
                .with_hint("kubectl 1.26 dropped it. Use the vendor's exec plugin instead."))
        }
        _ => Ok(()),
    }
}

fn unusable(error: KubeconfigError, contexts: &[String]) -> Error {
    let choices = match contexts {
        [] => "It defines no context.".to_owned(),
        _ => format!("Set `context` to one of: {}.", contexts.join(", ")),
    };
    match error {
        // The parser's own text quotes the lines around the mistake.
        KubeconfigError::Parse(error) => {
            let line = error.location().map(|at| format!(" at line {}", at.line()));
            Error::new(format!("the kubeconfig is malformed{}", line.unwrap_or_default()))
                .with_hint("`kubectl config view` shows what is wrong with it.")
        }
        KubeconfigError::LoadContext(name) if !name.is_empty() => {
            Error::new(format!("the kubeconfig has no context `{name}`")).with_hint(choices)
        }
        KubeconfigError::LoadContext(_) | KubeconfigError::CurrentContextNotSet => {
            Error::new("the kubeconfig has no current context").with_hint(choices)
        }
        KubeconfigError::LoadClusterOfContext(name) => {
            Error::new(format!("the kubeconfig has no cluster `{name}`, which its context names"))
        }
        other => Error::from_cause(&other).during("reading the kubeconfig"),
    }
}

/// The library's own text would quote the plugin's output, which is the credential.
pub(super) fn sign_in_failure(error: &AuthError) -> Error {
    let why = match error {
        AuthError::AuthExecRun { cmd, out } => {
            let said = String::from_utf8_lossy(&out.stderr);
            format!("the exec plugin `{cmd}` failed ({}): {}", out.status, said.trim())
        }
        AuthError::AuthExecStart(error) => format!("the exec plugin cannot be started: {error}"),
        AuthError::AuthExecParse(_) => "the exec plugin did not print an ExecCredential".to_owned(),
        other => other.to_string(),
    };
    Error::new(format!("signing in to the cluster: {why}"))
        .with_hint("Check that `kubectl get --raw /api` works with this kubeconfig, unprompted.")
}
