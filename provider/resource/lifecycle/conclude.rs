//! The end of every create and update: done is what a read shows.

use std::time::Duration;

use super::record::{Record, Unfinished};
use super::{Existing, Failure, ResourceType, State};
use crate::operation::{During, Error, Result};
use crate::resource::erased::Found;
use crate::resource::path::Path;
use crate::resource::value::Value;
use crate::resource::walk::secrets::mark_declared;
use crate::resource::walk::verify::{Asked, mismatches};
use crate::resource::walk::view::View;
use crate::resource::{Context, Differences, Edit, Effect};

/// How long to spend, after a failure, on finding out what is there.
const LAST_LOOK: Duration = Duration::from_secs(4);
/// Milliseconds between reads while what was just written does not show yet.
const LAG_PAUSES: [u64; 5] = [100, 300, 600, 1000, 2000];
const MOST_PATHS_NAMED: usize = 20;
const TRY_AGAIN: &str = "The next `pulumi up` tries again. If the platform is right, run \
    `pulumi config set flotilla:onMismatch warn`, which turns this failure into a warning.";

/// A create or update that has been sent, in whole or in part.
pub struct Write<'a> {
    pub step: &'a str,
    /// The inputs before this write, of which a create has none.
    pub earlier: &'a [&'a Value],
    pub ignored: &'a [Path],
    /// What to record if the write fails. `None` for a repair, whose failure only leaves the object
    /// unready.
    pub if_failed: Option<Unfinished>,
}

impl ResourceType {
    /// Reads what a write has left. `state` holds the outputs to fall back on.
    pub(super) async fn conclude(
        &self,
        cx: &Context,
        mut state: State,
        write: Write<'_>,
        outcome: Result<()>,
    ) -> Result<State, Failure> {
        let recorded = mark_declared(self.state(), Value::Object(cx.recorded()));
        for (name, value) in recorded.into_entries() {
            state.outputs.set(&name, Some(value));
        }
        let found = match outcome {
            Ok(()) => self.verify(cx, &state, &write).await.during(write.step),
            Err(error) => Err(error),
        };
        let error = match found {
            Ok(found) => {
                found.warn(cx);
                let outputs = self.outputs_of(cx, &state, found, write.earlier);
                return Ok(State { outputs, ..state });
            }
            Err(error) => error.to_string(),
        };

        let last_look = cx.with_operation(cx.grace(LAST_LOOK));
        if let Ok(Some(found)) = self.handler.read(&last_look, &state, false).await {
            state.outputs = self.outputs_of(cx, &state, found, write.earlier);
        }
        Record::amend(&mut state.outputs, |record| match write.if_failed {
            Some(write) => record.unfinished = Some(Unfinished { reasons: vec![error], ..write }),
            None => record.unready = Some(error),
        });
        state.unless_unfinished()
    }

    /// The object, once it is ready and as it was asked to be.
    async fn verify(&self, cx: &Context, state: &State, write: &Write<'_>) -> Result<Found> {
        let only_warns = cx.warns_of_mismatch()?;
        let mut pauses = LAG_PAUSES.into_iter().map(Duration::from_millis);
        loop {
            let mut found = self.handler.read(cx, state, false).await.during("reading it back")?;
            if !only_warns {
                found = self.until_idle(cx, "it to be ready", state, found).await?;
            }
            let flaw = match &found {
                Some(found) => self.flaw(state, found, write)?,
                None => Some("reading it back: the API does not show it".to_owned()),
            };
            match (flaw, pauses.next(), found) {
                (None, _, Some(found)) => return Ok(found),
                (_, Some(pause), _) => cx.sleep(pause).await?,
                (Some(flaw), None, Some(found)) if only_warns => {
                    cx.warn(format!("{}: {flaw}", write.step));
                    return Ok(found);
                }
                (Some(flaw), None, Some(_)) => return Err(Error::new(flaw).with_hint(TRY_AGAIN)),
                (flaw, None, None) => return Err(Error::new(flaw.unwrap_or_default())),
            }
        }
    }

    /// How `found` falls short of what was asked for, if it does.
    fn flaw(&self, state: &State, found: &Found, write: &Write) -> Result<Option<String>> {
        if let Some(reason) = found.readiness.reason() {
            return Ok(Some(format!("the object is not ready: {reason}")));
        }
        let asked = Asked { now: Some(&state.inputs), earlier: write.earlier };
        let mut paths = mismatches(self.inputs(), asked, &found.inputs, write.ignored);
        if !paths.is_empty() {
            self.drop_excused(&mut paths, state, found)?;
        }
        let named = paths.iter().take(MOST_PATHS_NAMED).map(|path| self.inputs().mention(path));
        let named = named.collect::<Vec<_>>().join(", ");
        let more = if paths.len() > MOST_PATHS_NAMED { " and others" } else { "" };
        Ok((!paths.is_empty()).then(|| {
            format!("the API accepted the write, but what it shows differs at {named}{more}")
        }))
    }

    /// Drops the `paths` that the resource's own `diff` would ignore after a refresh. They are no
    /// mismatch.
    fn drop_excused(&self, paths: &mut Vec<Path>, state: &State, found: &Found) -> Result<()> {
        let mut seen = found.inputs.entries().clone();
        seen.extend(found.outputs.entries().clone());
        let refreshed = Existing {
            id: state.id.clone(),
            inputs: View::Inputs.of(self.inputs(), &state.inputs, &found.inputs),
            outputs: Value::Object(seen),
        };
        let mut differences = Differences::default();
        paths.iter().for_each(|path| differences.add(path, Edit::Update, Effect::InPlace));
        self.handler.diff(&state.inputs, &refreshed, &mut differences)?;
        paths.retain(|path| differences.by_path.contains_key(&path.spellable()));
        Ok(())
    }
}
