//! A `file://` backend, whose files a kill can damage and whose locks can be read in place.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::checkpoint::{Fields, Pending};
use super::lock::Lock;
use crate::machine::in_home;
use crate::operation::{During, Error, Result};
use crate::resource::cli::parse;

/// Pulumi keeps a file's checksum beside it, in a file that it does not write in one step.
const SIDECAR: &str = "attrs";
const ENDINGS: [&str; 3] = ["json", "json.gz", "json.zst"];

/// One stack's files.
pub struct Folder {
    root: PathBuf,
    /// `PROJECT/STACK`, or only the stack's name in a backend from before there were projects.
    key: PathBuf,
}

impl Folder {
    /// The bookkeeping folder of the backend at `url`, if that is a local one.
    pub fn root_of(url: &str) -> Option<PathBuf> {
        let path = url.strip_prefix("file://")?.split('?').next()?;
        Some(in_home(path).join(".pulumi"))
    }

    /// `stack` may have its organization and project before it.
    pub fn new(root: PathBuf, project: &str, stack: &str) -> Self {
        let mut parts = stack.rsplit('/');
        let name = parts.next().unwrap_or_default();
        let project = parts.next().filter(|_| parts.next().is_some()).unwrap_or(project);
        let scope = if root.join("stacks").join(project).is_dir() { project } else { "" };
        Self { key: Path::new(scope).join(name), root }
    }

    /// The project's stacks that the CLI cannot even name, as their sidecar is damaged.
    pub fn damaged_stacks(root: &Path, project: &str) -> Vec<String> {
        let stacks = root.join("stacks");
        let names = files_in(&stacks.join(project)).into_iter().chain(files_in(&stacks));
        let damaged = names.filter(|file| is_damaged(&beside(file, SIDECAR))).filter_map(|file| {
            let name = file.file_name()?.to_str()?;
            ENDINGS.iter().find_map(|it| Some(name.strip_suffix(it)?.strip_suffix('.')?.to_owned()))
        });
        damaged.collect()
    }

    pub fn checkpoint(&self) -> PathBuf {
        let files = ENDINGS.map(|ending| beside(&self.root.join("stacks").join(&self.key), ending));
        files.iter().find(|file| file.exists()).unwrap_or(&files[0]).clone()
    }

    fn lock_files(&self) -> Vec<PathBuf> {
        let has_project = self.key.components().count() > 1;
        let organization = if has_project { "organization" } else { "" };
        files_in(&self.root.join("locks").join(organization).join(&self.key))
    }

    /// A lock that was never finished, and so names nobody, counts as one of unknown holder.
    pub fn locks(&self) -> Vec<Lock> {
        let files = self.lock_files().into_iter();
        let locks = files.filter(|file| file.extension().is_none_or(|it| it != SIDECAR));
        locks.map(|file| Lock::from_file(&read_json(&file).unwrap_or_default())).collect()
    }

    /// The checkpoint's sidecar, if it was cut short. Pulumi does without one that is missing.
    pub fn damaged_sidecar(&self) -> Option<PathBuf> {
        Some(beside(&self.checkpoint(), SIDECAR)).filter(|file| is_damaged(file))
    }

    /// Fails if the checkpoint itself is damaged, and points to the last copy that is not.
    pub fn expect_readable(&self) -> Result<()> {
        let checkpoint = self.checkpoint();
        if !checkpoint.exists() || is_checkpoint(&checkpoint) {
            return Ok(());
        }
        let kept = ["history", "backups"].map(|kind| self.root.join(kind).join(&self.key));
        let mut copies: Vec<_> = kept.iter().flat_map(|folder| files_in(folder)).collect();
        copies.push(beside(&checkpoint, "bak"));
        copies.sort_by_key(|copy| copy.metadata().and_then(|it| it.modified()).ok());
        let error = Error::new(format!("the checkpoint {} cannot be read", checkpoint.display()));
        Err(error.with_hint(match copies.iter().rfind(|copy| is_checkpoint(copy)) {
            Some(copy) => format!(
                "The last readable copy is {}. Copy it over the checkpoint, and run this again.",
                copy.display()
            ),
            None => "The backend holds no readable copy. Restore the file from a backup.".into(),
        }))
    }

    /// Replaces the checkpoint with `export`, and with `pending`, which no import would keep.
    pub fn save(&self, export: &str, pending: &[Pending]) -> Result<()> {
        let mut file: Fields = parse(export)?;
        let mut latest: Fields = file.get("deployment");
        latest.set("pending_operations", pending);
        let name = match self.key.to_string_lossy().replace('\\', "/") {
            key if key.contains('/') => format!("organization/{key}"),
            key => key,
        };
        let mut checkpoint = Fields::default();
        checkpoint.set("stack", name);
        checkpoint.set("latest", latest);
        file.remove("deployment");
        file.set("checkpoint", checkpoint);

        // Pulumi detects compression from the content, so plain JSON works under any of the file
        // names.
        let (target, draft) = (self.checkpoint(), beside(&self.checkpoint(), "draft"));
        let write = || -> io::Result<()> {
            std::fs::copy(&target, &draft)?;
            std::fs::write(&draft, file.to_text())?;
            std::fs::rename(&draft, &target)
        };
        let written = write().map_err(|error| Error::from_cause(&error));
        written.during(format!("writing {}", target.display()))
    }
}

fn beside(file: &Path, ending: &str) -> PathBuf {
    file.with_added_extension(ending)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.is_file()).collect()
}

fn read_json(file: &Path) -> Option<Json> {
    serde_json::from_slice(&std::fs::read(file).ok()?).ok()
}

fn is_damaged(sidecar: &Path) -> bool {
    sidecar.exists() && read_json(sidecar).is_none()
}

/// Whether the file holds a readable checkpoint. A compressed file is assumed to.
fn is_checkpoint(file: &Path) -> bool {
    match std::fs::read(file).unwrap_or_default().as_slice() {
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            !file.to_string_lossy().contains(".history.")
        }
        bytes => serde_json::from_slice::<Fields>(bytes)
            .is_ok_and(|file| file.get::<Option<Fields>>("checkpoint").is_some()),
    }
}
