//! Reaches a cluster's API server with a short-lived certificate from OKS.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, Weak};

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt};

use super::documents::Documents;
use super::{OksManifest, Outputs};
use crate::json::{items, text};
use crate::kubernetes::{Client, Credentials, Kubeconfig};
use crate::operation::{During, Error, ErrorKind, Operation, Result, lock, redact};
use crate::outscale::client::Oks;
use crate::outscale::kubeconfig::wish_for;
use crate::outscale::records::{CLUSTERS, Records};
use crate::resource::Context;

/// A run that outlasts its certificate gets a 401, and then a new one.
const CERTIFICATE_LIFETIME: &str = "5h";
const PARALLEL_READS: usize = 8;
/// How much of a manifest may be unpacked at once.
const PARALLEL_BYTES: usize = 128 << 10;

/// This run's client for each cluster, so that its kubeconfig is fetched once.
#[derive(Default)]
pub struct Clients(Mutex<HashMap<String, Client>>);

/// One call's way to one cluster.
pub struct Cluster<'a> {
    pub cx: &'a Context,
    pub id: &'a str,
    pub client: Client,
    /// Whether any value of the manifest, and so of its live objects, may be secret.
    pub is_secret: bool,
    records: Records,
    /// The account that made the resource, if state knows it.
    account: Option<&'a str>,
}

impl<'a> Cluster<'a> {
    /// `region` is where the resource was made, or empty if that is not known.
    pub fn open(cx: &'a Context, id: &'a str, region: &str) -> Result<Self> {
        let records = CLUSTERS.open(cx, region)?;
        let issuer = Issuer { oks: Arc::downgrade(&records.oks), cluster_id: id.to_owned() };
        let mut clients = lock(&records.oks.clients.0);
        let client = clients.entry(id.to_owned()).or_insert_with(|| Client::new(issuer)).clone();
        drop(clients);
        Ok(Self { cx, id, client, is_secret: false, records, account: None })
    }

    /// The cluster of `inputs`, for work on their objects.
    pub fn of(
        cx: &'a Context,
        inputs: &'a OksManifest,
        saved: Option<&'a Outputs>,
    ) -> Result<Self> {
        let region = saved.map_or("", |saved| &saved.api_region);
        let account = saved.and_then(|saved| saved.account_id.as_deref());
        let cluster = Self { account, ..Self::open(cx, &inputs.cluster_id, region)? };
        Ok(match redact::is_remembered(&inputs.manifest) {
            true => Self { client: cluster.client.for_secrets(), is_secret: true, ..cluster },
            false => cluster,
        })
    }

    pub fn region(&self) -> &str {
        &self.records.oks.region
    }

    pub async fn record_account(&self) -> Result<()> {
        self.records.oks.record_account(self.cx, self.account).await
    }

    /// The `uid` of each object that some resource has imported, made or left as it is in this run.
    pub fn kept_uids(&self) -> HashSet<String> {
        let kept = self.cx.kept();
        let objects = kept.iter().flat_map(|resource| items(&resource["objects"]));
        objects.map(|object| text(&object["uid"]).to_owned()).collect()
    }

    /// Turns a failure into `None` if OKS says that the cluster is gone, and all its objects with it.
    pub async fn unless_gone<T>(&self, outcome: Result<Option<T>>) -> Result<Option<T>> {
        match outcome {
            Err(error) if !matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::TimedOut) => {
                match self.records.get(self.cx, self.id).await {
                    Ok(None) => self
                        .records
                        .get_saved(self.cx, self.id, self.account)
                        .await?
                        .map_or(Ok(None), |_| Err(error)),
                    _ => Err(error),
                }
            }
            other => other,
        }
    }
}

/// Runs `reads` a few at a time, and returns their results in order.
pub async fn in_parallel<T>(reads: Vec<impl Future<Output = Result<T>>>) -> Result<Vec<T>> {
    futures::stream::iter(reads).buffered(PARALLEL_READS).try_collect().await
}

/// [`in_parallel`] for reads that each unpack one of `documents`: the larger, the fewer at a time.
pub async fn in_parallel_on<T>(
    documents: &Documents,
    reads: Vec<impl Future<Output = Result<T>>>,
) -> Result<Vec<T>> {
    let width = (PARALLEL_BYTES / documents.largest().max(1)).clamp(1, PARALLEL_READS);
    futures::stream::iter(reads).buffered(width).try_collect().await
}

struct Issuer {
    /// Weak, because it holds the client that holds this.
    oks: Weak<Oks>,
    cluster_id: String,
}

#[async_trait]
impl Credentials for Issuer {
    async fn kubeconfig(&self, op: &Operation) -> Result<Kubeconfig> {
        let oks = self.oks.upgrade().ok_or_else(Error::bug)?;
        let wish = wish_for(&self.cluster_id).lasting(CERTIFICATE_LIFETIME);
        let text =
            wish.issue(&oks, op).await.during("fetching the kubeconfig")?.ok_or_else(|| {
                Error::new(format!("OKS has no cluster {} in {}", self.cluster_id, oks.region))
                    .with_hint(
                        "Check `clusterId`. If the cluster was deleted, run `pulumi refresh`.",
                    )
            })?;
        // Anything but text would be taken for a path, or for the user's own kubeconfig.
        match text.trim().contains('\n') || text.starts_with('{') {
            true => Ok(Kubeconfig { source: Some(text), context: None }),
            false => Err(Error::new("OKS answered with something other than a kubeconfig")),
        }
    }

    fn unreachable_hint(&self) -> &'static str {
        "The API server answers only the cluster's `adminWhitelists`. Check that this machine's \
         public address is among them."
    }
}
