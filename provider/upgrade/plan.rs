//! The life cycle of a `Plan`.

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde_json::Value as Json;
use tokio::time::Instant;

use super::clusters::{Home, client};
use super::edit::Edit;
use super::model::{Plan, Query};
use super::pause::{make_way, set_concurrency, wind_down};
use super::progress::{INSTALL_HINT, SILENCE, readiness};
use super::rerun::{RETRY_ANNOTATION, forget_earlier_runs, retry_failed_nodes};
use super::rollout::Rollout;
use super::snapshot::Site;
use super::{check, preview, write};
use crate::json::text;
use crate::kubernetes::{Address, Client, Kind, Mode, is_terminating, refusal, uid};
use crate::net::{Progress, wait};
use crate::operation::{Error, Result};
use crate::resource::{
    Case, Change, Context, Description, Differences, Findings, Leftovers, Listed, Live, Readiness,
    Resource, Saved,
};

/// Annotations and labels that tools add for their own use.
const BOOKKEEPING: [&str; 5] = [
    RETRY_ANNOTATION,
    // Release 0.1.0 wrote this one. Removing it would restart a running Job.
    "pulumi-flotilla/retried-at",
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
            if is_taken_over && without_bookkeeping(old.clone(), |key| has_key(new, key)) == *new {
                differences.ignore(path);
            }
        }
    }

    async fn preview(&self, cx: &Context, saved: Option<&Saved<Self>>) -> Result<()> {
        let (client, address) = (&self.client(cx)?, &address_of(cx, &self.id())?);
        let from = saved.map(|saved| write::last_seen(saved, self)).unwrap_or_default();
        let edit = Edit { from, to: write::object(self) };
        preview::preview(Site { op: cx, client, address }, &edit, self.wait).await
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let id = self.id();
        let (client, address) = (&self.client(cx)?, &address_of(cx, &id)?);
        let home = Home::of(cx, client).await?;
        await_definition(cx, client).await?;
        if client.get(cx, address).await?.is_some() {
            return Err(Error::new(format!("{address} already exists")).with_import_hint(format!(
                "Choose another name, or run `pulumi import flotilla:upgrade:Plan NAME {id}`."
            )));
        }
        // The Jobs of a Plan of this name that was just deleted may not have been collected yet.
        let site = Site { op: cx, client, address };
        let before = site.glance_at(&Json::Null).await?;
        let edit = Edit { from: Json::Null, to: write::object(self) };
        forget_earlier_runs(site, &before, &edit).await?;

        let plan = &client.create(cx, address, &edit.to, Mode::Real).await?;
        cx.created(id);
        cx.record("server", home.server);
        cx.record("clusterUid", home.cluster_uid);
        let earlier_jobs = &before.jobs;
        let rollout = Rollout { site, plan, earlier_jobs, is_rewritten: false, is_resumed: false };
        if self.wait { rollout.follow().await } else { Ok(()) }
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let (client, address) = (&saved.inputs.client(cx)?, &address_of(cx, &saved.id)?);
        let Some(plan) = find(cx, client, saved).await? else { return Ok(None) };
        let home = match saved.outputs.server.is_empty() {
            true => Home::of(cx, client).await?,
            false => saved.outputs.clone(),
        };
        let mut inputs: Self = Case::Camel.read(&plan)?;
        let is_ours = |key: &str| {
            has_key(&saved.inputs.metadata.annotations, key) || write::has_applied(&plan, key)
        };
        inputs.metadata.annotations = without_bookkeeping(inputs.metadata.annotations, is_ours);
        let readiness = match saved.inputs.wait || saved.is_import {
            true => readiness(Site { op: cx, client, address }, &plan).await?,
            false => Readiness::Ready,
        };
        let live = Live::new(inputs, home, readiness);
        Ok(Some(live.with_created_at(&plan["metadata"]["creationTimestamp"]).with_raw(plan)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let (client, address) = (&self.client(cx)?, &address_of(cx, &change.id)?);
        if is_terminating(&change.raw) {
            return Err(Error::new(format!("{address} is being deleted"))
                .with_hint("Once it is gone, run `pulumi up --refresh` to create it again."));
        }
        let site = Site { op: cx, client, address };
        let edit = Edit { from: write::object(&change.live), to: write::object(self) };
        let before = make_way(site, &change.raw, &edit, self.wait).await?;
        forget_earlier_runs(site, &before, &edit).await?;

        let mut plan = write::update(cx, client, address, self, change).await?;
        // An apply does not undo a pause if the program leaves the concurrency to others.
        let concurrency = &edit.to["spec"]["concurrency"];
        if plan["spec"]["concurrency"] == 0 && *concurrency != 0 {
            plan = set_concurrency(site, &plan, concurrency).await?;
        }
        retry_failed_nodes(site, &plan, change.resumed).await?;
        if self.spec.version.is_none() && self.spec.channel != change.live.spec.channel {
            cx.warn("the controller may follow the new channel only at its next poll, in up to 15 minutes");
        }
        let (is_rewritten, is_resumed) = (edit.may_rehash(), change.resumed);
        let rollout =
            Rollout { site, plan: &plan, earlier_jobs: &before.jobs, is_rewritten, is_resumed };
        if self.wait { rollout.follow().await } else { Ok(()) }
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let (client, address) = (&saved.inputs.client(cx)?, &address_of(cx, &saved.id)?);
        let Some(plan) = find(cx, client, saved).await? else { return Ok(()) };
        let site = Site { op: cx, client, address };
        if !is_terminating(&plan) {
            wind_down(site, &plan).await?;
        }
        if !client.delete(cx, address, uid(&plan)).await? {
            client.wait_until_gone(cx, address, uid(&plan)).await?;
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

fn has_key(marks: &Marks, key: &str) -> bool {
    marks.as_ref().is_some_and(|marks| marks.contains_key(key))
}

/// `marks` without the bookkeeping, unless the program sets that key or has set it.
fn without_bookkeeping(marks: Marks, is_ours: impl Fn(&str) -> bool) -> Marks {
    let mut marks = marks?;
    marks.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()) || is_ours(key));
    Some(marks).filter(|marks| !marks.is_empty())
}
