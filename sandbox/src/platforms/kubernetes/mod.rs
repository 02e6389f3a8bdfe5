//! A real Kubernetes API server, behind a proxy that lets the sandbox log and fault its requests.
//!
//! The kubelets are played, and so are the controllers unless the real ones are asked for.
//! Every cluster of every cloud is this one server, so they share names.

mod api_server;
mod control_loop;
mod egress;
mod job_controller;
mod kubelets;
mod namespaces;
mod node_pools;
mod objects;
mod real_controllers;
mod script;
mod seed;
mod upgrade_controller;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value as Json, json};
use tokio::sync::watch;

use self::api_server::ApiServer;
pub use self::api_server::TOKEN;
use self::job_controller::JobController;
use self::kubelets::{Kubelets, Runs};
use self::node_pools::NodePools;
use self::real_controllers::RealControllers;
use self::script::Script;
use self::upgrade_controller::UpgradeController;
use crate::authority::{Authority, Identity};
use crate::host::{Host, Module};
use crate::message::{Request, Response};
use crate::platform::{Object, Platform, Result, Role};
use crate::platforms::json::Fields;

pub struct Kubernetes {
    kubeconfig: PathBuf,
    api: Arc<ApiServer>,
    node_pools: Arc<NodePools>,
    script: watch::Sender<Script>,
    runs: Runs,
    real_controllers: Option<RealControllers>,
    /// By certificate. The proxy ends TLS, so it shows the same one to the API server in turn.
    holders: Mutex<HashMap<Vec<u8>, Holder>>,
    /// The path of each object that a client has created, and the OKS cluster it did so in.
    created: Mutex<BTreeMap<String, Option<String>>>,
}

#[derive(Clone)]
struct Holder {
    cluster_id: String,
    client: reqwest::Client,
}

pub async fn start(host: &mut Host, wants_real_controllers: bool) -> Result<Kubernetes> {
    let api = Arc::new(ApiServer::new(host)?);
    // It takes seconds to start, and a program that only makes OKS clusters never calls it.
    if host.serves(Module::Upgrade) {
        api.ready().await?;
    }
    let (script, scripts) = watch::channel(Script::default());
    let (runs, clock) = (Runs::default(), host.clock.clone());
    let (kubelets, real_controllers) = if wants_real_controllers {
        let real = RealControllers::start(host, api.clone(), scripts.clone()).await?;
        (Kubelets::for_all_pods(runs.clone()), Some(real))
    } else {
        let (upgrades, jobs) = (UpgradeController::default(), JobController::default());
        control_loop::start(upgrades, api.clone(), clock.clone(), scripts.clone());
        control_loop::start(jobs, api.clone(), clock.clone(), scripts.clone());
        namespaces::start(api.clone());
        (Kubelets::for_upgrade_pods(runs.clone()), None)
    };
    control_loop::start(kubelets, api.clone(), clock.clone(), scripts);

    let (path, user) = (host.folder().join("kubeconfig"), json!({ "token": TOKEN }));
    let origin = host.listen_https()?;
    std::fs::write(&path, kubeconfig(&host.authority, &origin, ["admin", "sandbox"], user)?)?;
    Ok(Kubernetes {
        kubeconfig: path,
        node_pools: NodePools::start(api.clone(), clock),
        script,
        runs,
        real_controllers,
        api,
        holders: Mutex::default(),
        created: Mutex::default(),
    })
}

/// The administrator's, for another platform to hand out. It leads to a closed port unless this
/// platform is served.
pub fn admin_kubeconfig(host: &Host) -> Result<String> {
    let (server, user) = (host.origin_of("kubernetes")?, json!({ "token": TOKEN }));
    kubeconfig(&host.authority, &server, ["admin", "sandbox"], user)
}

pub fn kubeconfig(
    authority: &Authority,
    server: &str,
    [user, cluster]: [&str; 2],
    credentials: Json,
) -> Result<String> {
    let (context, authority) =
        (format!("{user}@{cluster}"), BASE64_STANDARD.encode(authority.pem()));
    Ok(serde_norway::to_string(&json!({
        "apiVersion": "v1", "kind": "Config", "current-context": context,
        "contexts": [{ "name": context, "context": { "cluster": cluster, "user": user } }],
        "clusters": [{ "name": cluster, "cluster": {
            "server": server, "certificate-authority-data": authority,
        }}],
        "users": [{ "name": user, "user": credentials }],
    }))?)
}

impl Kubernetes {
    /// Lets in the holder of a certificate that OKS has issued for one of its clusters.
    pub fn admit(&self, cluster_id: &str, Identity { certificate, key }: &Identity) -> Result<()> {
        let client = self.api.client_showing(&(certificate.pem() + &key.serialize_pem()))?;
        let holder = Holder { cluster_id: cluster_id.to_owned(), client };
        self.holders.lock().unwrap().insert(certificate.der().to_vec(), holder);
        Ok(())
    }

    /// Ends an OKS cluster: its certificates lead nowhere, and what was made with them goes.
    pub fn remove_cluster(&self, cluster_id: &str) {
        self.holders.lock().unwrap().retain(|_, holder| holder.cluster_id != cluster_id);
        let mut created = self.created.lock().unwrap();
        let own = created.extract_if(.., |_, cluster| cluster.as_deref() == Some(cluster_id));
        let (paths, api): (Vec<_>, _) = (own.map(|(path, _)| path).collect(), self.api.clone());
        tokio::spawn(async move {
            for path in paths {
                let _gone = api.patch(&path, json!({ "metadata": { "finalizers": null } })).await;
                let _gone = api.delete(&path).await;
            }
        });
    }

    /// Has the pools of an OKS cluster follow the upgrade that its control plane has just begun.
    pub fn upgrade_node_pools(&self, cluster_id: &str) {
        let created = self.created.lock().unwrap();
        let own = created.iter().filter(|(_, cluster)| cluster.as_deref() == Some(cluster_id));
        for name in own.filter_map(|(path, _)| path.strip_prefix(node_pools::PATH)) {
            self.node_pools.follow_upgrade(name.trim_start_matches('/'));
        }
    }

    fn is_last_node_pool(&self, path: &str, cluster_id: &str) -> bool {
        let created = self.created.lock().unwrap();
        let own = created.iter().filter(|(_, cluster)| cluster.as_deref() == Some(cluster_id));
        own.map(|(path, _)| path).filter(|path| path.starts_with(node_pools::PATH)).eq([path])
    }

    fn note_write(&self, request: &Request, response: &Response, cluster_id: Option<String>) {
        let path = percent_encoding::percent_decode_str(request.path()).decode_utf8_lossy();
        let answer = || serde_json::from_slice::<Json>(&response.body).unwrap_or_default();
        let mut created = self.created.lock().unwrap();
        match (request.method(), response.status) {
            ("POST", 201) => {
                let name = answer()["metadata"]["name"].as_str().map(str::to_owned);
                created.extend(name.map(|name| (format!("{path}/{name}"), cluster_id)));
            }
            (_, 201) => drop(created.insert(path.to_string(), cluster_id)),
            ("DELETE", 200) if answer()["kind"] == "Status" => drop(created.remove(&*path)),
            _ => {}
        }
        self.api.announce_write(&path);
    }
}

#[async_trait]
impl Platform for Kubernetes {
    fn variables(&self) -> Vec<(&'static str, String)> {
        vec![("KUBECONFIG", self.kubeconfig.display().to_string())]
    }

    fn credentials(&self) -> Vec<(&'static str, String)> {
        vec![("authorization", format!("Bearer {TOKEN}"))]
    }

    async fn handle(&self, request: &Request) -> Response {
        let holder_of = |certificate| self.holders.lock().unwrap().get(certificate).cloned();
        let (cluster_id, client) = match request.client_certificate.as_ref().map(holder_of) {
            Some(Some(holder)) => (Some(holder.cluster_id), Some(holder.client)),
            Some(None) => return Response::text(502, "text/plain", "no cluster is here"),
            None => (None, None),
        };
        if request.method() == "DELETE"
            && cluster_id.as_ref().is_some_and(|id| self.is_last_node_pool(request.path(), id))
        {
            return self.error(403, "the cluster's last node pool cannot be deleted");
        }
        // The server looks a node's address up in DNS before it asks its way out.
        if matches!(request.segments()[..], ["api", "v1", "nodes", _, "proxy", ..]) {
            return self.error(403, "the sandbox reaches only loopback, and runs no kubelet there");
        }
        match self.api.forward(request, client.as_ref()).await {
            Ok(response) => {
                if self.role(request) == Role::Write && response.status < 300 {
                    self.note_write(request, &response, cluster_id);
                }
                response
            }
            Err(error) => Response::text(502, "text/plain", format!("no API server: {error}")),
        }
    }

    async fn objects(&self) -> Vec<Object> {
        let paths: Vec<_> = self.created.lock().unwrap().keys().cloned().collect();
        let mut objects = Vec::new();
        for path in paths {
            if let Ok(state) = self.api.get(&path).await {
                let kind = state.text("kind").to_owned();
                objects.push(Object::new(kind, path, state));
            }
        }
        objects
    }

    async fn control(&self, request: &Request) -> Result<Response> {
        match (request.method(), &request.segments()[..]) {
            ("POST", ["restart"]) => self.api.restart().await?,
            ("PUT", ["node-pools", name]) => self.node_pools.script(name, request.parse()?),
            ("PUT", ["upgrade-controller"]) => {
                let new: Script = request.parse()?;
                let old = self.script.send_replace(new.clone());
                if let Some(real) = &self.real_controllers {
                    real.follow(&old, &new).await?;
                }
            }
            ("GET", ["upgrade-pods"]) => {
                return Ok(Response::json(200, json!(*self.runs.lock().unwrap())));
            }
            _ => return Ok(Response::no_route(request)),
        }
        Ok(Response::empty(204))
    }

    fn error(&self, status: u16, message: &str) -> Response {
        let reason = http::StatusCode::from_u16(status).ok().and_then(|s| s.canonical_reason());
        let body = json!({
            "apiVersion": "v1", "kind": "Status", "status": "Failure", "code": status,
            "reason": reason.unwrap_or_default().replace(' ', ""), "message": message,
        });
        Response::json(status, body)
    }

    fn role(&self, request: &Request) -> Role {
        let only_asks =
            request.query("dryRun").is_some() || request.path().ends_with("/selfsubjectreviews");
        if only_asks { Role::Read } else { Role::of_method(request) }
    }
}
