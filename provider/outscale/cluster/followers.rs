//! The node pools that are upgraded with their cluster.

use serde_json::Value as Json;
use tokio::time::Instant;

use crate::json::text;
use crate::kubernetes::{Client, is_terminating};
use crate::operation::{Error, Operation, Result, absent_if};
use crate::outscale::pools;
use crate::readiness::FIRST_CONTACT;

const POOL_COMES_LATER: &str = "The next `pulumi up` waits for the pool again, before it updates \
    any pool. If the fix is an edit to one, run `pulumi up --target URN` with that pool's URN first.";

/// The pools with `autoUpgradeEnabled`, as they were before the upgrade.
pub struct Followers<'a> {
    client: &'a Client,
    pools: Vec<Json>,
}

impl<'a> Followers<'a> {
    /// Upgrading needs no access to the API server, so a cluster that is closed to us only warns.
    pub async fn of(op: &Operation, client: &'a Client) -> Result<Self> {
        if let Err(error) = op.interruptible(client.version(&op.limited_to(FIRST_CONTACT))).await? {
            op.may_continue()?;
            op.warn(format!("The node pools are not waited for: {}", error.message()));
            return Ok(Self { client, pools: Vec::new() });
        }
        let is_forbidden = |error: &Error| error.status() == Some(403);
        let all = client.list(op, &pools::kind(), None, "").await;
        if let Some(error) = all.as_ref().err().filter(|it| is_forbidden(it)) {
            op.warn(format!("The node pools are not waited for: {}", error.message()));
        }
        let all = absent_if(all, |error| error.is_absence() || is_forbidden(error))?;
        let all = all.into_iter().flatten().filter(|pool| !is_terminating(pool));
        let (pools, others): (Vec<_>, _) =
            all.partition(|pool| pool["spec"]["upgradeStrategy"]["autoUpgradeEnabled"] == true);
        for pool in &others {
            if let Some(shortfall) = pools::shortfall(pool) {
                let name = text(&pool["metadata"]["name"]);
                op.warn(format!(
                    "NodePool {name} does not follow the upgrade, and has {shortfall}"
                ));
            }
        }
        Ok(Self { client, pools })
    }

    pub fn exist(&self) -> bool {
        !self.pools.is_empty()
    }

    pub async fn until_ready(&self, op: &Operation) -> Result<()> {
        let replaced_from = Some(Instant::now());
        for pool in &self.pools {
            let ready = pools::until_ready(op, self.client, pool, replaced_from).await;
            ready.map_err(|error| error.with_hint(POOL_COMES_LATER))?;
        }
        Ok(())
    }
}
