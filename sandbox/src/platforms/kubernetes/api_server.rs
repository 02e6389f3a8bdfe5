//! Runs `etcd` and `kube-apiserver`, and calls the latter.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::Method;
use serde_json::Value as Json;
use tokio::net::TcpSocket;
use tokio::sync::{Notify, OnceCell, broadcast};

use super::{egress, seed};
use crate::host::Host;
use crate::message::{Request, Response};
use crate::platform::{Error, Result};
use crate::process::Process;

/// The administrator's bearer token.
pub const TOKEN: &str = "sandbox-kubernetes-token";
/// It takes a few seconds, but far longer on a busy machine.
const LONGEST_START: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(200);

/// Both addresses are socket files in the sandbox's folder, since etcd asks for no credentials.
const ETCD: &str = "--data-dir=etcd --unsafe-no-fsync
    --listen-client-urls=unix://etcd:1 --advertise-client-urls=unix://etcd:1
    --listen-peer-urls=unix://etcd:2 --initial-advertise-peer-urls=unix://etcd:2
    --initial-cluster=default=unix://etcd:2";
const API_SERVER: &str = "--etcd-servers=unix:etcd:1 --watch-cache=false
    --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --permit-port-sharing
    --tls-cert-file=apiserver.pem --tls-private-key-file=apiserver.key
    --client-ca-file=clients.pem --token-auth-file=tokens.csv --authorization-mode=RBAC
    --service-account-key-file=accounts.pub --service-account-signing-key-file=apiserver.key
    --service-account-issuer=https://127.0.0.1 --allow-privileged
    --disable-admission-plugins=ServiceAccount,TaintNodesByCondition
    --service-cluster-ip-range=10.96.0.0/16 --endpoint-reconciler-type=none
    --enable-priority-and-fairness=false --profiling=false";

pub struct ApiServer {
    pub origin: String,
    /// Keeps the port ours while the server is down.
    _port: TcpSocket,
    etcd: Arc<Process>,
    server: Arc<Process>,
    authority: reqwest::Certificate,
    client: reqwest::Client,
    started: OnceCell<std::result::Result<(), String>>,
    writes: broadcast::Sender<String>,
}

impl ApiServer {
    /// Starts nothing yet: see [`Self::ready`].
    pub fn new(host: &mut Host) -> Result<Self> {
        let port = TcpSocket::new_v4()?;
        #[cfg(unix)]
        port.set_reuseport(true)?;
        port.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let address = port.local_addr()?;

        let identity = host.authority.server()?;
        for (file, content) in [
            ("apiserver.pem", identity.certificate.pem()),
            ("apiserver.key", identity.key.serialize_pem()),
            ("accounts.pub", identity.key.public_key_pem()),
            ("clients.pem", host.authority.pem()),
            ("tokens.csv", format!("{TOKEN},admin,1,system:masters\n")),
        ] {
            std::fs::write(host.folder().join(file), content)?;
        }
        let words = |flags: &str| flags.split_whitespace().map(str::to_owned).collect();
        let confinement = egress::confine_api_server(host.folder())?;
        let server_flags = format!("{API_SERVER} {confinement} --secure-port={}", address.port());
        let authority = reqwest::Certificate::from_pem(host.authority.pem().as_bytes())?;
        Ok(Self {
            origin: format!("https://{address}"),
            _port: port,
            etcd: host.process("etcd", words(ETCD))?,
            server: host.process("kube-apiserver", words(&server_flags))?,
            client: client_trusting(&authority).build()?,
            authority,
            started: OnceCell::new(),
            writes: broadcast::Sender::new(4096),
        })
    }

    /// Starts and fills the server on first use.
    pub async fn ready(&self) -> Result<()> {
        let start = async {
            self.etcd.start().await?;
            self.server.start().await?;
            self.wait_for("/readyz").await?;
            for (collection, object) in seed::objects()? {
                self.post(collection, object).await?;
            }
            self.wait_for_kinds().await
        };
        let started = self.started.get_or_init(|| async { start.await.map_err(|e| e.to_string()) });
        Ok(started.await.clone()?)
    }

    /// Kills the server, and returns when a new one serves the same data.
    pub async fn restart(&self) -> Result<()> {
        self.ready().await?;
        self.server.start().await?;
        self.wait_for("/readyz").await?;
        self.wait_for_kinds().await
    }

    async fn wait_for_kinds(&self) -> Result<()> {
        for path in seed::CUSTOM_APIS {
            self.wait_for(path).await?;
        }
        Ok(())
    }

    async fn wait_for(&self, path: &str) -> Result<()> {
        self.wait_until(path, &self.etcd, |_| true).await
    }

    /// Waits until `path` is served and `is_ready`. Fails if the server or `needed` has ended.
    pub async fn wait_until(
        &self,
        path: &str,
        needed: &Process,
        is_ready: fn(&Json) -> bool,
    ) -> Result<()> {
        let start = Instant::now();
        loop {
            let seen = match self.get(path).await {
                Ok(answer) if is_ready(&answer) => return Ok(()),
                Ok(answer) => answer.to_string(),
                Err(error) => error.to_string(),
            };
            needed.check().await?;
            self.server.check().await?;
            if start.elapsed() > LONGEST_START {
                return Err(format!("Kubernetes did not become ready: {path}: {seen}").into());
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// A client that signs in with the certificate and key in `pem`.
    pub fn client_showing(&self, pem: &str) -> Result<reqwest::Client> {
        let identity = reqwest::Identity::from_pem(pem.as_bytes())?;
        Ok(client_trusting(&self.authority).identity(identity).build()?)
    }

    /// Passes on a client's request as it is, so that the server itself judges its credentials.
    pub async fn forward(
        &self,
        request: &Request,
        client: Option<&reqwest::Client>,
    ) -> Result<Response> {
        self.ready().await?;
        let target = request.uri.path_and_query().map_or("/", |target| target.as_str());
        let mut headers = request.headers.clone();
        // Without compression, the log can show the answer.
        for name in ["host", "accept-encoding", "content-length", "transfer-encoding"] {
            headers.remove(name);
        }
        let url = format!("{}{target}", self.origin);
        let sent = client.unwrap_or(&self.client).request(request.method.clone(), url);
        let answer = sent.headers(headers).body(request.body.clone()).send().await?;
        match request.query("watch") {
            Some(_) => Ok(Response::streamed(answer)),
            None => Ok(Response::buffered(answer).await?),
        }
    }

    /// Calls `react` with the path of each write from now on. That spares controllers from polling.
    pub fn on_write(&self, mut react: impl FnMut(&str) + Send + 'static) {
        let mut writes = self.writes.subscribe();
        tokio::spawn(async move {
            loop {
                match writes.recv().await {
                    Ok(path) => react(&path),
                    Err(broadcast::error::RecvError::Lagged(_)) => {}
                    Err(broadcast::error::RecvError::Closed) => return,
                }
            }
        });
    }

    /// Is notified of each write whose path holds one of `parts`.
    pub fn watch(&self, parts: &'static [&str]) -> Arc<Notify> {
        let changed = Arc::new(Notify::new());
        let notifier = changed.clone();
        self.on_write(move |path| {
            if parts.iter().any(|part| path.contains(part)) {
                notifier.notify_one();
            }
        });
        changed
    }

    pub fn announce_write(&self, path: &str) {
        let _nobody_listens = self.writes.send(path.to_owned());
    }

    /// Announces the changes to a `collection` that real controllers make, which the sandbox's
    /// proxy does not see. A new watch starts with every object, so an outage loses nothing.
    pub fn announce_changes(self: Arc<Self>, collection: &'static str) {
        tokio::spawn(async move {
            loop {
                let watch = self.client.get(format!("{}{collection}?watch=true", self.origin));
                if let Ok(mut events) = watch.bearer_auth(TOKEN).send().await {
                    while let Ok(Some(_)) = events.chunk().await {
                        self.announce_write(collection);
                    }
                }
                tokio::time::sleep(POLL).await;
            }
        });
    }

    pub async fn get(&self, path: &str) -> Result<Json> {
        self.call(Method::GET, path, "application/json", None).await
    }

    pub async fn list(&self, path: &str) -> Result<Vec<Json>> {
        Ok(serde_json::from_value(self.get(path).await?["items"].take())?)
    }

    pub async fn post(&self, path: &str, object: Json) -> Result<Json> {
        self.call(Method::POST, path, "application/json", Some(object)).await
    }

    pub async fn put(&self, path: &str, object: Json) -> Result<Json> {
        self.call(Method::PUT, path, "application/json", Some(object)).await
    }

    /// Sends a JSON merge patch.
    pub async fn patch(&self, path: &str, patch: Json) -> Result<Json> {
        self.call(Method::PATCH, path, "application/merge-patch+json", Some(patch)).await
    }

    pub async fn delete(&self, path: &str) -> Result<()> {
        self.call(Method::DELETE, path, "application/json", None).await.map(drop)
    }

    /// A controller's request: signed as the administrator, and neither logged nor faulted.
    async fn call(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: Option<Json>,
    ) -> Result<Json> {
        let is_write = method != Method::GET;
        let request = self.client.request(method, format!("{}{path}", self.origin));
        let request = request.bearer_auth(TOKEN).header("content-type", content_type);
        let answer = request.body(body.map_or_else(String::new, |b| b.to_string())).send().await?;
        let (status, text) = (answer.status(), answer.text().await?);
        let body: Json = serde_json::from_str(&text).unwrap_or_default();
        if !status.is_success() {
            let text = body["message"].as_str().map_or(text, str::to_owned);
            return Err(Refused { status: status.as_u16(), text }.into());
        }
        if is_write {
            self.announce_write(path);
        }
        Ok(body)
    }
}

/// The status of a call that the server refused. Any other error may pass, as during a restart.
pub fn refused_with(error: &Error) -> Option<u16> {
    error.downcast_ref().map(|refused: &Refused| refused.status)
}

#[derive(Debug)]
struct Refused {
    status: u16,
    text: String,
}

impl std::fmt::Display for Refused {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "kube-apiserver answered {}: {}", self.status, self.text)
    }
}

impl std::error::Error for Refused {}

fn client_trusting(authority: &reqwest::Certificate) -> reqwest::ClientBuilder {
    reqwest::Client::builder()
        .tls_certs_only([authority.clone()])
        .user_agent("sandbox-controller")
        .redirect(reqwest::redirect::Policy::none())
        .http1_only()
        .no_proxy()
}
