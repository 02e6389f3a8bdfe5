//! The life cycle of a `Plan`.

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde_json::Value as Json;
use tokio::time::Instant;

use super::clusters::{Home, client};
use super::digest::hashed_parts;
use super::model::{Plan, Query};
use super::progress::{INSTALL_HINT, SILENCE};
use super::rollout::{RETRY_ANNOTATION, Rollout};
use super::{check, write};
use crate::json::{items, text};
use crate::kubernetes::{Address, Client, Kind, Mode, is_terminating, refusal, uid};
use crate::net::{Progress, wait};
use crate::operation::{Error, Result};
use crate::resource::{
    Case, Change, Context, Description, Differences, Findings, Leftovers, Listed, Live, Readiness,
    Resource, Saved,
};

/// Annotations and labels that tools add for their own use.
const BOOKKEEPING: [&str; 4] = [
    RETRY_ANNOTATION,
    "kubectl.kubernetes.io/last-applied-configuration",
    "pulumi.com/autonamed",
    "app.kubernetes.io/managed-by",
];
const EXAMPLE: &str = "\
metadata: {name: k3s-agents}
spec:
  version: v1.33.4+k3s1
  concurrency: 2
  nodeSelector: {}
  serviceAccountName: system-upgrade
  drain: {force: true}
  upgrade: {image: rancher/k3s-upgrade}
";

fn plans() -> Kind {
    Kind::namespaced("upgrade.cattle.io/v1", "Plan", "plans")
}

fn address_of(cx: &Context, id: &str) -> Result<Address> {
    match id.split('/').collect::<Vec<_>>()[..] {
        [namespace, name] if !namespace.is_empty() && !name.is_empty() => {
            Ok(plans().at(namespace, name))
        }
        _ => Err(cx.malformed_id()),
    }
}

#[async_trait]
impl Resource for Plan {
    type Outputs = Home;
    type Query = Query;

    fn describe() -> Description {
        Description::new("upgrade", "Plan")
            .imported_by(&["NAMESPACE/NAME"])
            .alias("kubernetes:upgrade.cattle.io/v1:Plan")
            .unique_by(&["metadata.namespace", "metadata.name"])
            .timeout_minutes(120)
            .example(EXAMPLE)
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        check::check(self, old, findings);
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        // Turning `wait` on sees a rollout through that was left to itself.
        if self.wait && !saved.outputs.server.is_empty() {
            differences.update_on("wait");
        }
        // pulumi-kubernetes saved its own marks among the inputs. Their absence is no change.
        let (old, new) = (&saved.inputs.metadata, &self.metadata);
        for (path, old, new) in [
            ("metadata.labels", &old.labels, &new.labels),
            ("metadata.annotations", &old.annotations, &new.annotations),
        ] {
            let is_taken_over = saved.outputs.server.is_empty() && !differences.is_unknown(path);
            if is_taken_over && without_bookkeeping(old.clone(), new) == *new {
                differences.ignore(path);
            }
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let client = self.client(cx)?;
        let id = self.id();
        let address = address_of(cx, &id)?;
        let home = Home::of(cx, &client).await?;
        await_definition(cx, &client).await?;
        if client.get(cx, &address).await?.is_some() {
            return Err(Error::new(format!("{address} already exists")).with_import_hint(format!(
                "Choose another name, or run `pulumi import flotilla:upgrade:Plan NAME {id}`."
            )));
        }
        let plan = client.create(cx, &address, &write::object(self), Mode::Real).await?;
        cx.created(id);
        cx.record("server", home.server);
        cx.record("clusterUid", home.cluster_uid);

        let (client, address, plan) = (&client, &address, &plan);
        let rollout = Rollout { op: cx, client, address, plan, is_resumed: false };
        if self.wait { rollout.follow(false).await } else { Ok(()) }
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let client = saved.inputs.client(cx)?;
        let Some(plan) = find(cx, &client, saved).await? else { return Ok(None) };
        let home = match saved.outputs.server.is_empty() {
            true => Home::of(cx, &client).await?,
            false => saved.outputs.clone(),
        };
        let mut inputs: Self = Case::Camel.read(&plan)?;
        let annotations = inputs.metadata.annotations.take();
        inputs.metadata.annotations =
            without_bookkeeping(annotations, &saved.inputs.metadata.annotations);
        let live = Live::new(inputs, home, Readiness::Ready);
        Ok(Some(live.with_created_at(&plan["metadata"]["creationTimestamp"]).with_raw(plan)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let (client, address) = (self.client(cx)?, address_of(cx, &change.id)?);
        if is_terminating(&change.raw) {
            return Err(Error::new(format!("{address} is being deleted"))
                .with_hint("Once it is gone, run `pulumi up --refresh` to create it again."));
        }
        let plan = write::update(cx, &client, &address, self, change).await?;
        let (client, address, plan) = (&client, &address, &plan);
        let rollout = Rollout { op: cx, client, address, plan, is_resumed: change.resumed };
        rollout.retry_failed_nodes().await?;
        if self.spec.version.is_none() && self.spec.channel != change.live.spec.channel {
            cx.warn("the controller may follow the new channel only at its next poll, in up to 15 minutes");
        }
        let is_rewritten = hashed_parts(plan) != hashed_parts(&change.raw);
        if self.wait { rollout.follow(is_rewritten).await } else { Ok(()) }
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let (client, address) = (saved.inputs.client(cx)?, address_of(cx, &saved.id)?);
        let Some(plan) = find(cx, &client, saved).await? else { return Ok(()) };
        let midway: Vec<_> = items(&plan["status"]["applying"]).iter().map(text).collect();
        if !midway.is_empty() {
            let nodes = midway.join(", ");
            cx.warn(format!(
                "the upgrade of {nodes} is unfinished, and may need `kubectl uncordon`"
            ));
        }
        if !client.delete(cx, &address, uid(&plan)).await? {
            client.wait_until_gone(cx, &address, uid(&plan)).await?;
        }
        Ok(())
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(Leftovers::Among(vec![self.id()]))
    }

    async fn list(cx: &Context, query: &Query) -> Result<Vec<Listed>> {
        let client = client(cx, &query.kubeconfig, &query.context)?;
        let found = match client.list(cx, &plans(), query.namespace.as_deref(), "").await {
            Err(error) if refusal::is_absent(&error) => Vec::new(),
            found => found?,
        };
        let listed = found.iter().map(|plan| {
            let [namespace, name] = ["namespace", "name"].map(|key| text(&plan["metadata"][key]));
            Listed { id: format!("{namespace}/{name}"), name: name.to_owned() }
        });
        Ok(listed.collect())
    }
}

impl Plan {
    fn id(&self) -> String {
        format!("{}/{}", self.metadata.namespace, self.metadata.name)
    }

    fn client(&self, cx: &Context) -> Result<Client> {
        client(cx, &self.kubeconfig, &self.context)
    }
}

/// The very Plan that state describes. Another of the same name is not it.
async fn find(cx: &Context, client: &Client, saved: &Saved<Plan>) -> Result<Option<Json>> {
    let found = client.get(cx, &address_of(cx, &saved.id)?).await?;
    let recorded = saved.last_seen.metadata.uid.as_deref();
    let is_ours = |plan: &Json| recorded.is_none_or(|recorded| recorded == uid(plan));
    let ours = found.filter(is_ours);
    if !saved.is_import && (ours.is_none() || recorded.is_none()) {
        saved.outputs.expect(cx, client).await?;
    }
    Ok(ours)
}

/// A controller that was deployed a moment ago may not have installed its CRD yet.
async fn await_definition(cx: &Context, client: &Client) -> Result<()> {
    let (kind, start) = (plans(), Instant::now());
    let missing = "the cluster has no Plan CRD, so no system-upgrade-controller has run there";
    let judge = |served: Option<Kind>| match served {
        Some(_) => Progress::Done(()),
        None if start.elapsed() < SILENCE => Progress::Waiting(missing.to_owned()),
        None => Progress::Failed(Error::new(missing).with_hint(INSTALL_HINT)),
    };
    wait(cx, "the controller", || client.discover(cx, &kind.api_version, &kind.name), judge).await
}

type Marks = Option<BTreeMap<String, String>>;

/// `marks` without the bookkeeping that the `program` does not set itself.
fn without_bookkeeping(marks: Marks, program: &Marks) -> Marks {
    let mut marks = marks?;
    let is_set = |key: &str| program.as_ref().is_some_and(|program| program.contains_key(key));
    marks.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()) || is_set(key));
    Some(marks).filter(|marks| !marks.is_empty())
}
