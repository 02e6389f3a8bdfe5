//! Runs the Pulumi CLI. State goes through pipes, so no secret reaches a file or an argument.

use std::process::Stdio;

use serde::de::DeserializeOwned;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::operation::{Error, Result};

/// The CLI, for one stack. With none named, the CLI chooses as it does for any command.
pub struct Cli {
    pub stack: Option<String>,
}

impl Cli {
    pub async fn run(&self, arguments: &[&str]) -> Result<String> {
        self.run_with_input(arguments, "").await
    }

    pub async fn json<T: DeserializeOwned>(&self, arguments: &[&str]) -> Result<T> {
        parse(&self.run(arguments).await?)
    }

    pub async fn run_with_input(&self, arguments: &[&str], input: &str) -> Result<String> {
        let mut command = Command::new("pulumi");
        command.args(arguments).args(["--non-interactive", "--color=never"]);
        command.args(self.stack.iter().map(|stack| format!("--stack={stack}")));
        command.env("PULUMI_SKIP_UPDATE_CHECK", "true").stderr(Stdio::piped());
        let words: Vec<_> = arguments.iter().copied().filter(|it| !it.starts_with('-')).collect();
        let step = format!("running `pulumi {}`", words.join(" "));
        pipe(command, input).await.map_err(|error| error.during(step))
    }
}

/// Gives `input` to a program, and returns what it prints.
pub async fn pipe(mut command: Command, input: &str) -> Result<String> {
    let failed = |error: std::io::Error| Error::from_cause(&error);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(failed)?;
    let mut stdin = child.stdin.take().ok_or_else(Error::bug)?;
    // A failed write to stdin is ignored, because a command that exits early says why itself.
    let feed = async move { stdin.write_all(input.as_bytes()).await.ok() };
    let output = tokio::join!(feed, child.wait_with_output()).1.map_err(failed)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    Err(match String::from_utf8_lossy(&output.stderr).trim() {
        "" => Error::new(format!("it ended with {}", output.status)),
        said => Error::new(said.trim_start_matches("error: ")),
    })
}

/// Parses JSON, and drops serde's error text, which could quote a secret.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        Error::new(format!("Pulumi's JSON is not as expected, at line {}", error.line()))
    })
}
