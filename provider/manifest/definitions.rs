//! A CustomResourceDefinition is of no use until the API server has established it.

use serde_json::Value as Json;

use super::cluster::Cluster;
use crate::json::{items, text};
use crate::kubernetes::Address;
use crate::net::{Progress, wait};
use crate::operation::{Error, Result, redact};
use crate::resource::Readiness;

const LONGEST_QUOTE: usize = 1000;

pub fn readiness(address: &Address, definition: &Json) -> Readiness {
    let conditions = items(&definition["status"]["conditions"]);
    let find =
        |name, status| conditions.iter().find(|c| c["type"] == name && c["status"] == status);
    match (find("NamesAccepted", "False"), find("Established", "True")) {
        (Some(clash), _) => {
            let why = redact::quote(text(&clash["message"]), LONGEST_QUOTE);
            Readiness::Failed(format!("{address}: {why}"))
        }
        (_, Some(_)) => Readiness::Ready,
        _ => Readiness::Working(format!("{address} is not established")),
    }
}

pub async fn wait_until_established(cluster: &Cluster<'_>, address: &Address) -> Result<()> {
    let judge = |definition: Option<Json>| match definition.map(|it| readiness(address, &it)) {
        None => Progress::Failed(Error::vanished(address)),
        Some(Readiness::Failed(why)) => Progress::Failed(Error::new(why)),
        Some(Readiness::Working(_)) => Progress::Waiting("not established".to_owned()),
        Some(Readiness::Ready) => Progress::Done(()),
    };
    let Cluster { cx, client, .. } = cluster;
    wait(cx, &address.to_string(), || client.get(cx, address), judge).await
}
