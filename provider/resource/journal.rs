//! Shares what a run has done among its plugins: the engine starts one for each provider resource.
//!
//! Each appends to a file of its own under `PULUMI_HOME`, named after the engine's address, and
//! locks a second one for as long as it lives. The files hold URNs and IDs, which are not secret.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::run::ObjectKey;
use crate::machine::variable;

/// A younger file is never removed, because its plugin may be about to lock it.
const STALE_AFTER: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub enum Event {
    Checked { urn: String, is_new_object: bool },
    Kept { urn: String, object: ObjectKey },
    Replaced { urn: String },
}

pub struct Journal {
    folder: PathBuf,
    /// What the names of this run's files start with.
    prefix: String,
    own: PathBuf,
    file: File,
    _lock: File,
}

impl Journal {
    pub fn open(engine_address: &str) -> io::Result<Self> {
        let home = variable("PULUMI_HOME").map(PathBuf::from);
        let home = home.or_else(|| Some(std::env::home_dir()?.join(".pulumi")));
        let folder = home.ok_or(io::ErrorKind::NotFound)?.join("flotilla-runs");
        fs::create_dir_all(&folder)?;
        remove_stale(&folder)?;
        let prefix = format!("{}-", hex::encode(engine_address));
        let own = folder.join(format!("{prefix}{}.log", uuid::Uuid::new_v4().simple()));
        let lock = File::create(own.with_extension("lock"))?;
        lock.lock()?;
        Ok(Self { file: File::create(&own)?, folder, prefix, own, _lock: lock })
    }

    pub fn append(&mut self, event: &Event) -> io::Result<()> {
        self.file.write_all(format!("{}\n", serde_json::to_string(event)?).as_bytes())
    }

    /// The events of each other plugin of this run. A later run may get the same address, so only
    /// those that are alive count.
    pub fn of_others(&self) -> Vec<Vec<Event>> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let paths = paths.filter(|it| it.file_name().to_string_lossy().starts_with(&self.prefix));
        let logs = paths.map(|it| it.path()).filter(|it| it.extension() == Some("log".as_ref()));
        let texts = logs.filter(|it| *it != self.own && is_alive(it)).flat_map(fs::read_to_string);
        texts.map(|text| text.lines().flat_map(serde_json::from_str).collect()).collect()
    }
}

fn is_alive(path: &Path) -> bool {
    File::open(path.with_extension("lock")).is_ok_and(|lock| lock.try_lock_shared().is_err())
}

/// The engine kills its plugins, so none can clean up after itself.
fn remove_stale(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten() {
        let age = entry.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        if age > Some(STALE_AFTER) && !is_alive(&entry.path()) {
            // Another plugin may have removed the file already.
            _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}
