//! The platform of clusters that a kubeconfig chooses, and whether a resource is still on its own.

use std::collections::HashMap;
use std::sync::Mutex;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kubernetes::{Client, Kind, Kubeconfig, uid};
use crate::machine::is_file_content;
use crate::machine::variable;
use crate::net::{Http, in_parallel};
use crate::operation::{Error, Operation, Result, lock};
use crate::readiness::{FIRST_CONTACT, Summary, oldest_node};
use crate::resource::Flag::{Recorded, SecretWhen, SelectsTarget, Stable};
use crate::resource::{Context, Identity, Platform, flags};

/// The Kubernetes cluster for Plans, Gates and Manifests that name none of their own.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "KubernetesSettings")]
pub struct Settings {
    /// A kubeconfig's text or its path. Otherwise `KUBECONFIG` is used, and then `~/.kube/config`.
    #[schemars(transform = flags([SelectsTarget, SecretWhen(is_kubeconfig_text)]))]
    kubeconfig: Option<String>,
    /// The kubeconfig's context to use, in place of its current one.
    #[schemars(transform = SelectsTarget)]
    context: Option<String>,
}

/// Whether `source` is a kubeconfig's text, and so a secret. A path is no secret, but anything too
/// odd or too long for a path may be a mangled kubeconfig.
pub fn is_kubeconfig_text(source: &str) -> bool {
    is_file_content(source) || source.contains('{') || source.len() > 500
}

/// One client for each kubeconfig and context, so that an exec plugin runs once.
pub struct Clusters {
    /// For checks of what runs on the clusters.
    pub http: Http,
    settings: Settings,
    clients: Mutex<HashMap<Kubeconfig, Client>>,
}

#[async_trait]
impl Platform for Clusters {
    const KEY: &'static str = "kubernetes";
    type Settings = Settings;

    fn connect(settings: Settings, http: &Http) -> Result<Self> {
        Ok(Self { http: http.clone(), settings, clients: Mutex::default() })
    }

    async fn identity(&self, op: &Operation) -> Result<Identity> {
        let user = self.client(&None, &None)?.user(op).await?;
        let source = match (&self.settings.kubeconfig, variable("KUBECONFIG")) {
            (Some(_), _) => "flotilla:kubernetes.kubeconfig",
            (None, Some(_)) => "KUBECONFIG",
            (None, None) => "~/.kube/config",
        };
        let principal = user.unwrap_or_else(|| "a user whom the cluster does not name".to_owned());
        Ok(Identity { principal, source: source.to_owned() })
    }
}

impl Clusters {
    /// The provider's context belongs to the provider's kubeconfig, and never applies to another.
    fn client(&self, kubeconfig: &Option<String>, context: &Option<String>) -> Result<Client> {
        let (source, context) = match kubeconfig {
            Some(_) => (kubeconfig.clone(), context.clone()),
            None => {
                let Settings { kubeconfig, context: default } = &self.settings;
                (kubeconfig.clone(), context.clone().or(default.clone()))
            }
        };
        // Treating an empty value as unset would send the resource to whichever cluster is current.
        if source.as_ref().is_some_and(|source| source.trim().is_empty()) {
            return Err(Error::new("`kubeconfig` is empty")
                .with_hint("Give it a value, or remove it to use the provider's cluster."));
        }
        let mut clients = lock(&self.clients);
        let entry = clients.entry(Kubeconfig { source, context });
        Ok(entry.or_insert_with_key(|kubeconfig| Client::new(kubeconfig.clone())).clone())
    }
}

pub fn client(
    cx: &Context,
    kubeconfig: &Option<String>,
    context: &Option<String>,
) -> Result<Client> {
    cx.platform::<Clusters>()?.client(kubeconfig, context)
}

/// The cluster of each context in the kubeconfig.
pub async fn inventory(cx: &Context) -> Result<Vec<Summary>> {
    let clusters = &cx.platform::<Clusters>()?;
    let source = clusters.settings.kubeconfig.clone();
    let (contexts, _) = Kubeconfig { source, context: None }.contexts()?;
    let summaries = contexts.into_iter().map(|name| async move {
        let client = clusters.client(&None, &Some(name.clone()))?;
        let mut summary =
            Summary { platform: "kubernetes", id: name.clone(), ..Summary::default() };
        match client.version(&cx.limited_to(FIRST_CONTACT)).await {
            Ok(version) => {
                summary.version = Some(version);
                summary.oldest_node = oldest_node(cx, &name, &client).await;
            }
            Err(error) => cx.warn(format!("{name} was not reached: {}", error.message())),
        }
        Ok(Summary { name, ..summary })
    });
    in_parallel(summaries.collect()).await
}

/// The cluster that a resource was made on.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Home {
    /// The address of the API server that it was created on.
    #[schemars(transform = flags([Recorded, Stable]))]
    pub server: String,
    /// What identifies that cluster: the UID of its `kube-system` namespace, if that can be read.
    #[schemars(transform = flags([Recorded, Stable]))]
    pub cluster_uid: Option<String>,
}

impl Home {
    pub async fn of(op: &Operation, client: &Client) -> Result<Self> {
        let system = Kind::cluster_scoped("v1", "Namespace", "namespaces").at("", "kube-system");
        let system = match client.get(op, &system).await {
            Err(error) if error.status() == Some(403) => None,
            found => found?,
        };
        let cluster_uid = system.map(|system| uid(&system).to_owned());
        Ok(Self { server: client.server(op).await?, cluster_uid })
    }

    pub fn record(&self, cx: &Context) {
        cx.record("server", self.server.clone());
        cx.record("clusterUid", self.cluster_uid.clone());
    }

    /// Fails if `client` leads to another cluster, where a missing object would prove nothing.
    /// `noun` is the resource's type.
    pub async fn expect(&self, op: &Operation, client: &Client, noun: &str) -> Result<()> {
        let here = Self::of(op, client).await?;
        let is_same = match (&self.cluster_uid, &here.cluster_uid) {
            (Some(recorded), Some(found)) => recorded == found,
            _ => self.server == here.server,
        };
        if is_same {
            return Ok(());
        }
        let made_on = if self.server.is_empty() { "" } else { &format!(" ({})", self.server) };
        Err(Error::new(format!(
            "the kubeconfig leads to {}, which is not the cluster that this {noun} was made on{made_on}",
            here.server
        ))
        .with_hint(format!(
            "Check `kubeconfig`, `context` and the current context. To move the {noun}, run \
             `pulumi up --replace URN`. If its cluster is gone, run `pulumi state delete URN`."
        )))
    }
}
