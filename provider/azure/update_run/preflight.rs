//! Judges a run's version against what AKS offers each member, and against the members themselves.

use futures::future::join_all;
use serde_json::{Value as Json, json};

use super::{FleetDesiredState, FleetUpdateRun};
use crate::azure::arm::{AksId, Arm, ArmId, Collection, Upgrades};
use crate::azure::fields::fleet_id;
use crate::azure::kubelogin::{FleetHubLogin, kubeconfig_in, with_login};
use crate::json::{items, text};
use crate::kubernetes::{Client, Kubeconfig};
use crate::operation::{Error, Operation, Result};
use crate::readiness::{LONGEST_LOOK_UP, Preflight, Upgrade, Version, unless_unreadable};
use crate::resource::{Context, Moment};

const MEMBERS_AT_ONCE: usize = 16;

struct Member {
    name: String,
    cluster: AksId,
}

pub async fn run(cx: &Context, run: &FleetUpdateRun, moment: Moment) -> Result<()> {
    let version = run.managed_cluster_update.upgrade.kubernetes_version.as_deref();
    let (fleet, target) =
        (fleet_id(&run.kubernetes_fleet_manager_id)?, version.and_then(Version::parse));
    // A run that follows another in the same program starts from where that one ends.
    let subject = fleet.to_string().to_lowercase();
    let earlier = &cx.announced(&subject);
    let will_start = run.desired_state.as_ref().is_some_and(FleetDesiredState::wants_progress);
    let settings = Preflight::at(&run.preflight, moment).zip(target);
    let members = match settings {
        Some(_) => unless_unreadable(cx, "the fleet's members", members(cx, run, &fleet).await)?,
        None => None,
    };
    if will_start {
        let names = members.as_ref().map(|all| Vec::from_iter(all.iter().map(|it| &it.name)));
        cx.announce(&subject, json!({ "version": version, "members": names }));
    }
    let Some(((preflight, target), members)) = settings.zip(members) else { return Ok(()) };
    let arm = &cx.platform::<Arm>()?;
    let is_raised_first = |name: &str| {
        earlier.iter().any(|run| {
            let covers =
                run["members"].as_array().is_none_or(|all| all.iter().any(|it| it == name));
            let version = Version::parse(text(&run["version"]));
            covers && version.is_some_and(|it| !target.is_below(it) && !target.skips_from(it))
        })
    };
    let (preflight, members) = (&preflight, &members);
    let judge = |at: usize| async move {
        let Member { name, cluster } = &members[at];
        let upgrades = arm.aks_upgrades(&cx.limited_to(LONGEST_LOOK_UP), cluster).await;
        let subject = format!("the versions on offer for the member {name}");
        let Some(upgrades) = unless_unreadable(cx, &subject, upgrades)? else { return Ok(()) };
        let Some(running) = Version::parse(&upgrades.running) else { return Ok(()) };
        let may_be_raised_first = is_raised_first(name) && running.is_below(target);
        if let Some(problem) = refusal(&upgrades, running, target).filter(|_| !may_be_raised_first)
        {
            let problem = format!("the member {name} {problem}");
            if will_start {
                let entry = run.decisions().skip_entry(name);
                return Err(Error::new(problem).with_hint(format!(
                    "To leave it out, set the run's `name` to {} and add this to `skips`: {entry}",
                    json!(run.name)
                )));
            }
            cx.warn(format!("Preflight: {problem}"));
            return Ok(());
        }
        // AKS takes a cluster that is out of support past several minor versions at once.
        let upgrade = match may_be_raised_first {
            true => Upgrade::managed(running, target),
            false => Upgrade::direct(target),
        };
        preflight.check(cx, &format!("the member {name}"), client(cx, arm, cluster), &upgrade).await
    };
    let mut failures = Vec::new();
    for batch in Vec::from_iter(0..members.len()).chunks(MEMBERS_AT_ONCE) {
        let checks: Vec<_> = batch.iter().copied().map(judge).collect();
        failures.extend(join_all(checks).await.into_iter().filter_map(Result::err));
        cx.may_continue()?;
    }
    let said: Vec<_> = failures.iter().map(Error::to_string).collect();
    if said.is_empty() { Ok(()) } else { Err(Error::new(said.join("\n"))) }
}

/// The AKS clusters that the run would cover if it were created now.
async fn members(cx: &Context, run: &FleetUpdateRun, fleet: &ArmId) -> Result<Vec<Member>> {
    let (arm, op) = (cx.platform::<Arm>()?, &cx.limited_to(LONGEST_LOOK_UP));
    // A fleet or strategy that does not exist yet has no members to check.
    if arm.get(op, fleet).await?.is_none() {
        return Ok(Vec::new());
    }
    let strategy = run.fleet_update_strategy_id.as_deref();
    let strategy = strategy.and_then(|id| ArmId::parse(id, Some(Collection::UpdateStrategies)));
    let definition = match &strategy {
        Some(id) => arm.get(op, id).await?.unwrap_or_default(),
        None => run.body(),
    };
    let stages = items(&definition["properties"]["strategy"]["stages"]);
    let stage_of = |group: &str| {
        let holds = |stage: &&Json| items(&stage["groups"]).iter().any(|it| it["name"] == group);
        let is_for_all = strategy.is_none() && stages.is_empty();
        stages.iter().find(holds).map(|stage| text(&stage["name"])).or(is_for_all.then_some(""))
    };
    let all = arm.items(op, &fleet.path_of(Collection::Members)).await?;
    let groups = stages.iter().flat_map(|stage| items(&stage["groups"])).map(|it| &it["name"]);
    for group in groups.filter(|group| all.iter().all(|it| it["properties"]["group"] != **group)) {
        cx.warn(format!("Preflight: unchecked: the group {}: it has no member yet", text(group)));
    }
    let covered = all.iter().filter_map(|member| {
        let (name, group) = (text(&member["name"]), text(&member["properties"]["group"]));
        let cluster = AksId::parse(text(&member["properties"]["clusterResourceId"]))?;
        let is_skipped = run.decisions().leave_out([name, group, stage_of(group)?]);
        (!is_skipped).then(|| Member { name: name.to_owned(), cluster })
    });
    Ok(covered.collect())
}

/// Why AKS would refuse to upgrade a cluster to `target`, going by the versions that it offers.
fn refusal(upgrades: &Upgrades, running: Version, target: Version) -> Option<String> {
    let offered = upgrades.offered.iter().map(|(version, _)| version.as_str());
    if running.matches(target)
        || offered.clone().filter_map(Version::parse).any(|it| it.matches(target))
    {
        return None;
    }
    let problem = match () {
        () if target.is_below(running) => "would be a downgrade",
        () if target.skips_from(running) => "would skip a minor version",
        () => "is not on offer",
    };
    let offer = match Vec::from_iter(offered).join(", ") {
        none if none.is_empty() => "no upgrade".to_owned(),
        all => all,
    };
    Some(format!("runs {running}, so {target} {problem}. AKS offers it {offer}"))
}

/// Signs in as the provider's own identity, where Azure's kubeconfig would ask a person.
async fn client(op: &Operation, arm: &Arm, cluster: &AksId) -> Result<Client> {
    let given = kubeconfig_in(&arm.aks_credentials(op, cluster).await?).unwrap_or_default();
    let kubeconfig = with_login(op, arm, &given, &FleetHubLogin::Token).await?;
    Kubeconfig::issued_by("Azure", kubeconfig).map(Client::new)
}
