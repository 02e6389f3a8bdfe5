//! Sends requests to one cluster, with retries and with new credentials when the old ones expire.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use http::Method;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use serde_json::Value as Json;
use tokio::sync::Mutex;

use super::call::Call;
use super::discovery::KnownKinds;
use super::kubeconfig::{Connection, Kubeconfig, sign_in_failure};
use super::receipts::Receipts;
use super::{masking, refusal};
use crate::net::{self, Retries};
use crate::operation::{Error, ErrorKind, Operation, Result};

/// Longer than the API server's own limit of 60 s.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(75);
const OFF_CONTRACT: &str = "Check the kubeconfig's server, and any proxy on the way.";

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
    pub receipts: Arc<Receipts>,
    sends_secrets: bool,
}

impl Client {
    pub fn new(credentials: impl Credentials) -> Self {
        Self {
            credentials: Arc::new(credentials),
            connection: Arc::default(),
            kinds: Arc::default(),
            receipts: Arc::default(),
            sends_secrets: false,
        }
    }

    /// The same client, for objects of which any value may be secret. Its errors quote none.
    pub fn for_secrets(self) -> Self {
        Self { sends_secrets: true, ..self }
    }

    /// What the cluster `said` about `object`, without that object's values if they may be secret.
    pub fn masked(&self, said: &str, object: &Json) -> String {
        if self.sends_secrets { masking::masked(said, object) } else { said.to_owned() }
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
            // A self-review, which asks who we are, is the only POST that is neither a write nor a
            // dry run.
            if call.method != Method::GET && !call.target.starts_with(super::identity::REVIEWS) {
                let body = call.body.as_ref().map_or(&[][..], |(_, body)| body);
                net::read_only::admit(&call.method, &call.target, body)?;
            }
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
                if call.is_probe && error.kind() == ErrorKind::Passing && error.status().is_none() {
                    return Err(error);
                }
                let error = self.with_route_checked(op, &call, error).await?;
                retries.pause(op, error, call.repeatable, retry_after).await?;
            }
        })
    }

    /// Confirms a 404 by discovery. A gateway's 404 looks like the API server's for a kind that it
    /// does not serve, so it means absence only if discovery agrees.
    async fn with_route_checked(&self, op: &Operation, call: &Call, error: Error) -> Result<Error> {
        if error.status() != Some(404) || error.is_absence() {
            return Ok(error);
        }
        Ok(match &call.route {
            Some(route) if refusal::is_unknown_route(&error) => match self.serves(op, route).await?
            {
                true => error.with_kind(ErrorKind::Passing).with_hint(OFF_CONTRACT),
                false => error.absence_if(true),
            },
            _ => error.with_hint(OFF_CONTRACT),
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
            .header(ACCEPT, call.accept);
        let mut body = Vec::new();
        if let Some((content_type, bytes)) = &call.body {
            request = request.header(CONTENT_TYPE, *content_type);
            body.clone_from(bytes);
        }
        let request = request.body(body.into()).map_err(|error| Error::from_cause(&error))?;

        let exchange = async {
            let (head, body) = connection.http.send(request).await?.into_parts();
            Ok((head, net::read_answer(body).await))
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
            Ok(Ok((head, Ok(body)))) => (head, body),
            // The write may have taken effect, whatever is wrong with its answer.
            Ok(Ok((_, Err(error)))) if !call.repeatable => {
                return Err(unanswered(error).with_kind(ErrorKind::Uncertain));
            }
            Ok(Ok((_, Err(error)))) => return Err(unanswered(error)),
            Ok(Err(kube::Error::Auth(error))) => return Err(sign_in_failure(&error)),
            Ok(Err(error)) => return Err(unanswered(transport_failure(&error))),
            Err(_) => {
                return Err(unanswered(Error::new("timed out").with_kind(ErrorKind::Uncertain)));
            }
        };

        let status = head.status.as_u16();
        tracing::debug!("Kubernetes: {} -> {status}", call.summary());
        if !head.status.is_success() {
            *retry_after = net::retry_after(&head.headers);
            let secret = call.body.as_ref().filter(|_| self.sends_secrets);
            let secret = secret.and_then(|(_, sent)| serde_json::from_slice(sent).ok());
            let answer = String::from_utf8_lossy(&body);
            return Err(refusal::to_error(&call.summary(), status, &answer, secret.as_ref()));
        }
        call.answer_in(body).ok_or_else(|| {
            Error::new(format!("the answer to {} is not one that Kubernetes gives", call.summary()))
                .with_kind(ErrorKind::Uncertain)
                .with_hint(OFF_CONTRACT)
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
