//! Takes a control plane through the minor versions that lie before the one that it is to have.

use std::time::Duration;

use serde_json::json;

use crate::gke::mask::Revision;
use crate::gke::object::Object;
use crate::gke::offer::Offer;
use crate::gke::preflight::{check_cluster, upgrade};
use crate::gke::version::Version;
use crate::json::text;
use crate::operation::{During, Error, Result};
use crate::readiness::Preflight;
use crate::resource::Context;

const TIME_PER_STEP: Duration = Duration::from_secs(45 * 60);

/// Upgrades through the intermediate versions, and leaves the last step to the update itself. It
/// starts from the live cluster, so any run can carry on.
pub async fn upgrade_stepwise(
    cx: &Context,
    cluster: &Object,
    wanted: &str,
    preflight: &Option<Preflight>,
) -> Result<()> {
    let live = cluster.idle(cx).await?;
    let running = Version::parse(text(&live["controlPlane"]["version"]));
    let Some((running, target)) =
        running.zip(Version::parse(wanted)).filter(|(a, b)| a.minor < b.minor)
    else {
        return Ok(());
    };
    let steps = Offer::of(cx, cx, &cluster.address.place).await?.steps_between(running, target);
    let mut steps =
        steps.map_err(|minor| Error::new(format!("no release of 1.{minor} is on offer")))?;
    // After a failed step Google still reports that step's version, so the step is run again.
    if live["state"] == "DEGRADED" {
        steps.insert(0, running);
    }
    for (step, next) in steps.iter().zip(steps.iter().skip(1).chain([&target])) {
        cx.extend_default(TIME_PER_STEP);
        let revision = Revision {
            paths: &["controlPlane.version"],
            planned_from: json!({}),
            wanted: json!({ "controlPlane": { "version": step.to_string() } }),
            resumed_from: Some(live.clone()),
            earlier: Vec::new(),
        };
        cluster.update(cx, &revision).await.during(format!("upgrading to {step}"))?;
        if let Some(preflight) = Preflight::between_steps(preflight) {
            check_cluster(cx, &preflight, &cluster.address, &upgrade(*step, *next)).await?;
        }
    }
    Ok(())
}
