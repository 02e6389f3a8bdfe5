//! Writes a program into a new project folder, and its settings into a new stack.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::Value as Json;

use super::{Program, RECORD_IMPORTS, identifier};
use crate::operation::{During, Error, Result};
use crate::resource::cli::Cli;

pub struct Destination {
    folder: PathBuf,
    stack: Option<String>,
}

impl Destination {
    /// Refuses a folder that holds anything, before any work is done.
    pub fn new(folder: PathBuf, stack: Option<String>) -> Result<Self> {
        match fs::read_dir(&folder).map(|mut entries| entries.next().is_none()) {
            Ok(true) => Ok(Self { folder, stack }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self { folder, stack }),
            Ok(false) => Err(Error::new(format!("{} is not empty", folder.display()))
                .with_hint("Name a new or empty folder. Nothing is ever overwritten.")),
            Err(error) => {
                Err(Error::from_cause(&error).during(format!("opening {}", folder.display())))
            }
        }
    }

    pub fn has_stack(&self) -> bool {
        self.stack.is_some()
    }

    fn create(&self, path: &str, text: &str) -> io::Result<()> {
        let path = self.folder.join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::File::create_new(path)?.write_all(text.as_bytes())
    }
}

pub async fn write(program: &Program, destination: &Destination) -> Result<()> {
    let folder = std::path::absolute(&destination.folder).map_err(|it| Error::from_cause(&it))?;
    let name = identifier(&folder.file_name().unwrap_or_default().to_string_lossy());
    let project = ("Pulumi.yaml".to_owned(), program.project(&name, destination.has_stack()));
    let files: Vec<_> = program.files.clone().into_iter().chain([project]).collect();
    for (path, text) in &files {
        let created = destination.create(path, text);
        created.map_err(|error| Error::from_cause(&error)).during(format!("writing {path}"))?;
    }
    let Some(stack) = &destination.stack else { return Ok(()) };
    let (cli, cwd) = (Cli { stack: Some(stack.clone()) }, format!("--cwd={}", folder.display()));
    if let Err(error) = cli.run(&["stack", "init", &cwd]).await {
        // The folder is left empty, so that the same command can be run again.
        files.iter().for_each(|(path, _)| _ = fs::remove_file(folder.join(path)));
        _ = fs::remove_dir(folder.join("manifests"));
        return Err(error);
    }
    let configured = configure(&cli, &cwd, program).await;
    configured.map_err(|it| it.with_hint("Remove that stack and the folder, and run this again."))
}

async fn configure(cli: &Cli, cwd: &str, program: &Program) -> Result<()> {
    cli.run(&["config", "set", RECORD_IMPORTS.0, RECORD_IMPORTS.1, cwd]).await?;
    for (key, secret) in &program.secrets {
        // Pulumi drops one line break from the end of its input.
        let input = as_config(secret) + "\n";
        cli.run_with_input(&["config", "set", "--secret", key, cwd], &input).await?;
    }
    Ok(())
}

/// Pulumi YAML parses a setting that looks like JSON, a number or a flag, even if it is declared a
/// string. In quotes, it parses to the text itself.
fn as_config(secret: &str) -> String {
    let is_flag = ["t", "f", "true", "false"].contains(&secret.to_lowercase().as_str());
    let would_parse =
        is_flag || secret.parse::<f64>().is_ok() || serde_json::from_str::<Json>(secret).is_ok();
    if would_parse || secret.ends_with('\r') {
        Json::from(secret).to_string()
    } else {
        secret.to_owned()
    }
}
