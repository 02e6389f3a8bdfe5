//! A stack in its backend: its locks, its state, and the saving of new state.

use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::Value as Json;

use super::checkpoint::{Checkpoint, Pending};
use super::folder::Folder;
use super::lock::Lock;
use super::project::Project;
use crate::json::{entries, text};
use crate::machine::variable;
use crate::operation::{During, Error, Result};
use crate::resource::Value;
use crate::resource::cli::Cli;

pub struct Stack {
    /// As the CLI takes it, which may be with its organization and project.
    pub name: String,
    pub backend: Backend,
    cli: Cli,
}

pub enum Backend {
    Folder(Folder),
    /// A bucket or database, which only the CLI can reach.
    Bucket,
    /// Pulumi Cloud.
    Service,
}

impl Stack {
    pub async fn open(project: &Project, named: Option<&str>) -> Result<Self> {
        let unnamed = Cli { stack: None };
        let login: Json = unnamed.json(&["whoami", "--json"]).await?;
        let (url, root) = (text(&login["url"]), Folder::root_of(text(&login["url"])));
        let name = match named.map(str::to_owned).or_else(|| variable("PULUMI_STACK")) {
            Some(name) => name,
            None => match unnamed.run(&["stack", "--show-name", "-Q"]).await {
                Ok(name) => name.trim().to_owned(),
                Err(error) => {
                    let damaged = root.as_ref().map(|it| Folder::damaged_stacks(it, &project.name));
                    match damaged.as_deref() {
                        Some([name]) if error.message().contains("load checkpoint") => name.clone(),
                        _ => return Err(error.with_hint("Name the stack with --stack.")),
                    }
                }
            },
        };
        let backend = match root {
            Some(root) => Backend::Folder(Folder::new(root, &project.name, &name)),
            None if url.starts_with("http") => Backend::Service,
            None => Backend::Bucket,
        };
        Ok(Self { cli: Cli { stack: Some(name.clone()) }, name, backend })
    }

    pub async fn locks(&self) -> Result<Vec<Lock>> {
        match &self.backend {
            Backend::Folder(folder) => Ok(folder.locks()),
            // No command lists locks. Renaming a stack to its own name takes the lock and then
            // changes nothing.
            Backend::Bucket => match self.cli.run(&["stack", "rename", &self.name]).await {
                Err(error) if error.message().contains("currently locked") => {
                    let listed = Lock::listed_in(error.message());
                    Ok(if listed.is_empty() { vec![Lock::default()] } else { listed })
                }
                Err(error) if !error.message().contains("already exists") => Err(error),
                _ => Ok(Vec::new()),
            },
            Backend::Service => {
                let run = self.last_run().await?;
                let is_open = ["in-progress", "not-started"].contains(&text(&run["result"]));
                Ok(Vec::from_iter(is_open.then(|| Lock::since(time(&run["startTime"])))))
            }
        }
    }

    /// The earliest time that is surely within the run that saved `checkpoint`, or after it.
    pub async fn run_began(&self, locks: &[Lock], checkpoint: &Checkpoint) -> Result<Timestamp> {
        let saved_at = checkpoint.saved_at().unwrap_or_else(Timestamp::now);
        if let Some(locked_at) = locks.iter().filter_map(|lock| lock.since).max() {
            return Ok(locked_at);
        }
        // A run that a second Ctrl-C ended has left no lock, but is in the history.
        let run = self.last_run().await?;
        let saved_it =
            time(&run["endTime"]).is_some_and(|end| end.as_second() >= saved_at.as_second());
        Ok(time(&run["startTime"]).filter(|_| saved_it).unwrap_or(saved_at))
    }

    async fn last_run(&self) -> Result<Json> {
        let runs: Json = self.cli.json(&["stack", "history", "--json", "--page-size=1"]).await?;
        Ok(runs[0].clone())
    }

    /// The state, with its secrets encrypted.
    pub async fn export(&self) -> Result<String> {
        self.cli.run(&["stack", "export"]).await
    }

    pub async fn export_with_secrets(&self) -> Result<Checkpoint> {
        self.cli.json(&["stack", "export", "--show-secrets"]).await.map(Checkpoint::new)
    }

    /// The settings that a default provider of `package` would get now.
    pub async fn settings(&self, package: &str) -> Result<Value> {
        let config: Json = self.cli.json(&["config", "--json", "--show-secrets"]).await?;
        let ours = entries(&config).filter_map(|(key, setting)| {
            let key = key.strip_prefix(package)?.strip_prefix(':')?;
            let value = Value::Text(text(&setting["value"]).to_owned());
            Some((key.to_owned(), value.secret_if(setting["secret"] == true)))
        });
        Ok(Value::object(ours))
    }

    /// Writes `export` to a new file in the current folder, which only its owner can read.
    pub fn back_up(&self, export: &str) -> Result<PathBuf> {
        let name = self.name.rsplit('/').next().unwrap_or_default();
        let time = Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ");
        let path = PathBuf::from(format!("flotilla-backup-{name}-{time}.json"));
        let mut options = std::fs::OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let written =
            options.write(true).create_new(true).open(&path).and_then(|mut file| {
                file.write_all(export.as_bytes()).and_then(|()| file.sync_all())
            });
        let written = written.map_err(|error| Error::from_cause(&error));
        written.during(format!("saving the backup {}", path.display())).map(|()| path)
    }

    pub async fn unlock(&self) -> Result<()> {
        self.cli.run(&["cancel", "--yes"]).await.map(drop)
    }

    /// Whether [`Self::save`] can keep pending operations.
    pub fn keeps_pending(&self) -> bool {
        matches!(self.backend, Backend::Folder(_))
    }

    /// `kept` must have its secrets encrypted.
    pub async fn save(&self, checkpoint: &Checkpoint, kept: &[Pending]) -> Result<()> {
        self.cli.run_with_input(&["stack", "import"], &checkpoint.to_import()).await?;
        match &self.backend {
            Backend::Folder(folder) if !kept.is_empty() => folder.save(&self.export().await?, kept),
            _ => Ok(()),
        }
    }
}

fn time(json: &Json) -> Option<Timestamp> {
    text(json).parse().ok()
}
