//! A real program that a platform runs, such as `etcd`.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::{Child, Command};
use tokio::sync::Mutex;

use crate::platform::{Result, Unavailable};

pub struct Process {
    program: PathBuf,
    arguments: Vec<String>,
    folder: PathBuf,
    log: PathBuf,
    child: Mutex<Option<Child>>,
}

impl Process {
    /// Finds `program` on `PATH`, to run in `folder`. A missing one is [`Unavailable`].
    pub fn new(program: &str, arguments: Vec<String>, folder: &Path) -> Result<Self> {
        let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
        let path = std::env::var_os("PATH").unwrap_or_default();
        let found = std::env::split_paths(&path).map(|dir| dir.join(&file)).find(|at| at.is_file());
        let found = found.ok_or_else(|| Unavailable(format!("{program} is not on PATH")))?;
        Ok(Self {
            program: std::path::absolute(found)?,
            arguments,
            folder: folder.to_owned(),
            log: folder.join(format!("{program}.log")),
            child: Mutex::default(),
        })
    }

    /// Starts it, in place of any earlier run.
    pub async fn start(&self) -> Result<()> {
        self.start_with(&[]).await
    }

    /// It sees only these `variables`, so an inherited proxy or setting cannot lead it elsewhere.
    pub async fn start_with(&self, variables: &[(&str, String)]) -> Result<()> {
        self.kill().await;
        let output = std::fs::File::create(&self.log)?;
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.folder).kill_on_drop(true);
        command.env_clear().envs(variables.iter().cloned());
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        // Out of reach of the terminal's Ctrl-C, which the program under test must outlive.
        #[cfg(unix)]
        command.process_group(0);
        let failed = |error| format!("{} cannot be started: {error}", self.program.display());
        *self.child.lock().await = Some(command.spawn().map_err(failed)?);
        Ok(())
    }

    /// Fails, with its last words, if it has ended by itself.
    pub async fn check(&self) -> Result<()> {
        let ended = self.child.lock().await.as_mut().map(Child::try_wait).transpose()?;
        let Some(status) = ended.flatten() else { return Ok(()) };
        let output = std::fs::read(&self.log)?;
        let last = String::from_utf8_lossy(&output[output.len().saturating_sub(2000)..]);
        Err(format!("{} ended with {status}:\n{last}", self.program.display()).into())
    }

    /// Its data is thrown away, so it gets no time to tidy up.
    pub async fn kill(&self) {
        if let Some(mut child) = self.child.lock().await.take() {
            let _already_ended = child.kill().await;
        }
    }
}
