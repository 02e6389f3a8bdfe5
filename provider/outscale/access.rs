//! Reaches a cluster's API server with a short-lived certificate from OKS.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::client::Oks;
use super::kubeconfig::default_request;
use super::records::{CLUSTERS, Records};
use crate::kubernetes::{Client, Credentials, Kubeconfig};
use crate::operation::{During, Error, ErrorKind, Operation, Result, lock};
use crate::resource::Flag::{Recorded, Stable};
use crate::resource::{Context, flags};

/// A run that outlasts its certificate gets a 401, and then a new one.
const CERTIFICATE_LIFETIME: &str = "5h";

/// This run's client for each cluster, so that its kubeconfig is fetched once.
#[derive(Default)]
pub struct Clients(Mutex<HashMap<String, Client>>);

/// Where an object on a cluster was made.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    /// The region whose OKS API knows the cluster.
    #[schemars(transform = flags([Recorded, Stable]))]
    pub api_region: String,
    /// The ID of the account that made it. To another account OKS answers that the cluster does
    /// not exist, which is then an error.
    #[schemars(transform = Recorded)]
    account_id: Option<String>,
}

/// One call's access to one cluster.
pub struct Access<'a> {
    pub cx: &'a Context,
    pub cluster_id: &'a str,
    pub client: Client,
    records: Records,
    /// The account that made the resource, if state knows it.
    account: Option<&'a str>,
}

impl<'a> Access<'a> {
    pub fn open(cx: &'a Context, cluster_id: &'a str, saved: Option<&'a Account>) -> Result<Self> {
        let records = CLUSTERS.open(cx, saved.map_or("", |saved| &saved.api_region))?;
        let client = client_of(&records.oks, cluster_id);
        let account = saved.and_then(|saved| saved.account_id.as_deref());
        Ok(Self { cx, cluster_id, client, records, account })
    }

    /// Records the account's ID, and gives the outputs that go with it.
    pub async fn record_account(&self) -> Result<Account> {
        self.records.oks.record_account(self.cx, self.account).await?;
        Ok(Account { api_region: self.records.oks.region.clone(), account_id: None })
    }

    pub fn record_region(&self) {
        self.cx.record("apiRegion", self.records.oks.region.as_str());
    }

    /// Turns a failure into `None` if OKS says that the cluster is gone, and all its objects with it.
    pub async fn unless_gone<T>(&self, outcome: Result<Option<T>>) -> Result<Option<T>> {
        match outcome {
            Err(error) if !matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::TimedOut) => {
                match self.records.get(self.cx, self.cluster_id).await {
                    Ok(None) => self
                        .records
                        .get_saved(self.cx, self.cluster_id, self.account)
                        .await?
                        .map_or(Ok(None), |_| Err(error)),
                    _ => Err(error),
                }
            }
            other => other,
        }
    }
}

pub fn client_of(oks: &Arc<Oks>, cluster_id: &str) -> Client {
    let issuer = Issuer { oks: Arc::downgrade(oks), cluster_id: cluster_id.to_owned() };
    let mut clients = lock(&oks.clients.0);
    clients.entry(cluster_id.to_owned()).or_insert_with(|| Client::new(issuer)).clone()
}

struct Issuer {
    /// A weak reference, because `Oks` owns the Kubernetes client that owns this.
    oks: Weak<Oks>,
    cluster_id: String,
}

#[async_trait]
impl Credentials for Issuer {
    async fn kubeconfig(&self, op: &Operation) -> Result<Kubeconfig> {
        let oks = self.oks.upgrade().ok_or_else(Error::bug)?;
        let request = default_request(&self.cluster_id).lasting(CERTIFICATE_LIFETIME);
        let text =
            request.issue(&oks, op).await.during("fetching the kubeconfig")?.ok_or_else(|| {
                Error::new(format!("OKS has no cluster {} in {}", self.cluster_id, oks.region))
                    .with_hint(
                        "Check `clusterId`. If the cluster was deleted, run `pulumi refresh`.",
                    )
            })?;
        Kubeconfig::issued_by("OKS", text)
    }

    fn unreachable_hint(&self) -> &'static str {
        "The API server answers only the cluster's `adminWhitelists`. Check that this machine's \
         public address is among them."
    }
}
