//! Whether a run is where the program wants it. `Completed` alone does not say so: Azure can
//! complete a run and leave members behind.

use super::FleetDesiredState as Desired;
use super::decisions::Decisions;
use super::status::{FleetMemberStatus, FleetUpdateState as State, RunStatus};
use crate::operation::Error;
use crate::resource::Readiness;

pub fn readiness(desired: Option<&Desired>, run: &RunStatus, decisions: &Decisions) -> Readiness {
    let seen = || format!("the run is {} at {}", run.state, run.progress());
    match (desired, &run.state) {
        (None, _) => Readiness::Ready,
        (Some(Desired::Completed), state) if state.is_done() => shortfall(run, decisions)
            .map_or(Readiness::Ready, |error| Readiness::Failed(error.message().to_owned())),
        (Some(desired), state) if desired.is_met_by(state) => Readiness::Ready,
        (Some(Desired::Completed), State::Running | State::Pending)
        | (Some(Desired::Stopped), State::Stopping) => Readiness::Working(seen()),
        _ => Readiness::Failed(seen()),
    }
}

/// The error for a run that is done, if it has left members behind that `skips` does not excuse.
pub fn shortfall(run: &RunStatus, decisions: &Decisions) -> Option<Error> {
    let mut left = decisions.members_not_skipped(run);
    left.retain(|member| member.state == State::Failed || lacks_image(member));
    let summary = format!("the run is {}, but has not upgraded every member", run.state);
    let remedy = "Azure cannot resume it. Fix the cause and make a new run with \
                  `pulumi up --replace`.";
    (!left.is_empty()).then(|| naming(&left, &summary, remedy, decisions))
}

/// The error for a run in the state `Failed`.
pub fn failure(run: &RunStatus, decisions: &Decisions) -> Error {
    let failed: Vec<_> = run.members().filter(|member| member.state == State::Failed).collect();
    let remedy = "Fix the cause and run `pulumi up`, which resumes the run.";
    if failed.is_empty() {
        let cause = run.error.as_deref().unwrap_or(NO_CAUSE);
        return Error::new(format!("the run failed: {cause}")).with_hint(remedy);
    }
    naming(&failed, &format!("the run ended at {}", run.progress()), remedy, decisions)
}

const NO_CAUSE: &str = "no cause was given";

fn naming(
    members: &[&FleetMemberStatus],
    summary: &str,
    remedy: &str,
    decisions: &Decisions,
) -> Error {
    let causes = members.iter().map(|member| {
        let fate = if member.state == State::Failed { "failed" } else { "was skipped" };
        let cause = member.error.as_deref().or(member.message.as_deref()).unwrap_or(NO_CAUSE);
        format!("member {} {fate}: {cause}", member.name)
    });
    let entries = members.iter().map(|member| decisions.skip_entry(&member.name));
    Error::new(format!("{summary}: {}", causes.collect::<Vec<_>>().join("; "))).with_hint(format!(
        "{remedy} To go on without what failed, first add this to `skips`: {}",
        entries.collect::<Vec<_>>().join(", ")
    ))
}

/// Azure skips a member on request, when it is up to date, or when it finds no consistent node
/// image for it. Only the message tells these apart.
fn lacks_image(member: &FleetMemberStatus) -> bool {
    let said = member.message.as_deref().unwrap_or_default().to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| said.contains(word));
    member.state == State::Skipped
        && says(&["image"])
        && says(&["no ", "not ", "n't ", "unable", "fail", "missing", "unavailable"])
        && !says(&["already", "up to date", "up-to-date"])
}
