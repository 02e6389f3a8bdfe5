//! The `timeouts` input, for resources whose users know it from another package.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::flag::Flag::CheckedBy;

/// How long each operation may take. The resource option `customTimeouts` wins over it.
//
// Declare it as `timeouts: Option<Timeouts>` with the flag `Local`; the framework applies it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "index:Timeouts")]
pub struct Timeouts {
    /// The limit for creating, such as `30s` or `2h45m`.
    #[schemars(transform = CheckedBy(is_duration))]
    create: Option<String>,
    /// The limit for reading, such as `30s` or `2h45m`.
    #[schemars(transform = CheckedBy(is_duration))]
    read: Option<String>,
    /// The limit for updating, such as `30s` or `2h45m`.
    #[schemars(transform = CheckedBy(is_duration))]
    update: Option<String>,
    /// The limit for deleting, such as `30s` or `2h45m`.
    #[schemars(transform = CheckedBy(is_duration))]
    delete: Option<String>,
}

pub fn parse_duration(text: &str) -> Option<Duration> {
    humantime::parse_duration(text.trim()).ok()
}

/// For [`super::flag::Flag::CheckedBy`].
pub fn is_duration(text: &str) -> Result<(), String> {
    parse_duration(text).map(drop).ok_or_else(|| "must be a duration such as 30s or 2h45m".into())
}
