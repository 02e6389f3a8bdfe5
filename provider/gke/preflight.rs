//! Judges a new version of a cluster or a node pool by Google's rules, and against the cluster itself.

use serde_json::{Value as Json, json};

use super::access;
use super::address::{Address, last_segment, may_be_project};
use super::object::Object;
use super::offer::Offer;
use super::version::Version;
use crate::json::{at, text};
use crate::operation::{Error, Result};
use crate::readiness::{self, LONGEST_LOOK_UP, Preflight, Upgrade, show_path, unless_unreadable};
use crate::resource::Context;

/// How many minor versions a pool may be behind its control plane.
const SKEW: u32 = 2;
const UNCHECKED: &str = "the versions that Google offers";

/// A new version for the cluster or pool at `address`.
pub struct Request<'a> {
    pub cx: &'a Context,
    pub address: Address,
    pub version: &'a str,
    pub exists: bool,
}

impl Request<'_> {
    pub async fn of_cluster(&self, preflight: Option<Preflight>, is_stepwise: bool) -> Result<()> {
        let Self { cx, address, version, .. } = self;
        // The cluster's pools are judged against this version, so that both can be raised in one
        // run.
        cx.announce(
            &subject(address),
            json!({ "project": address.place.project(), "version": version }),
        );
        let Some((preflight, target)) = preflight.zip(Version::parse(version)) else {
            return Ok(());
        };
        let looked_up = async {
            let op = &cx.limited_to(LONGEST_LOOK_UP);
            let offer = Offer::of(cx, op, &address.place).await?;
            if !self.exists {
                return Ok((offer, None, Vec::new()));
            }
            let live = Object::at(cx, address.clone())?.get(op).await?;
            Ok((offer, live, Object::at(cx, address.node_pool(""))?.collection(op).await?))
        };
        let Some((offer, live, pools)) = unless_unreadable(cx, UNCHECKED, looked_up.await)? else {
            return Ok(());
        };
        let live = live.unwrap_or_default();
        let Some(running) = Version::parse(text(at(&live, "controlPlane.version"))) else {
            let is_enabled = |it: Version| offer.find(&it.to_string()).is_some_and(|it| it.enabled);
            let problem = format!("{target} is not on offer for a new cluster");
            return if is_enabled(target) {
                Ok(())
            } else {
                Err(refusal(problem, &offer, is_enabled, ""))
            };
        };

        let is_next = |it: Version| {
            it > running && (is_stepwise || it.minor <= running.minor.saturating_add(1))
        };
        let refuse = |problem, remedy: &str| Err(refusal(problem, &offer, is_next, remedy));
        match offer.steps_between(running, target) {
            _ if target == running => return Ok(()),
            _ if is_downgrade(target, running, &live) => {
                return refuse(
                    format!("`controlPlane.version` cannot go down: it runs {running}"),
                    "",
                );
            }
            _ if offer.find(version).is_none() => {
                return refuse(format!("{target} is not on offer"), "");
            }
            Ok(steps) if is_stepwise || steps.is_empty() => {
                let path = [running].into_iter().chain(steps).chain([target]);
                show_path(cx, &Vec::from_iter(path.map(|it| it.to_string())));
            }
            Err(minor) if is_stepwise => {
                return refuse(format!("no release of 1.{minor} is on offer"), "");
            }
            _ => {
                let remedy = format!(
                    "It must pass through every minor version: go to 1.{} first, or set `stepwise: true`. ",
                    running.minor + 1
                );
                return refuse(
                    format!("the control plane cannot go from {running} to {target}"),
                    &remedy,
                );
            }
        }
        let lags = |pool: &&Json| {
            Version::parse(text(&pool["version"])).is_some_and(|it| is_left_behind(it, target))
        };
        if let Some(pool) = pools.iter().find(lags) {
            let (name, behind) = (last_segment(text(&pool["name"])), text(&pool["version"]));
            return Err(Error::new(format!(
                "the node pool {name} on {behind} would be over {SKEW} minor versions behind {target}"
            ))
            .with_hint("Upgrade that pool first, in a run of its own."));
        }
        check_cluster(cx, &preflight, address, &upgrade(running, target)).await
    }

    pub async fn of_node_pool(&self, preflight: Option<Preflight>) -> Result<()> {
        let Self { cx, address, version, .. } = self;
        let Some((preflight, target)) = preflight.zip(Version::parse(version)) else {
            return Ok(());
        };
        let cluster = address.whole_cluster().ok_or_else(Error::bug)?;
        let looked_up = async {
            let op = &cx.limited_to(LONGEST_LOOK_UP);
            let offer = Offer::of(cx, op, &address.place).await?;
            let control_plane = Object::at(cx, cluster.clone())?.get(op).await?.unwrap_or_default();
            let live =
                if self.exists { Object::at(cx, address.clone())?.get(op).await? } else { None };
            Ok((offer, control_plane, live.unwrap_or_default()))
        };
        let Some((offer, control_plane, live)) = unless_unreadable(cx, UNCHECKED, looked_up.await)?
        else {
            return Ok(());
        };
        let running = Version::parse(text(&live["version"]));
        let control_plane = planned_version(cx, &cluster).or_else(|| {
            Version::parse(text(at(&control_plane, "controlPlane.version")))
                .filter(|_| !cx.lacks_announcements())
        });

        let suits = |it: Version| {
            control_plane.is_none_or(|plane| it <= plane && !is_left_behind(it, plane))
        };
        let refuse = |problem, remedy| {
            Err(refusal(problem, &offer, |it| suits(it) && Some(it) > running, remedy))
        };
        match (running, control_plane) {
            (Some(running), _) if running == target => Ok(()),
            (Some(running), _) if is_downgrade(target, running, &live) => {
                refuse(format!("`version` cannot go down: it runs {running}"), "")
            }
            _ if offer.find(version).is_none() => refuse(format!("{target} is not on offer"), ""),
            (_, Some(plane)) if target > plane => refuse(
                format!("the pool on {target} would be ahead of its cluster on {plane}"),
                "Raise the cluster too, and take the pool's `cluster` from it so that it goes first. ",
            ),
            (_, Some(plane)) if !suits(target) => refuse(
                format!(
                    "the pool on {target} would be over {SKEW} minor versions behind its cluster on {plane}"
                ),
                "",
            ),
            (Some(_), _) => check_cluster(cx, &preflight, &cluster, &Upgrade::NODES_ONLY).await,
            (None, _) => Ok(()),
        }
    }
}

pub fn upgrade(running: Version, target: Version) -> Upgrade {
    let [running, target] = [running, target].map(|it| readiness::Version::of_minor(it.minor));
    Upgrade::managed(running, target)
}

pub async fn check_cluster(
    cx: &Context,
    preflight: &Preflight,
    cluster: &Address,
    upgrade: &Upgrade,
) -> Result<()> {
    let connect = async { access::client(cx, &Object::at(cx, cluster.clone())?).await };
    preflight.check(cx, &format!("the cluster {}", cluster.name), connect, upgrade).await
}

/// The key under which a cluster's planned version is announced. It omits the project, which can go
/// by its ID or its number.
fn subject(cluster: &Address) -> String {
    format!("GKE {}/{}", cluster.place.location(), cluster.name)
}

fn planned_version(cx: &Context, cluster: &Address) -> Option<Version> {
    let plans = cx.announced(&subject(cluster));
    let own =
        plans.iter().filter(|it| may_be_project(cluster.place.project(), [it["project"].as_str()]));
    own.filter_map(|plan| Version::parse(text(&plan["version"]))).max()
}

/// Whether `target` is a downgrade. Going back after a failed rollout is not one.
fn is_downgrade(target: Version, running: Version, live: &Json) -> bool {
    target < running && live["state"] != "DEGRADED"
}

fn is_left_behind(pool: Version, control_plane: Version) -> bool {
    control_plane.minor.saturating_sub(pool.minor) > SKEW
}

fn refusal(
    problem: String,
    offer: &Offer,
    would_do: impl Fn(Version) -> bool,
    remedy: &str,
) -> Error {
    let choices: Vec<_> = offer.all().filter(|it| would_do(*it)).map(|it| it.to_string()).collect();
    Error::new(problem).with_hint(match choices.is_empty() {
        true => format!("{remedy}Google has no other version on offer for it."),
        false => format!("{remedy}On offer for it: {}.", choices.join(", ")),
    })
}
