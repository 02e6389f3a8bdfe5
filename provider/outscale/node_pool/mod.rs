//! The life cycle of an `OksNodePool`.

mod model;

use async_trait::async_trait;
use serde_json::{Value as Json, json};
use tokio::time::Instant;

pub use self::model::OksNodePool;
use self::model::{Outputs, Query};
use super::access::Access;
use super::pools;
use crate::json::{self, entries, text};
use crate::kubernetes::{Mode, is_terminating, refusal, uid};
use crate::manifest::kept_uids;
use crate::operation::{Error, Result};
use crate::resource::Case::Camel;
use crate::resource::{
    Change, Context, Description, Findings, Leftovers, Listed, Live, Readiness, Resource, Saved,
};

/// A change to these fields replaces no node, so the status can be trusted at once.
const SPARING_NODES: [&str; 6] =
    ["desiredNodes", "minNodes", "maxNodes", "autoscaling", "autoHealing", "upgradeStrategy"];
const EXAMPLE: &str = "\
clusterId: 9b2f6c1e-4d7a-4e83-a5c0-71d8e3f2b649
nodeType: tinav6.c2r4p3
desiredNodes: 2
zones: [eu-west-2a]
upgradeStrategy: {autoUpgradeEnabled: true, maxUnavailable: 1}
";

#[async_trait]
impl Resource for OksNodePool {
    type Outputs = Outputs;
    type Query = Query;

    fn describe() -> Description {
        Description::new("outscale", "OksNodePool")
            .imported_by(&["CLUSTER_ID/NAME"])
            .unique_by(&["clusterId", "name"])
            .timeout_minutes(60)
            .without_lookup()
            .listed_on_request()
            .example(EXAMPLE)
    }

    fn check(&self, _: Option<&Self>, findings: &mut Findings) {
        if self.desired_nodes != self.within_bounds(self.desired_nodes) {
            findings
                .fail("desiredNodes", "must lie between `minNodes` and `maxNodes`")
                .given(&["minNodes", "maxNodes"]);
        }
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let (access, address) =
            (Access::open(cx, &self.cluster_id, None)?, pools::address(&self.name));
        let client = &access.client;
        match client.get(cx, &address).await? {
            Some(old) if is_terminating(&old) => {
                client.wait_until_gone(cx, &address, uid(&old)).await?
            }
            Some(_) => {
                return Err(Error::new(format!("{address} already exists")).with_import_hint(format!(
                    "Choose another name, or run `pulumi import flotilla:outscale:OksNodePool NAME {}`.",
                    self.id()
                )));
            }
            None => {}
        }
        access.record_account().await?;
        let object = json!({
            "apiVersion": address.kind.api_version, "kind": address.kind.name,
            "metadata": { "name": self.name }, "spec": Camel.body(self),
        });
        let pool = client.create(cx, &address, &object, Mode::Real).await?;
        cx.created(self.id());
        cx.record("uid", uid(&pool));
        access.record_region();
        if self.wait { pools::until_ready(cx, client, &pool, None).await } else { Ok(()) }
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let access = open(cx, saved)?;
        let found = access.unless_gone(find(&access, saved).await).await?;
        let Some(pool) = found.filter(|pool| !is_terminating(pool)) else { return Ok(None) };
        let mut inputs: Self = Camel.read(&pool["spec"])?;
        inputs.cluster_id = access.cluster_id.to_owned();
        inputs.name = text(&pool["metadata"]["name"]).to_owned();
        if inputs.autoscaling && saved.inputs.autoscaling {
            inputs.desired_nodes = saved.inputs.desired_nodes;
        }
        let outputs = Outputs {
            uid: uid(&pool).to_owned(),
            ready_nodes: pools::ready_nodes(&pool),
            state: pools::state(&pool).to_owned(),
            account: access.record_account().await?,
        };
        let shortfall = pools::shortfall(&pool).filter(|_| saved.inputs.wait || saved.is_import);
        let (id, readiness) = (inputs.id(), shortfall.map_or(Readiness::Ready, Readiness::Working));
        let live = Live::new(inputs, outputs, readiness).with_id(id);
        Ok(Some(live.with_created_at(&pool["metadata"]["creationTimestamp"]).with_raw(pool)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let access = Access::open(cx, &self.cluster_id, Some(&change.outputs.account))?;
        let (mut wanted, mut live) = (Camel.body(self), Camel.body(&change.live));
        live["desiredNodes"] = change.raw["spec"]["desiredNodes"].clone();
        if self.autoscaling && change.live.autoscaling {
            let scaled_to = live["desiredNodes"].as_u64().and_then(|it| it.try_into().ok());
            wanted["desiredNodes"] = self.within_bounds(scaled_to.unwrap_or_default()).into();
        }
        let mut pool = change.raw.clone();
        if wanted != live {
            let patch =
                json!({ "metadata": { "uid": uid(&pool) }, "spec": merge_patch(&live, &wanted) });
            pool = access.client.merge_patch(cx, &pools::address(&self.name), &patch).await?;
        }
        // An interrupted run may have written its change only a moment ago.
        let interrupted = change.earlier.iter().filter(|_| change.resumed);
        let mut edits =
            interrupted.map(|old| merge_patch(&Camel.body(old), &Camel.body(&change.program)));
        let replaces =
            |edit: Json| entries(&edit).any(|(key, _)| !SPARING_NODES.contains(&key.as_str()));
        let replaces_nodes = replaces(merge_patch(&live, &wanted)) || edits.any(replaces);
        let replaced_from = replaces_nodes.then(Instant::now);
        if self.wait {
            pools::until_ready(cx, &access.client, &pool, replaced_from).await
        } else {
            Ok(())
        }
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        if saved.inputs.skip_delete || kept_uids(cx).contains(&saved.outputs.uid) {
            return Ok(());
        }
        let access = open(cx, saved)?;
        access.unless_gone(remove(&access, saved).await.map(Some)).await.map(drop)
    }

    async fn leftovers(&self, _: &Context) -> Result<Leftovers> {
        Ok(Leftovers::Among(vec![self.id()]))
    }

    async fn list(cx: &Context, query: &Query) -> Result<Vec<Listed>> {
        let client = Access::open(cx, &query.cluster_id, None)?.client;
        let all = client.list(cx, &pools::kind(), None, "").await?;
        let names =
            all.iter().filter(|it| !is_terminating(it)).map(|it| text(&it["metadata"]["name"]));
        let listed =
            |name: &str| Listed { id: format!("{}/{name}", query.cluster_id), name: name.into() };
        Ok(names.map(listed).collect())
    }
}

impl OksNodePool {
    fn id(&self) -> String {
        format!("{}/{}", self.cluster_id, self.name)
    }

    fn within_bounds(&self, nodes: u32) -> u32 {
        let most = if self.max_nodes == 0 { u32::MAX } else { self.max_nodes };
        nodes.max(self.min_nodes).min(most)
    }
}

/// The cluster's ID and the pool's name.
fn split<'a>(cx: &Context, id: &'a str) -> Result<(&'a str, &'a str)> {
    match id.trim().split('/').collect::<Vec<_>>()[..] {
        [cluster_id, name] if !cluster_id.is_empty() && !name.is_empty() => Ok((cluster_id, name)),
        _ => Err(cx.malformed_id()),
    }
}

fn open<'a>(cx: &'a Context, saved: &'a Saved<OksNodePool>) -> Result<Access<'a>> {
    Access::open(cx, split(cx, &saved.id)?.0, Some(&saved.outputs.account))
}

/// The pool that state describes. A later pool of the same name does not count.
async fn find(access: &Access<'_>, saved: &Saved<OksNodePool>) -> Result<Option<Json>> {
    let address = pools::address(split(access.cx, &saved.id)?.1);
    let is_ours = |pool: &Json| saved.outputs.uid.is_empty() || saved.outputs.uid == uid(pool);
    Ok(access.client.get(access.cx, &address).await?.filter(is_ours))
}

async fn remove(access: &Access<'_>, saved: &Saved<OksNodePool>) -> Result<()> {
    let Access { cx, client, .. } = access;
    let Some(pool) = find(access, saved).await? else { return Ok(()) };
    let address = &pools::address(text(&pool["metadata"]["name"]));
    let refused = match client.delete(cx, address, uid(&pool)).await {
        Ok(true) => return Ok(()),
        Ok(false) => return client.wait_until_gone(cx, address, uid(&pool)).await,
        Err(error) if refusal::is_rejection(&error) => error,
        Err(error) => return Err(error),
    };
    // Outscale documents neither the status nor the words of this refusal.
    let is_last = text(&refused.body()["message"]).contains("last")
        || client.list(cx, &pools::kind(), None, "").await?.len() == 1;
    if !is_last {
        return Err(refused);
    }
    let empty = json!({ "desiredNodes": 0, "minNodes": 0, "autoscaling": false });
    let patch = json!({ "metadata": { "uid": uid(&pool) }, "spec": empty });
    let emptied = client.merge_patch(cx, address, &patch).await.map_err(|error| {
        error.during("emptying the cluster's last pool").with_hint(
            "To let it go with its cluster, set `skipDelete: true` and run `pulumi up` first.",
        )
    })?;
    if emptied["spec"]["desiredNodes"] != 0 {
        return Err(refused);
    }
    pools::until_ready(cx, client, &emptied, None).await?;
    cx.warn(format!(
        "OKS keeps a cluster's last pool, so {address} stays with no nodes until the cluster goes."
    ));
    Ok(())
}

/// The JSON merge patch that turns `from` into `to`.
fn merge_patch(from: &Json, to: &Json) -> Json {
    if !from.is_object() || !to.is_object() {
        return to.clone();
    }
    let changed = entries(from).chain(entries(to)).filter(|(key, _)| from[key] != to[key]);
    json::object(changed.map(|(key, _)| (key, merge_patch(&from[key], &to[key]))))
}
