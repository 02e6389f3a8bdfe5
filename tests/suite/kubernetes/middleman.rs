//! Loopback servers that stand in an API server's way: a gateway before it, or a webhook behind it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use harness::Plugin;
use regex::Regex;
use reqwest::blocking::Client;
use serde_json::{Value as Json, json};
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned, crypto};

use super::cluster::Cluster;

#[derive(Clone)]
pub struct Request {
    pub method: String,
    /// The path and the query.
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub enum Reply {
    Text(u16, String),
    /// A 200 whose body goes on until the client hangs up.
    Endless,
}

/// Returns the port. The server lasts as long as the test process.
fn serve(
    tls: Option<Arc<ServerConfig>>,
    answer: impl Fn(Request) -> Reply + Send + Sync + 'static,
) -> u16 {
    let (listener, answer) =
        (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap(), Arc::new(answer));
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (tls, answer) = (tls.clone(), answer.clone());
            std::thread::spawn(move || match tls {
                Some(tls) => exchange(
                    StreamOwned::new(ServerConnection::new(tls).unwrap(), stream),
                    &*answer,
                ),
                None => exchange(stream, &*answer),
            });
        }
    });
    port
}

/// Returns the origin, and its certificate in base64.
pub fn serve_https(answer: impl Fn(Request) -> Reply + Send + Sync + 'static) -> (String, String) {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let tls = ServerConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into());
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls = tls.with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap();
    let port = serve(Some(tls.into()), answer);
    (format!("https://127.0.0.1:{port}"), BASE64_STANDARD.encode(identity.cert.pem()))
}

fn exchange(stream: impl Read + Write, answer: &dyn Fn(Request) -> Reply) -> Option<()> {
    let mut stream = BufReader::new(stream);
    let mut head =
        stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = head.next()?;
    let headers = head.filter_map(|line| {
        line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
    });
    let headers: Vec<_> = headers.collect();
    let length = headers.iter().find(|(name, _)| name == "content-length");
    let mut body = vec![0; length.map_or(0, |(_, length)| length.parse().unwrap())];
    stream.read_exact(&mut body).ok()?;
    let mut words = first.split(' ').map(str::to_owned);
    let request = Request { method: words.next()?, target: words.next()?, headers, body };

    let (stream, common) =
        (stream.get_mut(), "Content-Type: application/json\r\nConnection: close");
    match answer(request) {
        Reply::Text(status, text) => {
            let length = text.len();
            let reply = format!(
                "HTTP/1.1 {status} X\r\n{common}\r\nContent-Length: {length}\r\n\r\n{text}"
            );
            stream.write_all(reply.as_bytes()).and_then(|()| stream.flush()).ok()
        }
        Reply::Endless => {
            write!(stream, "HTTP/1.1 200 OK\r\n{common}\r\n\r\n").ok()?;
            loop {
                stream.write_all(&[b' '; 1 << 16]).ok()?;
            }
        }
    }
}

/// Passes a request on to the API server.
pub type Forward<'a> = &'a dyn Fn(Request) -> Reply;
type Rule = Arc<dyn Fn(Request, Forward) -> Reply + Send + Sync>;

/// Stands between a cluster's plugin and its API server. It passes everything on until told otherwise.
pub struct Gateway(Arc<Mutex<Rule>>);

impl Gateway {
    /// It poses as OKS too, in order to put its own address into the kubeconfigs.
    pub fn before(cluster: &mut Cluster) -> Self {
        let kubeconfig: Json =
            serde_norway::from_str(&harness::read(cluster.sandbox.var("KUBECONFIG"))).unwrap();
        let text = |pointer| kubeconfig.pointer(pointer).unwrap().as_str().unwrap().to_owned();
        let (server, token) = (text("/clusters/0/cluster/server"), text("/users/0/user/token"));
        let authority =
            BASE64_STANDARD.decode(text("/clusters/0/cluster/certificate-authority-data"));
        let authority = reqwest::Certificate::from_pem(&authority.unwrap()).unwrap();
        let http = Client::builder().no_proxy().tls_certs_only([authority]).build().unwrap();
        let oks = url::Url::parse(cluster.sandbox.var("OSC_ENDPOINT_OKS")).unwrap();
        let (oks_origin, oks_path) = (oks.origin().ascii_serialization(), oks.path().to_owned());

        let gateway = Self(Arc::new(Mutex::new(Arc::new(|request, forward| forward(request)))));
        let rule = gateway.0.clone();
        let port = serve(None, move |mut request| {
            if !request.target.starts_with("/api/v2/") {
                request.headers.push(("authorization".into(), format!("Bearer {token}")));
                let rule = rule.lock().unwrap().clone();
                return rule(request, &|request| {
                    let (status, text) = relay(&http, &server, request);
                    Reply::Text(status, text)
                });
            }
            let (_, host) =
                request.headers.iter().find(|(name, _)| name == "host").unwrap().clone();
            let (status, text) = relay(&http, &oks_origin, request);
            let server = Regex::new(r"server: https://[^\\]+").unwrap();
            Reply::Text(
                status,
                server.replace(&text, format!("server: http://{host}")).into_owned(),
            )
        });
        let endpoint = format!("http://127.0.0.1:{port}{oks_path}");
        cluster.plugin = Plugin::launch(
            cluster.sandbox.plugin_command().env("OSC_ENDPOINT_OKS", endpoint),
            json!({}),
        );
        gateway
    }

    pub fn follow(&self, rule: impl Fn(Request, Forward) -> Reply + Send + Sync + 'static) {
        *self.0.lock().unwrap() = Arc::new(rule);
    }

    pub fn behave(&self) {
        self.follow(|request, forward| forward(request));
    }
}

fn relay(http: &Client, origin: &str, request: Request) -> (u16, String) {
    let mut call =
        http.request(request.method.parse().unwrap(), format!("{origin}{}", request.target));
    for (name, value) in
        request.headers.iter().filter(|(name, _)| name != "host" && name != "content-length")
    {
        call = call.header(name, value);
    }
    let answer = call.body(request.body).send().unwrap();
    (answer.status().as_u16(), answer.text().unwrap())
}

/// A mutating webhook for the ConfigMaps with the label `webhook: NAME`. It is removed when dropped.
pub struct Webhook<'a> {
    cluster: &'a Cluster,
    path: String,
}

impl<'a> Webhook<'a> {
    /// `respond` takes the admission request, and gives the response without its `uid`.
    pub fn start(
        cluster: &'a Cluster,
        name: &str,
        respond: impl Fn(&Json) -> Json + Send + Sync + 'static,
    ) -> Self {
        let calls = Arc::new(Mutex::new(0));
        let counted = calls.clone();
        let (origin, authority) = serve_https(move |request| {
            let mut review: Json = serde_json::from_slice(&request.body).unwrap();
            review["response"] = respond(&review["request"]);
            review["response"]["uid"] = review["request"]["uid"].take();
            *counted.lock().unwrap() += 1;
            Reply::Text(200, review.to_string())
        });

        let labels = json!({ "webhook": name });
        let webhook = json!({
            "name": "loopback.example.test", "sideEffects": "None", "admissionReviewVersions": ["v1"],
            "timeoutSeconds": 30, "objectSelector": { "matchLabels": labels },
            "clientConfig": {
                "url": origin,
                "caBundle": authority,
            },
            "rules": [{
                "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"],
                "operations": ["CREATE", "UPDATE"],
            }],
        });
        let all = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
        let configuration = json!({ "metadata": { "name": name }, "webhooks": [webhook] });
        cluster.sandbox.vendor("kubernetes", "POST", all, configuration).ok();
        harness::eventually("the webhook to take effect", || {
            let trial = json!({ "metadata": { "name": "trial", "labels": labels }, "data": { "image": "" } });
            cluster.sandbox.vendor(
                "kubernetes",
                "POST",
                "/api/v1/namespaces/default/configmaps?dryRun=All",
                trial,
            );
            (*calls.lock().unwrap() > 0).then_some(())
        });
        Self { cluster, path: format!("{all}/{name}") }
    }
}

impl Drop for Webhook<'_> {
    fn drop(&mut self) {
        self.cluster.sandbox.vendor("kubernetes", "DELETE", &self.path, Json::Null);
    }
}
