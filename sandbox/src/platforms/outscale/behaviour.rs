//! What a test can choose, mostly where the real service's behaviour is not known.
//! `docs/sandbox/outscale.md` describes each choice.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use super::account::Work;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Behaviour {
    pub status_lags: bool,
    pub queues_upgrades: bool,
    pub resizes_raise_version: bool,
    pub keeps_deleted: bool,
    pub loose_names: bool,
    pub paging: Paging,
    pub largest_page: NonZeroUsize,
    pub null_clears: bool,
    pub reports_expected: bool,
    pub projects: usize,
    pub clusters_per_project: usize,
    pub fail_next: Option<Work>,
    pub otp_code: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Paging {
    Cursor,
    FromZero,
    FromOne,
}

impl Default for Behaviour {
    fn default() -> Self {
        Self {
            status_lags: false,
            queues_upgrades: false,
            resizes_raise_version: false,
            keeps_deleted: false,
            loose_names: false,
            paging: Paging::Cursor,
            largest_page: 100.try_into().unwrap(),
            null_clears: true,
            reports_expected: true,
            projects: 100,
            clusters_per_project: 100,
            fail_next: None,
            otp_code: None,
        }
    }
}
