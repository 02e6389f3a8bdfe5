//! The projects, regions and versions that exist.

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::status::{Answer, invalid};

pub const PROJECT: &str = "sandbox-project";
pub const REGION: &str = "us-west1";
const PROJECT_NUMBER: &str = "123456789012";

pub const AZURE_REGIONS: [&str; 12] = [
    "westus2",
    "westus3",
    "eastus",
    "eastus2",
    "southcentralus",
    "canadacentral",
    "brazilsouth",
    "northeurope",
    "westeurope",
    "uksouth",
    "southeastasia",
    "australiaeast",
];

/// In no order, and with a dead one first, as the service may list them.
const VERSIONS: [(&str, Support); 7] = [
    ("1.31.4-gke.500", Support::Ended),
    ("1.34.6-gke.200", Support::Enabled),
    ("1.33.10-gke.200", Support::Enabled),
    ("1.35.3-gke.300", Support::Enabled),
    ("1.32.4-gke.200", Support::UpgradesOnly),
    ("1.33.4-gke.900", Support::Enabled),
    ("1.34.1-gke.4700", Support::Enabled),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Support {
    Enabled,
    UpgradesOnly,
    Ended,
}

pub struct Release {
    pub numbers: Vec<u32>,
    pub support: Support,
}

impl Release {
    pub fn named(version: &str) -> Answer<Self> {
        let listed = VERSIONS.iter().find(|(name, _)| *name == version);
        let (_, support) =
            listed.ok_or_else(|| invalid(format!("Unknown version {version:?}.")))?;
        let numbers = version.split(['.', '-']).filter_map(|part| part.parse().ok()).collect();
        Ok(Self { numbers, support: *support })
    }

    pub fn minor(&self) -> u32 {
        self.numbers[1]
    }
}

pub fn server_config(name: &str) -> Json {
    let versions = VERSIONS.map(|(version, support)| match support {
        Support::Enabled => json!({
            "version": version, "enabled": true,
            "releaseDate": { "year": 2026, "month": 4, "day": 9 },
            "endOfLifeDate": { "year": 2027, "month": 3 },
        }),
        Support::UpgradesOnly => json!({ "version": version }),
        Support::Ended => json!({
            "version": version, "endOfLife": true,
            "endOfLifeDate": { "year": 2025, "month": 11, "day": 5 },
        }),
    });
    json!({ "name": name, "validVersions": versions, "supportedAzureRegions": AZURE_REGIONS })
}

/// Every project exists, and its number follows from its ID.
pub fn project_number(project: &str) -> String {
    match project {
        PROJECT => PROJECT_NUMBER.to_owned(),
        number if is_number(number) => number.to_owned(),
        id => Sha256::digest(id).iter().take(12).map(|byte| (byte % 9 + 1).to_string()).collect(),
    }
}

pub fn is_number(project: &str) -> bool {
    project.parse::<u64>().is_ok()
}

/// Whether it has the form of `us-west1`. Any other host name reaches no API.
pub fn is_region(location: &str) -> bool {
    location.contains('-') && location.ends_with(|last: char| last.is_ascii_digit())
}
