//! The command that `run` runs, and the signals meant for it.

use std::ffi::OsString;
use std::io::ErrorKind;

use tokio::process::Command;

pub use self::system::Signals;
use crate::environment::Environment;
use crate::platform::Result;

/// Shells report death by signal N as this plus N.
const SIGNALLED: u8 = 128;

/// Runs `words` to its end, and gives its status as a shell would.
pub async fn run(
    words: &[OsString],
    environment: &Environment,
    signals: &mut Signals,
) -> Result<u8> {
    let (program, arguments) = words.split_first().ok_or("no command was given")?;
    let mut command = Command::new(program);
    command.args(arguments).envs(&environment.set);
    for name in environment.unset() {
        command.env_remove(name);
    }
    system::prepare(&mut command);
    match command.spawn() {
        Ok(child) => system::wait(child, signals).await,
        Err(error) => {
            eprintln!("flotilla-sandbox: cannot run {}: {error}", program.display());
            Ok(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
        }
    }
}

#[cfg(unix)]
mod system {
    use std::io::{IsTerminal, stderr, stdin, stdout};
    use std::os::unix::process::ExitStatusExt;

    use nix::sys::signal::{Signal, kill, killpg};
    use nix::unistd::Pid;
    use tokio::process::{Child, Command};
    use tokio::signal::unix::{self, SignalKind};

    use super::{Result, SIGNALLED};

    pub struct Signals([unix::Signal; 3]);

    impl Signals {
        pub fn catch() -> Result<Self> {
            let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
            let [interrupt, terminate, hangup] = kinds.map(unix::signal);
            Ok(Self([interrupt?, terminate?, hangup?]))
        }

        async fn next(&mut self) -> Signal {
            let [interrupt, terminate, hangup] = &mut self.0;
            tokio::select! {
                _ = interrupt.recv() => Signal::SIGINT,
                _ = terminate.recv() => Signal::SIGTERM,
                _ = hangup.recv() => Signal::SIGHUP,
            }
        }

        pub async fn next_as_status(&mut self) -> u8 {
            SIGNALLED + self.next().await as u8
        }
    }

    /// On a terminal the command shares our process group, so that it can prompt. It then gets
    /// Ctrl-C first hand, and passing that on would make Pulumi see two and stop without saving.
    fn shares_terminal() -> bool {
        stdin().is_terminal() || stdout().is_terminal() || stderr().is_terminal()
    }

    pub fn prepare(command: &mut Command) {
        if !shares_terminal() {
            command.process_group(0);
        }
    }

    pub async fn wait(mut child: Child, signals: &mut Signals) -> Result<u8> {
        let pid = Pid::from_raw(child.id().ok_or("the command has no process ID")?.try_into()?);
        let shares_terminal = shares_terminal();
        let status = loop {
            let signal = tokio::select! {
                status = child.wait() => break status?,
                signal = signals.next() => signal,
            };
            let _already_ended = match signal {
                _ if !shares_terminal => killpg(pid, signal),
                Signal::SIGINT => continue,
                _ => kill(pid, signal),
            };
        };
        if !shares_terminal {
            let _nothing_left_behind = killpg(pid, Signal::SIGTERM);
        }
        let by_signal = || SIGNALLED + status.signal().unwrap_or_default() as u8;
        Ok(status.code().map_or_else(by_signal, |code| code as u8))
    }
}

/// The console sends Ctrl-C to the command itself; catching it only keeps the sandbox serving.
#[cfg(windows)]
mod system {
    use tokio::process::{Child, Command};
    use tokio::signal::windows::{CtrlC, ctrl_c};

    use super::{Result, SIGNALLED};

    pub struct Signals(CtrlC);

    impl Signals {
        pub fn catch() -> Result<Self> {
            Ok(Self(ctrl_c()?))
        }

        pub async fn next_as_status(&mut self) -> u8 {
            self.0.recv().await;
            SIGNALLED + 2
        }
    }

    pub fn prepare(_: &mut Command) {}

    pub async fn wait(mut child: Child, _: &mut Signals) -> Result<u8> {
        let code = child.wait().await?.code();
        Ok(code.and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX))
    }
}
