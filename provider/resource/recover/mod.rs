//! The command `recover`: makes a killed run's state what it would be had the run only failed.
//!
//! All is worked out first, by reading. Nothing changes unless every operation of ours is settled.

mod checkpoint;
mod examine;
mod folder;
mod graph;
mod inquiry;
mod leftover;
mod lock;
mod plan;
mod project;
mod stack;
mod verdict;

use std::time::Duration;

use self::checkpoint::Checkpoint;
use self::examine::Task;
pub use self::examine::examine;
use self::inquiry::Inquiry;
use self::lock::Lock;
use self::plan::Plan;
use self::project::Project;
use self::stack::{Backend, Stack};
use self::verdict::Verdict;
use super::{Value, cli};
use crate::operation::{During, Error, Result};

/// The hidden command that calls [`examine`].
pub const EXAMINE: &str = "examine";

pub struct Options {
    pub package: Role,
    pub stack: Option<String>,
    /// Whether to make the changes, and not only to tell them.
    pub yes: bool,
    /// Whether to take a lock for abandoned if that cannot be told.
    pub force: bool,
    /// Resources by name or URN, each with the ID of the object that its create made.
    pub taken: Vec<(String, String)>,
    /// Resources by name or URN, whose pending operations are to be dropped unexamined.
    pub dropped: Vec<String>,
    /// How long to wait for a deletion that is under way.
    pub patience: Duration,
}

/// The package that the plugin runs as, and how that package's settings become ours.
pub struct Role {
    pub name: &'static str,
    pub settings: fn(&Value) -> Value,
}

impl Role {
    pub const OWN: Self = Self { name: super::package::NAME, settings: Value::clone };
}

pub async fn recover(options: &Options, tell: fn(&str)) -> Result<()> {
    let project = Project::find()?;
    let stack = Stack::open(&project, options.stack.as_deref()).await?;
    let locks = stack.locks().await?;
    locks.iter().try_for_each(|lock| lock.expect_abandoned(options.force))?;
    make_readable(&stack, options, tell)?;

    let export = stack.export().await?;
    let encrypted = Checkpoint::new(cli::parse(&export)?);
    if locks.is_empty() && encrypted.pending.is_empty() {
        tell(&format!("The stack {} has no lock and no pending operation.", stack.name));
        return Ok(());
    }
    let checkpoint = stack.export_with_secrets().await?;
    let run_began = stack.run_began(&locks, &checkpoint).await?;
    let inquiry =
        Inquiry { options, project: &project, stack: &stack, checkpoint: &checkpoint, run_began };
    let plan = plan::make(&inquiry).await?;

    tell(&format!("In the stack {}:", stack.name));
    for (at, pending) in checkpoint.pending.iter().enumerate() {
        let verdict = plan.get(&at).map(Verdict::to_string);
        let verdict = verdict.as_deref().unwrap_or("leave it, as it is another provider's");
        tell(&format!("  {}: {verdict}", pending.title()));
    }
    locks.iter().for_each(|lock| tell(&format!("  {lock}: release its lock")));
    if !plan.values().all(Verdict::is_settled) {
        return Err(Error::new("not every operation could be settled, so nothing was changed").with_hint(
            "Mend any error above. To decide a case yourself, add `--take NAME=ID` if the run made \
             that object, or `--drop NAME` to forget the operation.",
        ));
    }
    if !options.yes {
        tell("Nothing was changed. To do this, add --yes.");
        return Ok(());
    }

    tell(&format!("Saved the state as it was in {}.", stack.back_up(&export)?.display()));
    expect_untouched(&stack, &locks, &export).await?;
    revoke(&inquiry, &plan).await?;
    if !locks.is_empty() {
        stack.unlock().await?;
    }
    if !plan.is_empty() {
        let others =
            encrypted.pending.into_iter().enumerate().filter(|(at, _)| !plan.contains_key(at));
        let others: Vec<_> = others.map(|(_, pending)| pending).collect();
        stack.save(&recovered(&checkpoint, &plan), &others).await?;
    }
    tell("Done. Run `pulumi up` or `pulumi destroy` to carry on.");
    Ok(())
}

/// The settings in a stack's configuration, as its default provider would get them.
pub async fn settings_of(stack: &str) -> Result<Value> {
    Stack::open(&Project::find()?, Some(stack)).await?.settings(Role::OWN.name).await
}

fn make_readable(stack: &Stack, options: &Options, tell: fn(&str)) -> Result<()> {
    let Backend::Folder(folder) = &stack.backend else { return Ok(()) };
    folder.expect_readable()?;
    let Some(sidecar) = folder.damaged_sidecar() else { return Ok(()) };
    let (checkpoint, name) = (folder.checkpoint(), sidecar.display());
    if !options.yes {
        return Err(Error::new(format!(
            "Pulumi cannot load the state, because {name} was cut short. The last readable copy is \
             the checkpoint itself, {}",
            checkpoint.display()
        ))
        .with_hint(
            "Add --yes to remove the damaged file, which holds only a checksum, and go on.",
        ));
    }
    let removed = std::fs::remove_file(&sidecar).map_err(|error| Error::from_cause(&error));
    removed.during(format!("removing {name}"))?;
    tell(&format!("Removed {name}, which was cut short. The checkpoint beside it is whole."));
    Ok(())
}

/// Waiting for a deletion can take long enough for somebody else to step in.
async fn expect_untouched(stack: &Stack, locks: &[Lock], export: &str) -> Result<()> {
    match stack.locks().await? == locks && stack.export().await? == export {
        true => Ok(()),
        false => {
            Err(Error::new("another command has used the stack meanwhile, so nothing was changed")
                .with_hint("Run this again."))
        }
    }
}

async fn revoke(inquiry: &Inquiry<'_>, plan: &Plan) -> Result<()> {
    let tasks = plan.iter().filter_map(|(at, verdict)| {
        let Verdict::Revoke(taken) = verdict else { return None };
        let mut entry = inquiry.checkpoint.pending[*at].resource.clone();
        entry.set("id", &taken.id);
        entry.set("outputs", &taken.outputs);
        Some((*at, Task::Delete(entry)))
    });
    inquiry.run(tasks.collect()).await?.into_iter().try_for_each(|(at, verdict)| match verdict {
        Verdict::Failed(error) => Err(Error::new(error)
            .during(format!("revoking what {} made", inquiry.checkpoint.pending[at].title()))),
        _ => Ok(()),
    })
}

/// The oldest operations go first, and creates last, as they change which entry a URN means.
fn recovered(checkpoint: &Checkpoint, plan: &Plan) -> Checkpoint {
    let mut steps: Vec<_> = plan.iter().rev().collect();
    steps.sort_by_key(|(_, verdict)| matches!(verdict, Verdict::Take(_)));
    let mut recovered = checkpoint.clone();
    for (at, verdict) in steps {
        verdict.apply(&checkpoint.pending[*at], &mut recovered);
    }
    recovered
}
