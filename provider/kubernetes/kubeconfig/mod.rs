//! Turns a kubeconfig into a connection, without ever quoting it.

mod context;
mod files;
mod keys;

use std::time::Duration;

use kube::client::AuthError;
use kube::config::{AuthInfo, ExecInteractiveMode, KubeConfigOptions};
use serde_json::Value as Json;
use url::{Host, Url};

use self::files::Merged;
use super::yaml;
use crate::machine::is_file_content;
use crate::net::Endpoint;
use crate::operation::{ENGINE_VARIABLES, Error, Operation, Result, redact};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_QUOTE: usize = 1000;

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
    /// Reads a kubeconfig's text. The parser's error is dropped, because it could quote a key.
    pub fn parse(text: &str) -> Option<Json> {
        Some(yaml::read(text).ok()?.first()?.value.unpack()).filter(Json::is_object)
    }

    /// A kubeconfig that `vendor` has issued. It must be a kubeconfig's text, or it would be taken
    /// for a path or for the user's own kubeconfig.
    pub fn issued_by(vendor: &str, text: String) -> Result<Self> {
        match is_file_content(&text) {
            true => Ok(Self { source: Some(text), context: None }),
            false => {
                Err(Error::new(format!("{vendor} answered with something other than a kubeconfig")))
            }
        }
    }

    /// The names of all its contexts, and that of the current one.
    pub fn contexts(&self) -> Result<(Vec<String>, Option<String>)> {
        let merged = Merged::read(self.source.as_deref())?;
        Ok((merged.contexts.into_keys().collect(), merged.current_context))
    }

    /// Reads the files and runs the exec plugin, if there is one. Sends nothing to the cluster.
    pub(super) async fn connect(&self, op: &Operation) -> Result<Connection> {
        let single =
            context::select(Merged::read(self.source.as_deref())?, self.context.as_deref())?;
        let own_proxy =
            single.clusters.iter().find_map(|it| it.cluster.as_ref()?.proxy_url.clone());
        let mut config =
            kube::Config::from_custom_kubeconfig(single, &KubeConfigOptions::default())
                .await
                .map_err(|error| Error::from_cause(&error).during("reading the kubeconfig"))?;
        let endpoint = Endpoint::parse(&config.cluster_url.to_string(), "the kubeconfig's server")?;
        guard_secrets(&mut config.auth_info)?;
        // A `proxy-url` always applies. HTTPS_PROXY is never used for loopback.
        config.proxy_url = match own_proxy {
            Some(proxy) => proxy.parse().ok(),
            None => config.proxy_url.filter(|_| !is_loopback(endpoint.url())),
        };
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        config.default_retry = false;

        keys::accept_any_certificate_version();
        // Building the client waits for the exec plugin.
        let built = tokio::task::spawn_blocking(|| kube::Client::try_from(config));
        let built = op.interruptible(built).await?.map_err(|error| Error::from_cause(&error))?;
        let http = built.map_err(|error| match error {
            kube::Error::Auth(error) => sign_in_failure(&error),
            other => Error::from_cause(&other).during("using the kubeconfig"),
        })?;
        Ok(Connection { http, server: endpoint.url().origin().ascii_serialization() })
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        other => other == Some(Host::Domain("localhost")),
    }
}

/// Keeps the user's credentials out of messages, and the engine's out of child processes.
fn guard_secrets(user: &mut AuthInfo) -> Result<()> {
    let fields = serde_json::to_value(&*user).unwrap_or_default();
    let secrets = ["token", "password", "client-key-data"].map(|field| fields[field].as_str());
    secrets.into_iter().flatten().for_each(redact::mask);
    if let Some(exec) = &mut user.exec {
        exec.drop_env = Some(ENGINE_VARIABLES.map(str::to_owned).into());
        // An exec plugin cannot prompt, because our standard streams belong to the engine.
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

/// The library's own text would quote the plugin's output, which is the credential.
pub(super) fn sign_in_failure(error: &AuthError) -> Error {
    let why = match error {
        AuthError::AuthExecRun { cmd, out } => {
            let said = redact::quote(String::from_utf8_lossy(&out.stderr).trim(), LONGEST_QUOTE);
            format!("the exec plugin `{cmd}` failed ({}): {said}", out.status)
        }
        AuthError::AuthExecStart(error) => format!("the exec plugin cannot be started: {error}"),
        AuthError::AuthExecParse(_) => "the exec plugin did not print an ExecCredential".to_owned(),
        other => other.to_string(),
    };
    Error::new(format!("signing in to the cluster: {why}"))
        .with_hint("Check that `kubectl get --raw /api` works with this kubeconfig, unprompted.")
}
