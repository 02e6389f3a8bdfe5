//! The versions and Azure regions that a Google Cloud region offers.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::address::Place;
use super::google::Google;
use super::version::Version;
use crate::json::{items, text};
use crate::operation::{Operation, Result};
use crate::resource::Context;

pub struct Offer {
    /// Newest first.
    pub versions: Vec<AzureVersion>,
    pub azure_regions: Vec<String>,
}

/// A GKE version and its support status.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureVersion {
    /// The version, such as `1.34.6-gke.200`.
    pub version: String,
    /// Whether a new cluster may have it.
    pub enabled: bool,
    /// Whether its support has ended.
    end_of_life: bool,
    /// When it came out, as `YYYY-MM-DD`.
    release_date: Option<String>,
    /// When its support ends, as `YYYY-MM-DD`, or `YYYY-MM` while the day is open.
    pub end_of_life_date: Option<String>,
}

impl Offer {
    /// Fetches the versions that Google offers in `place`.
    pub async fn of(cx: &Context, op: &Operation, place: &Place) -> Result<Self> {
        let config = cx.platform::<Google>()?.server_config(op, place).await?;
        let versions = items(&config["validVersions"]).iter().map(|each| AzureVersion {
            version: text(&each["version"]).to_owned(),
            enabled: each["enabled"] == true,
            end_of_life: each["endOfLife"] == true,
            release_date: date(&each["releaseDate"]),
            end_of_life_date: date(&each["endOfLifeDate"]),
        });
        let mut versions: Vec<_> = versions.collect();
        versions.sort_by_cached_key(|each| Reverse(Version::parse(&each.version)));
        let regions = items(&config["supportedAzureRegions"]).iter();
        Ok(Self { versions, azure_regions: regions.map(|it| text(it).to_owned()).collect() })
    }

    pub fn find(&self, version: &str) -> Option<&AzureVersion> {
        self.versions.iter().find(|each| each.version == version)
    }

    /// Newest first. Retired versions are among them, since an old cluster catches up through those.
    pub fn all(&self) -> impl Iterator<Item = Version> {
        self.versions.iter().filter_map(|each| Version::parse(&each.version))
    }

    /// The newest release of each minor version between the two, or the first minor that has none.
    pub fn steps_between(&self, from: Version, to: Version) -> Result<Vec<Version>, u32> {
        let newest = |minor| self.all().find(|each| each.minor == minor).ok_or(minor);
        (from.minor.saturating_add(1)..to.minor).map(newest).collect()
    }
}

fn date(date: &Json) -> Option<String> {
    let parts = ["year", "month", "day"].into_iter().map_while(|part| date[part].as_u64());
    let parts: Vec<_> = parts.map(|number| format!("{number:02}")).collect();
    (!parts.is_empty()).then(|| parts.join("-"))
}
