//! Reaches a cluster's API server with a short-lived certificate from OKS.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt};

use crate::kubernetes::{Client, Credentials, Kubeconfig};
use crate::operation::{During, Error, ErrorKind, Operation, Result, lock};
use crate::outscale::client::Oks;
use crate::outscale::kubeconfig::wish_for;
use crate::outscale::records::{CLUSTERS, Records};
use crate::resource::Context;

/// A run that outlasts its certificate gets a 401, and then a new one.
const CERTIFICATE_LIFETIME: &str = "5h";
const PARALLEL_READS: usize = 8;

/// This run's client for each cluster, so that its kubeconfig is fetched once.
#[derive(Default)]
pub struct Clients(Mutex<HashMap<String, Client>>);

/// One call's way to one cluster.
pub struct Cluster<'a> {
    pub cx: &'a Context,
    pub id: &'a str,
    pub client: Client,
    records: Records,
}

impl<'a> Cluster<'a> {
    /// `region` is where the resource was made, or empty if that is not known.
    pub fn open(cx: &'a Context, id: &'a str, region: &str) -> Result<Self> {
        let records = CLUSTERS.open(cx, region)?;
        let issuer = Issuer { oks: Arc::downgrade(&records.oks), cluster_id: id.to_owned() };
        let mut clients = lock(&records.oks.clients.0);
        let client = clients.entry(id.to_owned()).or_insert_with(|| Client::new(issuer)).clone();
        drop(clients);
        Ok(Self { cx, id, client, records })
    }

    pub fn region(&self) -> &str {
        &self.records.oks.region
    }

    /// Turns a failure into `None` if OKS says that the cluster is gone, and all its objects with it.
    pub async fn unless_gone<T>(&self, outcome: Result<Option<T>>) -> Result<Option<T>> {
        match outcome {
            Err(error) if !matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::TimedOut) => {
                match self.records.get(self.cx, self.id).await {
                    Ok(None) => Ok(None),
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
