//! Warns when a run saves a change that none of its `Deployment`s ships.
//!
//! That is known once the run has done both, in either order: written to an environment, and found
//! its `Deployment` unchanged. A program with no `Deployment` for it gives no such moment.

use serde_json::json;

use super::client::{Participants, Status, Watch};
use crate::json::text;
use crate::resource::Context;

/// Writes and deploys, in their order.
const EVENTS: &str = "Qovery: events";
const WARNED: &str = "Qovery: services that were warned of";
const MOST_NAMED: usize = 10;

fn idle_under(id: &str) -> String {
    format!("Qovery: environments that are not deployed, under {id}")
}

/// Call it after an update in the project or environment with this ID.
pub async fn after_write(cx: &Context, id: &str) {
    cx.announce(EVENTS, json!({ "wrote": id }));
    for environment in cx.announced(&idle_under(id)) {
        warn(cx, text(&environment)).await;
    }
}

pub fn before_deploy(cx: &Context, environment: &str) {
    cx.announce(EVENTS, json!({ "deployed": environment }));
}

/// Call it when the run leaves a running environment's `Deployment` as it is.
pub async fn without_deploy(cx: &Context, environment: &str, project: &str) {
    for id in [environment, project] {
        if !cx.announced(&idle_under(id)).contains(&environment.into()) {
            cx.announce(&idle_under(id), environment.into());
        }
    }
    let events = cx.announced(EVENTS);
    let mut recent = events.iter().rev().take_while(|it| it["deployed"] != environment);
    if recent.any(|it| it["wrote"] == environment || it["wrote"] == project) {
        warn(cx, environment).await;
    }
}

/// Warns of the environment's outdated services. If they cannot be read it says nothing, so that
/// the write does not fail.
async fn warn(cx: &Context, environment: &str) {
    let Ok(watch) = Watch::environment(cx, environment) else { return };
    let Ok((participants, status)) = tokio::try_join!(watch.participants(cx), watch.status(cx))
    else {
        return;
    };
    let (mut names, warned) =
        (names(&participants, &participants.view(status)), cx.announced(WARNED));
    names.retain(|name| !warned.contains(&json!([environment, name])));
    names.iter().for_each(|name| cx.announce(WARNED, json!([environment, name])));
    if !names.is_empty() {
        cx.warn(format!(
            "{} This run does not deploy the environment. List the `revision` of what has changed \
             in its `Deployment`'s `triggers`.",
            sentence(&names)
        ));
    }
}

/// The services of a running environment whose saved configuration is not the live one.
pub fn names(participants: &Participants, status: &Status) -> Vec<String> {
    let is_behind = |id| status.of_service(id).is_some_and(Status::has_unshipped_change);
    let behind = participants.services.iter().filter(|it| is_behind(text(&it["id"])));
    let mut names: Vec<_> = behind.map(|it| text(&it["name"]).to_owned()).collect();
    names.sort();
    if status.state.is_running() { names } else { Vec::new() }
}

pub fn sentence(names: &[String]) -> String {
    let mut quoted: Vec<_> = names.iter().take(MOST_NAMED).map(|it| format!("`{it}`")).collect();
    if names.len() > MOST_NAMED {
        quoted.push(format!("and {} more", names.len() - MOST_NAMED));
    }
    format!(
        "These services are out of date, with changes that are saved but not live: {}.",
        quoted.join(", ")
    )
}
