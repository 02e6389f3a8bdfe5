//! The connection pool that every platform shares.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use crate::machine::{in_home, is_file_content, read_text, without_bom};
use crate::operation::{Error, Result};

pub const USER_AGENT: &str = concat!("pulumi-flotilla/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Longer than Azure's gateway, which answers 504 after 60 s.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(90);

#[derive(Clone)]
pub struct Http {
    ca_bundle: Option<String>,
    /// A trait object, or the compiler would check each of reqwest's types again for every async
    /// function that holds a `Context` or an `Api`.
    client: Arc<dyn Fn() -> Result<reqwest::Client> + Send + Sync>,
}

impl Default for Http {
    fn default() -> Self {
        Self::new(None)
    }
}

impl Http {
    /// `ca_bundle` is PEM text, or the path of a PEM file, trusted beside the system's roots.
    pub fn new(ca_bundle: Option<String>) -> Self {
        Self::built_from(reqwest::Client::builder, ca_bundle)
    }

    /// A pool for the machine's own metadata service, which no proxy can reach.
    pub fn without_proxies(&self) -> Self {
        Self::built_from(|| reqwest::Client::builder().no_proxy(), self.ca_bundle.clone())
    }

    /// The client. It follows no redirect, so credentials stay with the origin they were meant for.
    pub fn client(&self) -> Result<reqwest::Client> {
        (self.client)()
    }

    /// The client is built on first use, because loading the system's roots is the slowest part of
    /// starting up.
    fn built_from(builder: fn() -> reqwest::ClientBuilder, ca_bundle: Option<String>) -> Self {
        let bundle = ca_bundle.clone();
        let client = LazyLock::new(move || build(builder(), bundle.as_deref()));
        Self { ca_bundle, client: Arc::new(move || client.clone()) }
    }
}

fn build(builder: reqwest::ClientBuilder, ca_bundle: Option<&str>) -> Result<reqwest::Client> {
    builder
        .user_agent(USER_AGENT)
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(REQUEST_TIMEOUT)
        .tls_certs_merge(ca_bundle.map(roots_in).transpose()?.unwrap_or_default())
        .build()
        .map_err(|error| Error::from_cause(&error).during("setting up HTTPS"))
}

fn roots_in(bundle: &str) -> Result<Vec<reqwest::Certificate>> {
    let unusable = |why: String| {
        Error::new(format!("the CA bundle {why}")).with_hint(
            "Set `flotilla:caBundle` or FLOTILLA_CA_BUNDLE to PEM text or a PEM file's path.",
        )
    };
    let pem = if is_file_content(bundle) {
        bundle.to_owned()
    } else {
        read_text(in_home(bundle))
            .map_err(|error| unusable(format!("{bundle} cannot be read: {error}")))?
    };
    reqwest::Certificate::from_pem_bundle(without_bom(&pem).as_bytes())
        .ok()
        .filter(|roots| !roots.is_empty())
        .ok_or_else(|| unusable("holds no PEM certificate".to_owned()))
}
