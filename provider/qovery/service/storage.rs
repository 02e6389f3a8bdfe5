//! The volumes of an application or container.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::operation::{Error, Result};
use crate::resource::Flag::*;
use crate::resource::{Differences, Findings, choices, flags};

const LEAST_SIZE: u32 = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Volumes {
    /// Persistent volumes. Removing one, or changing its `mountPoint`, erases its data.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["mountPoint"]), Wire("storage")]))]
    storages: Vec<Storage>,
    /// Allows an edit that erases a volume. Without it such an edit fails in preview.
    #[schemars(transform = Local)]
    force_destroy: Option<bool>,
}

/// A persistent volume.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Storage {
    /// The volume's ID.
    // The ID is sent with every update. Without it, Qovery replaces the volume with an empty one.
    #[schemars(transform = flags([Output, Stable]))]
    id: Option<String>,
    /// The kind of disk.
    r#type: StorageType,
    /// The size in GB, which can only grow. A new volume needs 4.
    #[schemars(range(min = 1))]
    size: u32,
    /// Where it appears in the container.
    #[schemars(length(min = 1))]
    mount_point: String,
}

choices! {
    /// The kind of disk behind a volume.
    open enum StorageType {
        FastSsd = "FAST_SSD",
    }
}

impl Volumes {
    pub fn is_empty(&self) -> bool {
        self.storages.is_empty()
    }

    /// A smaller volume that the service has already may stay as it is.
    pub fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        for (at, Storage { size, mount_point, .. }) in self.storages.iter().enumerate() {
            let mut old = old.into_iter().flat_map(|old| &old.storages);
            if *size < LEAST_SIZE
                && !old.any(|it| (&it.mount_point, &it.size) == (mount_point, size))
            {
                findings
                    .fail(&format!("storages[{at}].size"), format!("must be at least {LEAST_SIZE}"))
                    .given(&[&format!("storages[{at}].mountPoint")]);
            }
        }
    }

    /// Refuses to erase a volume that was `last_seen`, by dropping it or by moving the service.
    pub fn refuse_data_loss(
        &self,
        asked_before: &Self,
        last_seen: &Self,
        differences: &mut Differences,
    ) {
        if let Some(shrinkage) = self.shrinkage(last_seen).filter(|_| !differences.replaces()) {
            differences.refuse("storages", shrinkage);
        }
        if self.force_destroy == Some(true) || differences.is_unknown("forceDestroy") {
            return;
        }
        let loss = |lost: Vec<&str>| {
            let advice = "To do that on purpose, set `forceDestroy: true` on it.";
            (!lost.is_empty()).then(|| format!("erase the data at {}. {advice}", lost.join(", ")))
        };
        let is_dropped = |path: &&str| asked_before.mounts(path) && !self.mounts(path);
        if let Some(loss) = loss(last_seen.mount_points().filter(is_dropped).collect()) {
            differences.refuse("storages", format!("drops a volume, which would {loss}"));
        }
        if let Some(loss) = loss(last_seen.mount_points().collect()) {
            differences.refuse_replacement(format!("a new `environmentId` would {loss}"));
        }
    }

    /// Refuses to erase a volume that a failed update added and the program now lacks. No preview
    /// can see that.
    pub fn spare(&self, live: &Self) -> Result<()> {
        if let Some(shrinkage) = self.shrinkage(live) {
            return Err(Error::new(format!("`storages` {shrinkage}")));
        }
        let lost: Vec<_> = live.mount_points().filter(|path| !self.mounts(path)).collect();
        if lost.is_empty() || self.force_destroy == Some(true) {
            return Ok(());
        }
        Err(Error::new(format!("saving it would erase the data at {}", lost.join(", "))).with_hint(
            "List the volume in `storages`. To erase it on purpose, set `forceDestroy: true`.",
        ))
    }

    /// Why Qovery would refuse to go from `live` to these sizes, if it would.
    fn shrinkage(&self, live: &Self) -> Option<String> {
        let Storage { mount_point, size, .. } = live.storages.iter().find(|old| {
            self.storages
                .iter()
                .any(|new| new.mount_point == old.mount_point && new.size < old.size)
        })?;
        Some(format!("cannot shrink the volume at {mount_point}: set its `size` to {size} or more"))
    }

    fn mount_points(&self) -> impl Iterator<Item = &str> {
        self.storages.iter().map(|storage| storage.mount_point.as_str())
    }

    fn mounts(&self, path: &str) -> bool {
        self.mount_points().any(|mount_point| mount_point == path)
    }
}
