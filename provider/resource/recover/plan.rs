//! Sorts a stack's pending operations into ours and others', and reaches a verdict on each of ours.

use std::collections::BTreeMap;

use super::Options;
use super::checkpoint::Pending;
use super::examine::Task;
use super::inquiry::Inquiry;
use super::verdict::Verdict;
use crate::operation::{Error, Result};

/// The verdicts by the position of their pending operation. One that has none is left alone.
pub type Plan = BTreeMap<usize, Verdict>;

pub async fn make(inquiry: &Inquiry<'_>) -> Result<Plan> {
    let (options, all) = (inquiry.options, &inquiry.checkpoint.pending);
    expect_named(options, all)?;
    let (mut plan, mut tasks) = (Plan::new(), BTreeMap::new());
    for (at, pending) in all.iter().enumerate() {
        if let Some(why) = needs_nothing(options, pending) {
            plan.insert(at, Verdict::Nothing(why.to_owned()));
        } else if is_ours(options, pending) {
            let chosen = options.taken.iter().find(|(name, _)| pending.is_called(name));
            let chosen = chosen.map(|(_, id)| id.clone());
            tasks.insert(at, Task::Judge { pending: pending.clone(), chosen });
        }
    }
    plan.extend(inquiry.run(tasks).await?);
    settle_rival_claims(&mut plan, all);

    if !inquiry.stack.keeps_pending() && !plan.is_empty() {
        for (at, pending) in all.iter().enumerate() {
            plan.entry(at).or_insert_with(|| match pending.step.as_str() {
                "creating" => Verdict::Failed(
                    "it is another provider's, and this backend cannot save state and keep it"
                        .into(),
                ),
                _ => Verdict::Nothing("Pulumi keeps only another provider's creates".into()),
            });
        }
    }
    Ok(plan)
}

fn is_ours(options: &Options, pending: &Pending) -> bool {
    pending.resource.text("type").split(':').next() == Some(options.package.name)
}

fn needs_nothing(options: &Options, pending: &Pending) -> Option<&'static str> {
    let resource = &pending.resource;
    let our_provider = format!("pulumi:providers:{}", options.package.name);
    let writes = ["creating", "updating", "deleting"].contains(&pending.step.as_str());
    if options.dropped.iter().any(|name| pending.is_called(name)) {
        Some("you asked")
    } else if !resource.is("custom") || resource.text("type") == our_provider {
        Some("it has no object")
    } else if is_ours(options, pending) && (!writes || resource.is("external")) {
        Some("it changed nothing")
    } else {
        None
    }
}

/// Each name that the user gave must mean one resource.
fn expect_named(options: &Options, all: &[Pending]) -> Result<()> {
    let taken = options.taken.iter().map(|(name, _)| (name, true));
    for (name, is_taken) in taken.chain(options.dropped.iter().map(|name| (name, false))) {
        let fits =
            |each: &&Pending| !is_taken || (each.step == "creating" && is_ours(options, each));
        let meant = all.iter().filter(|each| each.is_called(name)).filter(fits);
        let mut urns: Vec<_> = meant.map(|each| each.resource.urn()).collect();
        urns.sort();
        urns.dedup();
        let kind = if is_taken { "create of ours" } else { "operation" };
        match urns.len() {
            0 => return Err(Error::new(format!("`{name}` has no pending {kind}"))),
            1 => {}
            _ => {
                return Err(Error::new(format!("several resources are called `{name}`"))
                    .with_hint(format!("Give one of these instead: {}.", urns.join(", "))));
            }
        }
    }
    Ok(())
}

/// Resolves an object that two creates both claim: those of one resource that was killed twice, or
/// of two resources that ask for the same name.
fn settle_rival_claims(plan: &mut Plan, all: &[Pending]) {
    let mut claims = BTreeMap::<_, Vec<usize>>::new();
    for (at, verdict) in &*plan {
        if let Verdict::Take(taken) | Verdict::Revoke(taken) = verdict {
            claims.entry((taken.id.clone(), taken.identity.clone())).or_default().push(*at);
        }
    }
    for ((id, _), rivals) in claims {
        let urn = |at: &usize| all[*at].resource.urn();
        if rivals.iter().all(|at| urn(at) == urn(&rivals[0])) {
            let repeated = Verdict::Nothing("a later run repeated it".into());
            plan.extend(rivals.iter().skip(1).map(|at| (*at, repeated.clone())));
        } else {
            let doubt = Verdict::Doubt(vec![format!("{id}, which fits another resource as well")]);
            plan.extend(rivals.iter().map(|at| (*at, doubt.clone())));
        }
    }
}
