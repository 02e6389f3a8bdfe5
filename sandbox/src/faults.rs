//! Which requests go wrong, and how.

use std::sync::Mutex;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tokio::sync::watch;

use crate::message::Request;
use crate::platform::{Result, Role};

/// What happens in place of a plain answer. `docs/sandbox.md` describes each.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "effect", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[serde(deny_unknown_fields)]
pub enum Effect {
    FailBefore { status: u16, message: Option<String> },
    FailAfter { status: u16, message: Option<String> },
    DropBefore {},
    DropAfter {},
    HangBefore {},
    HangAfter {},
    Delay { seconds: f32 },
    Throttle { retry_after: Option<u32> },
    Truncate {},
    Html {},
    ExpireToken {},
    Echo { status: u16 },
    Redirect {},
    Answer { status: u16, body: Json },
    Ignore {},
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    platform: Option<String>,
    method: Option<String>,
    path: Option<String>,
    role: Option<Role>,
    /// Counts down to the first request that can match.
    #[serde(default)]
    after_writes: u64,
    nth: Option<std::num::NonZeroU64>,
    /// Zero means no end.
    times: Option<u64>,
    #[serde(flatten)]
    rest: Json,
}

struct Armed {
    rule: Rule,
    path: Regex,
    effect: Effect,
    matches_seen: u64,
}

#[derive(Default)]
pub struct Faults {
    armed: Mutex<Vec<Armed>>,
    cleared: watch::Sender<()>,
}

impl Faults {
    /// Arms the fault that `request` describes, for one of `platforms`.
    pub fn arm(&self, request: &Request, platforms: &[&str]) -> Result<()> {
        let mut rule: Rule = request.parse()?;
        let effect = serde_json::from_value(rule.rest.take())?;
        if let Effect::FailBefore { status, .. }
        | Effect::FailAfter { status, .. }
        | Effect::Echo { status } = effect
            && !(400..600).contains(&status)
        {
            return Err("status must be from 400 to 599".into());
        }
        if matches!(effect, Effect::Answer { status, .. } if !(200..600).contains(&status)) {
            return Err("status must be from 200 to 599".into());
        }
        if let Some(name) = rule.platform.as_deref().filter(|name| !platforms.contains(name)) {
            return Err(format!("{name:?} is not one of {}", platforms.join(", ")).into());
        }
        let path = Regex::new(rule.path.as_deref().unwrap_or_default())?;
        self.armed.lock().unwrap().push(Armed { rule, path, effect, matches_seen: 0 });
        Ok(())
    }

    /// Disarms every fault, and lets hanging requests go on.
    pub fn clear(&self) {
        self.armed.lock().unwrap().clear();
        self.cleared.send_replace(());
    }

    /// Changes at the next [`Self::clear`].
    pub fn watch_clearing(&self) -> watch::Receiver<()> {
        self.cleared.subscribe()
    }

    /// Counts the request against every fault that it matches. The first one due strikes.
    pub fn strike(&self, platform: &str, role: Role, request: &Request) -> Option<Effect> {
        let mut due = None;
        for armed in self.armed.lock().unwrap().iter_mut() {
            if armed.rule.after_writes > 0 {
                armed.rule.after_writes -= u64::from(role == Role::Write);
            } else if armed.matches(platform, role, request) {
                armed.matches_seen += 1;
                due = due.or_else(|| armed.is_due().then(|| armed.effect.clone()));
            }
        }
        due
    }
}

impl Armed {
    fn matches(&self, platform: &str, role: Role, request: &Request) -> bool {
        let rule = &self.rule;
        rule.platform.as_ref().is_none_or(|wanted| wanted == platform)
            && rule
                .method
                .as_ref()
                .is_none_or(|wanted| wanted.eq_ignore_ascii_case(request.method()))
            && rule.role.is_none_or(|wanted| wanted == role)
            && self.path.is_match(request.path())
    }

    fn is_due(&self) -> bool {
        let (nth, times) = (self.rule.nth.map_or(1, u64::from), self.rule.times.unwrap_or(1));
        self.matches_seen.checked_sub(nth).is_some_and(|struck| times == 0 || struck < times)
    }
}
