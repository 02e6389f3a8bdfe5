//! Judges a new `version` against what OKS offers, and against the cluster itself.

use serde_json::Value as Json;

use super::OksCluster;
use super::upgrade::upgrades_itself;
use crate::json::{items, text};
use crate::operation::{Error, Result};
use crate::outscale::access::client_of;
use crate::outscale::records::CLUSTERS;
use crate::readiness::{
    LONGEST_LOOK_UP, Preflight, Upgrade, Version, show_path, unless_unreadable,
};
use crate::resource::{Context, Moment, Saved};

pub async fn run(
    cx: &Context,
    wanted: &OksCluster,
    saved: Option<&Saved<OksCluster>>,
    moment: Moment,
) -> Result<()> {
    let settings = Preflight::at(&wanted.preflight, moment).zip(Version::parse(&wanted.version));
    let Some((preflight, target)) = settings else { return Ok(()) };
    let looked_up = async {
        let op = &cx.limited_to(LONGEST_LOOK_UP);
        let clusters = CLUSTERS.open(cx, saved.map_or("", |it| &it.outputs.api_region))?;
        let request = clusters.oks.api.get(&["clusters", "limits", "kubernetes_versions"]);
        let offer =
            request.expecting("the versions", |it| it["Versions"].is_array()).fetch(op).await?;
        let live = match saved {
            Some(saved) => clusters.get(op, &saved.id).await?,
            None => None,
        };
        Ok((clusters, offer, live.unwrap_or_default()))
    };
    let looked_up = unless_unreadable(cx, "the versions that OKS offers", looked_up.await)?;
    let Some((clusters, offer, live)) = looked_up else { return Ok(()) };
    let running = Version::parse(text(&live["version"]));
    let is_minimum = saved.is_some_and(|saved| upgrades_itself(&saved.last_seen));
    if running.is_some_and(|it| it.matches(target) || (is_minimum && target.is_below(it))) {
        return Ok(());
    }

    let offered = offered(&offer);
    let refuse = |problem: String, remedy: &str| {
        let all = Vec::from_iter(offered.iter().map(Version::to_string)).join(", ");
        Err(Error::new(problem).with_hint(format!("OKS offers {all}. {remedy}")))
    };
    if let Some(running) = running.filter(|running| target.is_below(*running)) {
        return refuse(
            format!("`version` cannot go down: the cluster runs {running}"),
            "Set it to that or the next.",
        );
    }
    let first = running.filter(|_| wanted.is_stepwise()).map_or(target.minor, |it| it.minor + 1);
    let mut steps = (first..=target.minor).rev().map(Version::of_minor);
    if let Some(missing) = steps.find(|step| !offered.contains(step)) {
        return refuse(
            format!("Kubernetes {missing} is not on offer"),
            "Set `version` to one of those.",
        );
    }
    let Some((running, saved)) = running.zip(saved) else { return Ok(()) };
    if target.skips_from(running) && !wanted.is_stepwise() {
        let problem = format!(
            "`version` can rise by one minor version at a time, and the cluster runs {running}"
        );
        let next = Version::of_minor(running.minor + 1);
        return refuse(problem, &format!("Go to {next} first, or set `stepwise: true`."));
    }
    show_path(cx, &Vec::from_iter((running.minor..=target.minor).map(|it| format!("1.{it}"))));
    let connect = async { Ok(client_of(&clusters.oks, &saved.id)) };
    preflight.check(cx, "the cluster", connect, &Upgrade::managed(running, target)).await
}

fn offered(answer: &Json) -> Vec<Version> {
    let mut all: Vec<_> =
        items(&answer["Versions"]).iter().filter_map(|it| Version::parse(text(it))).collect();
    all.sort();
    all
}
