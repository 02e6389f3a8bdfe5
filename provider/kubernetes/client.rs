//! Sends requests to one cluster, with retries and with new credentials when the old ones expire.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use http::Method;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use serde_json::Value as Json;
use tokio::sync::Mutex;

use super::discovery::KnownKinds;
use super::kubeconfig::{Connection, Kubeconfig, sign_in_failure};
use super::refusal;
use crate::net::{self, Retries};
use crate::operation::{Error, ErrorKind, Operation, Result};

/// Longer than the API server's own limit of 60 s.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(75);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Where a client gets its kubeconfig: on first use, and again whenever the cluster answers 401.
#[async_trait]
pub trait Credentials: Send + Sync + 'static {
    async fn kubeconfig(&self, op: &Operation) -> Result<Kubeconfig>;

    /// What to check when the API server does not answer.
    fn unreachable_hint(&self) -> &'static str {
        "Check that the cluster is running and that this machine can reach it."
    }
}

#[async_trait]
impl Credentials for Kubeconfig {
    async fn kubeconfig(&self, _: &Operation) -> Result<Kubeconfig> {
        Ok(self.clone())
    }
}

/// A client for one cluster. It connects on first use, and its clones share that connection.
#[derive(Clone)]
pub struct Client {
    credentials: Arc<dyn Credentials>,
    connection: Arc<Mutex<Option<Arc<Connection>>>>,
    pub(super) kinds: Arc<KnownKinds>,
}

pub(super) struct Call {
    method: Method,
    target: String,
    body: Option<(&'static str, Vec<u8>)>,
    is_write: bool,
    repeatable: bool,
}

impl Call {
    pub fn new(method: Method, path: String) -> Self {
        Self { is_write: method != Method::GET, method, target: path, body: None, repeatable: true }
    }

    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.target.push(if self.target.contains('?') { '&' } else { '?' });
        self.target.extend([name, "="]);
        self.target.extend(url::form_urlencoded::byte_serialize(value.as_bytes()));
        self
    }

    pub fn body(self, content_type: &'static str, body: &Json) -> Self {
        Self { body: Some((content_type, body.to_string().into_bytes())), ..self }
    }

    pub fn dry_run(self) -> Self {
        Self { is_write: false, ..self.query("dryRun", "All") }
    }

    /// A lost answer fails with [`ErrorKind::Uncertain`] and is not sent again.
    pub fn once(self) -> Self {
        Self { repeatable: false, ..self }
    }

    fn summary(&self) -> String {
        format!("{} {}", self.method, self.target.split('?').next().unwrap_or_default())
    }
}

impl Client {
    pub fn new(credentials: impl Credentials) -> Self {
        Self {
            credentials: Arc::new(credentials),
            connection: Arc::default(),
            kinds: Arc::default(),
        }
    }

    /// The API server's origin, such as `https://10.0.0.1:6443`.
    pub async fn server(&self, op: &Operation) -> Result<String> {
        Ok(self.connection(op, None).await?.server.clone())
    }

    /// The shared connection, made anew if it is still the `refused` one.
    async fn connection(
        &self,
        op: &Operation,
        refused: Option<&Arc<Connection>>,
    ) -> Result<Arc<Connection>> {
        let mut current = op.interruptible(self.connection.lock()).await?;
        if let Some(current) = &*current
            && !refused.is_some_and(|refused| Arc::ptr_eq(refused, current))
        {
            return Ok(current.clone());
        }
        let fresh = self.credentials.kubeconfig(op).await?.connect(op).await?;
        // A file's current context can be switched while we wait.
        if let Some(old) = current.as_ref().filter(|old| old.server != fresh.server) {
            let (old, new) = (&old.server, &fresh.server);
            return Err(Error::new(format!("the kubeconfig moved from {old} to {new} mid-run")));
        }
        Ok(current.insert(Arc::new(fresh)).clone())
    }

    /// Boxed, so that the retry loop is not part of every caller's future.
    pub(super) fn send<'a>(
        &'a self,
        op: &'a Operation,
        call: Call,
    ) -> futures::future::BoxFuture<'a, Result<Json>> {
        Box::pin(async move {
            let mut connection = self.connection(op, None).await?;
            let (mut retries, mut renewed) = (Retries::default(), false);
            loop {
                let mut retry_after = None;
                let attempt = self.attempt(&connection, &call, &mut retry_after);
                let outcome = match call.is_write {
                    true => op.finishing(attempt).await?,
                    false => op.interruptible(attempt).await?,
                };
                let error = match outcome {
                    Ok(answer) => return Ok(answer),
                    Err(error) => error,
                };
                if error.status() == Some(401) && !std::mem::replace(&mut renewed, true) {
                    connection = self.connection(op, Some(&connection)).await?;
                    continue;
                }
                match (retries.after(&error, call.repeatable), retry_after) {
                    (None, _) => return Err(error),
                    (Some(_), Some(asked)) => op.sleep_throttled(asked).await?,
                    (Some(delay), None) => op.sleep(delay).await?,
                }
            }
        })
    }

    async fn attempt(
        &self,
        connection: &Connection,
        call: &Call,
        retry_after: &mut Option<Duration>,
    ) -> Result<Json> {
        let mut request = http::Request::builder()
            .method(call.method.clone())
            .uri(&call.target)
            .header(USER_AGENT, net::USER_AGENT)
            .header(ACCEPT, "application/json");
        let mut body = Vec::new();
        if let Some((content_type, bytes)) = &call.body {
            request = request.header(CONTENT_TYPE, *content_type);
            body.clone_from(bytes);
        }
        let request = request.body(body.into()).map_err(|error| Error::from_cause(&error))?;

        let exchange = async {
            let (head, body) = connection.http.send(request).await?.into_parts();
            Ok((head, body.collect_bytes().await?))
        };
        let unanswered = |error: Error| {
            let server = &connection.server;
            let error = error.during(format!("{server} did not answer {}", call.summary()));
            match error.may_pass() {
                true => error.with_hint(self.credentials.unreachable_hint()),
                false => error,
            }
        };
        let (head, body) = match tokio::time::timeout(REQUEST_TIMEOUT, exchange).await {
            Ok(Ok(answer)) => answer,
            Ok(Err(kube::Error::Auth(error))) => return Err(sign_in_failure(&error)),
            Ok(Err(error)) => return Err(unanswered(transport_failure(&error))),
            Err(_) => {
                return Err(unanswered(Error::new("timed out").with_kind(ErrorKind::Uncertain)));
            }
        };

        let status = head.status.as_u16();
        tracing::debug!("Kubernetes: {} -> {status}", call.summary());
        if !head.status.is_success() {
            *retry_after = net::retry_after(&head.headers).map(|asked| asked.min(LONGEST_PAUSE));
            return Err(refusal::to_error(
                &call.summary(),
                status,
                &String::from_utf8_lossy(&body),
            ));
        }
        serde_json::from_slice(&body).ok().filter(Json::is_object).ok_or_else(|| {
            Error::new(format!("Kubernetes answered {} with no JSON object", call.summary()))
                .with_kind(ErrorKind::Uncertain)
                .with_hint("Check the kubeconfig's server, and any proxy on the way.")
        })
    }
}

/// The connector's error types are not public, so they are told apart by their text.
fn transport_failure(cause: &kube::Error) -> Error {
    let error = Error::from_cause(cause);
    let message = error.message().trim_start_matches("ServiceError: ");
    if message.contains("invalid peer certificate") {
        return Error::new(message).with_hint("Check the kubeconfig's certificate authority.");
    }
    let was_sent = !message.contains("client error (Connect)");
    Error::new(message).with_kind(if was_sent { ErrorKind::Uncertain } else { ErrorKind::Passing })
}
