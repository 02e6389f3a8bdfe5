//! The life cycle of a `Plan`.

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde_json::Value as Json;
use tokio::time::Instant;

use super::edit::Edit;
use super::model::{Outputs, Plan, Query};
use super::pause::{pause_for_delete, pause_for_edit, set_concurrency};
use super::progress::{self, INSTALL_HINT, SILENCE};
use super::rerun::{RETRY_ANNOTATION, forget_earlier_runs, retry_failed_nodes};
use super::rollout::Rollout;
use super::snapshot::Site;
use super::{check, preview, readiness, write};
use crate::clusters::{Home, client};
use crate::json::text;
use crate::kubernetes::{Address, Client, Kind, Mode, is_terminating, uid};
use crate::net::{Progress, wait};
use crate::operation::{Error, Result, absent_if};
use crate::resource::{
    Case, Change, Context, Description, Differences, Findings, Leftovers, Listed, Live, Moment,
    Readiness, Resource, Saved,
};

/// Annotations and labels that tools add for their own use.
const BOOKKEEPING: [&str; 5] = [
    RETRY_ANNOTATION,
    // Release 0.1.0 wrote this annotation. Removing it would restart a running Job.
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
    type Outputs = Outputs;
    type Query = Query;

    fn describe() -> Description {
        Description::new("upgrade", "Plan")
            .imported_by(&["NAMESPACE/NAME"])
            .alias("kubernetes:upgrade.cattle.io/v1:Plan")
            .unique_by(&["metadata.namespace", "metadata.name"])
            .timeout_minutes(120)
            .preflight_on("spec.version", &["kubeconfig", "context", "spec.nodeSelector"])
            .preflight_also_on("spec.channel")
            .example(EXAMPLE)
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        check::check(self, old, findings);
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        // Turning `wait` on is an update, which waits for a rollout that nobody has waited for.
        if self.wait && !saved.outputs.home.server.is_empty() {
            differences.update_on("wait");
        }
        // pulumi-kubernetes saved its own marks among the inputs. Their absence is no change.
        let (old, new) = (&saved.inputs.metadata, &self.metadata);
        for (path, old, new) in [
            ("metadata.labels", &old.labels, &new.labels),
            ("metadata.annotations", &old.annotations, &new.annotations),
        ] {
            let is_taken_over =
                saved.outputs.home.server.is_empty() && !differences.is_unknown(path);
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

    async fn preflight(&self, cx: &Context, _: Option<&Saved<Self>>, moment: Moment) -> Result<()> {
        // If the name is not known yet, no node can be labelled `disabled` for this Plan.
        let name = Some(&*self.metadata.name).filter(|it| !it.is_empty()).unwrap_or("unknown");
        let (client, address) = (&self.client(cx)?, &plans().at("", name));
        readiness::preflight(cx, Site { op: cx, client, address }, self, moment).await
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
        let before = site.snapshot_of_jobs(&Json::Null).await?;
        let edit = Edit { from: Json::Null, to: write::object(self) };
        forget_earlier_runs(site, &before, &edit).await?;

        let plan = &client.create(cx, address, &edit.to, Mode::Real).await?;
        cx.created(id);
        home.record(cx);
        let earlier_jobs = &before.jobs;
        let rollout = Rollout { site, plan, earlier_jobs, is_rewritten: false, is_resumed: false };
        if self.wait { rollout.follow().await } else { Ok(()) }
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let (client, address) = (&saved.inputs.client(cx)?, &address_of(cx, &saved.id)?);
        let Some(plan) = find(cx, client, saved).await? else { return Ok(None) };
        let home = match saved.outputs.home.server.is_empty() {
            true => Home::of(cx, client).await?,
            false => saved.outputs.home.clone(),
        };
        let mut inputs: Self = Case::Camel.read(&plan)?;
        let is_ours = |key: &str| {
            has_key(&saved.inputs.metadata.annotations, key) || write::has_applied(&plan, key)
        };
        inputs.metadata.annotations = without_bookkeeping(inputs.metadata.annotations, is_ours);
        let site = Site { op: cx, client, address };
        let readiness = match saved.inputs.wait || saved.is_import {
            true => progress::readiness(site, &plan).await?,
            false => Readiness::Ready,
        };
        let outputs = Outputs { home, node_versions: node_versions(site, &plan).await? };
        let live = Live::new(inputs, outputs, readiness);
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
        let before = pause_for_edit(site, &change.raw, &edit, self.wait).await?;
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
        if crate::manifest::kept_uids(cx).contains(uid(&plan)) {
            cx.warn("The Plan was not deleted, because a manifest of this stack holds it now.");
            return Ok(());
        }
        let site = Site { op: cx, client, address };
        if !is_terminating(&plan) {
            pause_for_delete(site, &plan).await?;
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
            Err(error) if error.is_absence() => Vec::new(),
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

/// The Plan that state describes. A later Plan of the same name does not count.
async fn find(cx: &Context, client: &Client, saved: &Saved<Plan>) -> Result<Option<Json>> {
    let found = client.get(cx, &address_of(cx, &saved.id)?).await?;
    let recorded = saved.last_seen.metadata.uid.as_deref();
    let is_ours = |plan: &Json| recorded.is_none_or(|recorded| recorded == uid(plan));
    let ours = found.filter(is_ours);
    if !saved.is_import && (ours.is_none() || recorded.is_none()) {
        saved.outputs.home.expect(cx, client, "Plan").await?;
    }
    Ok(ours)
}

/// The version of each selected node. `None` if we may not list nodes, or if the selector is
/// invalid.
async fn node_versions(site: Site<'_>, plan: &Json) -> Result<Option<BTreeMap<String, String>>> {
    let Some(selector) = site.node_selector(plan) else { return Ok(Some(BTreeMap::new())) };
    let nodes = site.client.nodes(site.op, &selector).await;
    let nodes = absent_if(nodes, |error| matches!(error.status(), Some(400 | 403)))?;
    Ok(nodes.map(|all| all.into_iter().map(|node| (node.name, node.kubelet_version)).collect()))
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
