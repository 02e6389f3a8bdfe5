//! The connection pool that every platform shares.

use std::sync::OnceLock;
use std::time::Duration;

use crate::machine::{in_home, is_file_content, read_text, without_bom};
use crate::operation::{Error, Result};

pub const USER_AGENT: &str = concat!("pulumi-flotilla/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Longer than Azure's gateway, which answers 504 after 60 s.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(90);

/// Built on first use, because loading the system's roots is the slowest part of starting up.
#[derive(Clone, Default)]
pub struct Http {
    ca_bundle: Option<String>,
    bypasses_proxies: bool,
    client: OnceLock<Result<reqwest::Client>>,
}

impl Http {
    /// `ca_bundle` is PEM text, or the path of a PEM file, trusted beside the system's roots.
    pub fn new(ca_bundle: Option<String>) -> Self {
        Self { ca_bundle, ..Self::default() }
    }

    /// A pool for the machine's own metadata service, which no proxy can reach.
    pub fn without_proxies(&self) -> Self {
        Self { bypasses_proxies: true, ..Self::new(self.ca_bundle.clone()) }
    }

    /// The client. It follows no redirect, so credentials stay with the origin they were meant for.
    pub fn client(&self) -> Result<reqwest::Client> {
        self.client.get_or_init(|| self.build()).clone()
    }

    fn build(&self) -> Result<reqwest::Client> {
        let builder = reqwest::Client::builder();
        let builder = if self.bypasses_proxies { builder.no_proxy() } else { builder };
        builder
            .user_agent(USER_AGENT)
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(REQUEST_TIMEOUT)
            .tls_certs_merge(self.extra_roots()?)
            .build()
            .map_err(|error| Error::from_cause(&error).during("setting up HTTPS"))
    }

    fn extra_roots(&self) -> Result<Vec<reqwest::Certificate>> {
        let Some(bundle) = &self.ca_bundle else { return Ok(Vec::new()) };
        let unusable = |why: String| {
            Error::new(format!("the CA bundle {why}")).with_hint(
                "Set `flotilla:caBundle` or FLOTILLA_CA_BUNDLE to PEM text or a PEM file's path.",
            )
        };
        let pem = if is_file_content(bundle) {
            bundle.clone()
        } else {
            read_text(in_home(bundle))
                .map_err(|error| unusable(format!("{bundle} cannot be read: {error}")))?
        };
        reqwest::Certificate::from_pem_bundle(without_bom(&pem).as_bytes())
            .ok()
            .filter(|roots| !roots.is_empty())
            .ok_or_else(|| unusable("holds no PEM certificate".to_owned()))
    }
}
