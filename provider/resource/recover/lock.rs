//! Who holds a stack's lock, and whether they are still there.

use std::fmt;
use std::process::Command;

use jiff::Timestamp;
use regex::Regex;
use serde_json::Value as Json;

use crate::json::text;
use crate::operation::{Error, Result};

#[derive(Default, PartialEq)]
pub struct Lock {
    /// When the run began.
    pub since: Option<Timestamp>,
    /// The host's name and the process's ID. Pulumi Cloud tells neither.
    process: Option<(String, u32)>,
}

impl Lock {
    pub fn since(since: Option<Timestamp>) -> Self {
        Self { since, process: None }
    }

    pub fn from_file(file: &Json) -> Self {
        let id = file["pid"].as_u64().and_then(|id| id.try_into().ok());
        let process = id.map(|id| (text(&file["hostname"]).to_owned(), id));
        Self { since: text(&file["timestamp"]).parse().ok(), process }
    }

    /// The locks that the CLI lists when it cannot take its own.
    pub fn listed_in(refusal: &str) -> Vec<Self> {
        let Ok(line) = Regex::new(r"created by .*@(\S+) \(pid (\d+)\) at (\S+)") else {
            return Vec::new();
        };
        let locks = line.captures_iter(refusal).map(|found| Self {
            since: found[3].parse().ok(),
            process: found[2].parse().ok().map(|id| (found[1].to_owned(), id)),
        });
        locks.collect()
    }

    /// Fails unless the lock's holder is dead. If that cannot be told, `force` decides.
    pub fn expect_abandoned(&self, force: bool) -> Result<()> {
        let here = self.process.as_ref().filter(|(host, _)| Some(host) == host_name().as_ref());
        match here.and_then(|(_, id)| is_running(*id, self.since)) {
            Some(true) => Err(Error::new(format!("{self} is still running"))
                .with_hint("Wait for that run to end, or stop it. Nothing was changed.")),
            None if !force => Err(Error::new(format!(
                "cannot tell from here whether {self} is dead"
            ))
            .with_hint("If you are sure that it has ended, pass --force. Nothing was changed.")),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the run that locked the stack")?;
        if let Some(since) = self.since {
            write!(f, " at {since:.0}")?;
        }
        match &self.process {
            Some((host, id)) => write!(f, " (process {id} on {host})"),
            None => Ok(()),
        }
    }
}

fn host_name() -> Option<String> {
    let output = Command::new("uname").arg("-n").output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Whether the process that had this ID at the time `then` still runs. `None` if that is hidden.
#[cfg(target_os = "linux")]
fn is_running(id: u32, then: Option<Timestamp>) -> Option<bool> {
    const TICKS_PER_SECOND: i64 = 100;
    /// The time of boot moves when the clock is set, and is only given in seconds.
    const MARGIN_SECONDS: i64 = 60;
    let read = |file: &str| std::fs::read_to_string(format!("/proc/{file}")).ok();
    // If process 1 is hidden too, then `/proc` hides other users' processes, and we cannot tell.
    let Some(status) = read(&format!("{id}/stat")) else { return read("1/stat").map(|_| false) };
    let fields: Vec<_> = status.rsplit_once(')')?.1.split_whitespace().collect();
    let boot: i64 = read("stat")?.lines().find_map(|it| it.strip_prefix("btime "))?.parse().ok()?;
    let started = boot + fields.get(19)?.parse::<i64>().ok()? / TICKS_PER_SECOND;
    let is_another = then.is_some_and(|then| started > then.as_second() + MARGIN_SECONDS);
    match *fields.first()? {
        "Z" | "X" => Some(false),
        _ => (!is_another).then_some(true),
    }
}

#[cfg(not(target_os = "linux"))]
fn is_running(id: u32, _then: Option<Timestamp>) -> Option<bool> {
    let mut ps = Command::new("ps");
    let output = ps.args(["-o", "stat=", "-p", &id.to_string()]).output().ok()?;
    let is_alive = output.stdout.trim_ascii().first().is_some_and(|state| *state != b'Z');
    output.stderr.is_empty().then_some(is_alive)
}
