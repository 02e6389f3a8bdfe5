//! Child processes that see nothing of the developer's machine, and do not outlive their test.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use tempfile::NamedTempFile;

use crate::waiting::{PATIENCE, within};
use crate::{eventually, root};

/// A command whose environment holds only `home` and a `PATH` that starts with `.tools/bin`.
pub fn isolated(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = [root().join(".tools/bin")].into_iter().chain(std::env::split_paths(&inherited));
    let path = std::env::join_paths(path.collect::<Vec<PathBuf>>()).unwrap();
    let mut command = Command::new(program);
    command.env_clear().env("PATH", path).env("HOME", home);
    // Many tests arm a fault that never passes.
    command.env("FLOTILLA_RETRY_SECONDS", "0");
    command
}

/// Kills every process that works in `folder`, which must be a test's own. This needs `/proc`.
pub(crate) fn kill_all_in(folder: &Path) {
    let (Ok(folder), Ok(all)) = (folder.canonicalize(), Path::new("/proc").read_dir()) else {
        return;
    };
    for process in all.flatten() {
        let works_there =
            process.path().join("cwd").read_link().is_ok_and(|it| it.starts_with(&folder));
        if works_there && let Ok(id) = process.file_name().to_string_lossy().parse() {
            let _ended_meanwhile = kill(Pid::from_raw(id), Signal::SIGKILL);
        }
    }
}

/// A process in a group of its own, which is killed when this is dropped.
pub struct Running {
    child: Child,
    description: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    /// Its stdin is a pipe that stays open until it is waited for.
    pub fn spawn(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let description = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
        command.stdin(Stdio::piped()).process_group(0);
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let child = command.spawn().unwrap_or_else(|error| {
            panic!("cannot run `{description}`: {error}. `make tools` installs the tests' tools.")
        });
        Self { child, description, stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn stdout(&self) -> String {
        read(&self.stdout)
    }

    /// Stdout, then stderr, so far.
    pub fn text(&self) -> String {
        self.stdout() + &read(&self.stderr)
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Waits until it has printed `text`.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        let (ended, printed) =
            eventually(&format!("`{}` to print {text:?}", self.description), || {
                let (ended, printed) = (self.has_ended(), self.text());
                (ended || printed.contains(text)).then_some((ended, printed))
            });
        assert!(!ended || printed.contains(text), "it ended without {text:?}:\n{printed}");
    }

    pub fn first_line(&mut self) -> String {
        eventually("a first line", || {
            let ended = self.has_ended();
            let line = self.stdout().split_once('\n').map(|(line, _)| line.to_owned());
            assert!(!ended || line.is_some(), "`{}` ended:\n{}", self.description, self.text());
            line
        })
    }

    /// Signals its process group, as a terminal does.
    pub fn signal(&mut self, signal: Signal) {
        if !self.has_ended() {
            let _ended_meanwhile = killpg(Pid::from_raw(self.id() as i32), signal);
        }
    }

    pub fn ctrl_c(&mut self) {
        self.signal(Signal::SIGINT);
    }

    /// SIGKILL for it and for its children, which Pulumi puts in groups of their own.
    pub fn kill(&mut self) {
        self.signal(Signal::SIGSTOP);
        let children = Command::new("pgrep").arg("-P").arg(self.id().to_string()).output().unwrap();
        for child in String::from_utf8_lossy(&children.stdout).lines() {
            let _in_our_group = killpg(Pid::from_raw(child.parse().unwrap()), Signal::SIGKILL);
        }
        self.signal(Signal::SIGKILL);
    }

    pub fn wait(&mut self) -> Finished {
        self.wait_within(PATIENCE)
    }

    fn wait_within(&mut self, limit: Duration) -> Finished {
        self.child.stdin.take();
        let what = format!("`{}` to end", self.description);
        let status = within(limit, &what, || self.child.try_wait().unwrap());
        let description = self.description.clone();
        Finished { status, stdout: self.stdout(), stderr: read(&self.stderr), description }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
        self.child.wait().unwrap();
    }
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned()
}

#[derive(Debug)]
#[must_use = "say whether it should have succeeded"]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    description: String,
}

impl Finished {
    pub fn of(command: &mut Command) -> Self {
        Running::spawn(command).wait()
    }

    /// A script runs many commands, so it gets longer than one command does.
    pub fn of_script(command: &mut Command) -> Self {
        Running::spawn(command).wait_within(PATIENCE * 4)
    }

    /// Stdout, then stderr.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// Asserts success, and gives [`Self::text`].
    #[track_caller]
    pub fn succeeds(&self) -> String {
        assert!(self.status.success(), "`{}` failed:\n{}", self.description, self.text());
        self.text()
    }

    /// Asserts a failure that mentions all of `phrases`, and gives [`Self::text`].
    #[track_caller]
    pub fn fails_with(&self, phrases: &[&str]) -> String {
        let text = self.text();
        assert!(!self.status.success(), "`{}` should have failed:\n{text}", self.description);
        for phrase in phrases {
            assert!(
                text.contains(phrase),
                "`{}` did not say {phrase:?}:\n{text}",
                self.description
            );
        }
        text
    }

    /// Asserts success, and parses stdout.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        self.succeeds();
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}", self.stdout))
    }
}
