//! Hands each pending operation of ours to a process that has its provider's settings.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use jiff::Timestamp;
use serde_json::Value as Json;
use tokio::process::Command;

use super::checkpoint::{Checkpoint, Entry, encode};
use super::examine::{Request, Task};
use super::project::Project;
use super::stack::Stack;
use super::verdict::Verdict;
use super::{EXAMINE, Options};
use crate::json::{entries, text};
use crate::operation::{During, Error, Result};
use crate::resource::Value;
use crate::resource::cli::{parse, pipe};

pub struct Inquiry<'a> {
    pub options: &'a Options,
    pub project: &'a Project,
    pub stack: &'a Stack,
    pub checkpoint: &'a Checkpoint,
    pub run_began: Timestamp,
}

impl Inquiry<'_> {
    /// A verdict for each task, under the same key.
    pub async fn run(&self, tasks: BTreeMap<usize, Task>) -> Result<BTreeMap<usize, Verdict>> {
        let mut by_provider = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for (key, task) in tasks {
            let provider = match &task {
                Task::Judge { pending, .. } => pending.resource.text("provider"),
                Task::Delete(entry) => entry.text("provider"),
            };
            by_provider.entry(provider).or_default().extend([(key, task)]);
        }
        let answers = by_provider.into_iter().map(|(provider, (keys, tasks))| async move {
            Ok::<_, Error>(keys.into_iter().zip(self.ask_provider(&provider, &tasks).await?))
        });
        Ok(try_join_all(answers).await?.into_iter().flatten().collect())
    }

    /// The killed run's settings say where it worked, so they come first. Today's take their place
    /// where they fail, as they do once a credential has been rotated.
    async fn ask_provider(&self, reference: &str, tasks: &[Task]) -> Result<Vec<Verdict>> {
        let Some(provider) = self.checkpoint.resources.iter().find(|it| it.is_provider(reference))
        else {
            let verdict = Verdict::Failed("its provider has left the state".into());
            return Ok(vec![verdict; tasks.len()]);
        };
        let mut saved = provider.existing().inputs;
        saved.set("__internal", None);
        saved.set("version", None);
        let mut verdicts = self.ask(provider, &saved, tasks).await?;

        let has_failed = |verdict: &Verdict| matches!(verdict, Verdict::Failed(_));
        if !is_default(provider) || !verdicts.iter().any(has_failed) {
            return Ok(verdicts);
        }
        let current = self.stack.settings(self.options.package.name).await?;
        if current.to_json() != saved.to_json() {
            let failed = verdicts.iter_mut().zip(tasks).filter(|(verdict, _)| has_failed(verdict));
            let (failed, tasks): (Vec<_>, Vec<_>) =
                failed.map(|(v, task)| (v, task.clone())).unzip();
            for (verdict, again) in
                failed.into_iter().zip(self.ask(provider, &current, &tasks).await?)
            {
                if !has_failed(&again) {
                    *verdict = again;
                }
            }
        }
        Ok(verdicts)
    }

    async fn ask(
        &self,
        provider: &Entry,
        settings: &Value,
        tasks: &[Task],
    ) -> Result<Vec<Verdict>> {
        let request = Request {
            settings: encode(&(self.options.package.settings)(settings)),
            checkpoint: self.checkpoint.clone(),
            tasks: tasks.to_vec(),
            run_began: self.run_began.to_string(),
            patience: self.options.patience,
        };
        let request = serde_json::to_string(&request).map_err(|error| Error::from_cause(&error))?;
        let program = std::env::current_exe().map_err(|error| Error::from_cause(&error))?;
        let mut command = Command::new(program);
        command.arg(EXAMINE).current_dir(&self.project.program_folder);
        let inputs: Json = provider.get("inputs");
        for (from, to) in entries(&inputs["__internal"]["envVarMappings"]) {
            command.envs(std::env::var_os(from).map(|value| (text(to), value)));
        }
        parse(&pipe(command, &request).await.during("looking for the run's objects")?)
    }
}

/// Whether it takes its settings from the stack's configuration.
fn is_default(provider: &Entry) -> bool {
    provider.name() == "default" || provider.name().starts_with("default_")
}
