//! The node pools that are upgraded with their cluster.

use serde_json::Value as Json;
use tokio::time::Instant;

use crate::json::text;
use crate::kubernetes::{Client, is_terminating};
use crate::operation::{Error, Operation, Result, absent_if};
use crate::outscale::pools;
use crate::readiness::FIRST_CONTACT;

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
        let all = absent_if(client.list(op, &pools::kind(), None, "").await, Error::is_absence)?;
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
            pools::until_ready(op, self.client, pool, replaced_from).await?;
        }
        Ok(())
    }
}
