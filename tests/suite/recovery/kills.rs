//! A stack on all five modules is killed at seeded moments. `recover --yes` and one run must then
//! leave exactly the program's objects.
//!
//! `FLOTILLA_KILLS` is how many kills to make, and `FLOTILLA_SEED` draws other moments.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;

use harness::values::{entries, merged};
use harness::{Running, Sandbox, Stack, eventually};
use serde_json::{Value as Json, json};

use super::{checkpoint_file, is_undated, load, lock_files, pending, recover};
use crate::cases::{Case, Program};

const KILLS: u64 = 4;
const RESOURCES: [(&str, &[&str]); 5] = [
    ("qovery", &["Deployment", "Container", "ApiToken"]),
    ("outscale", &["OksManifest", "OksCluster"]),
    ("azure", &["FleetUpdateRun", "Fleet"]),
    ("gke", &["AzureNodePool"]),
    ("upgrade", &["Plan"]),
];
/// These get generated names, and so are replaced with the new object first.
const UNNAMED: [&str; 3] = ["Container", "OksCluster", "AzureNodePool"];

/// What a run aims at. They follow each other in this order, again and again.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Goal {
    Create,
    Update,
    Replace,
    Destroy,
}

const GOALS: [Goal; 4] = [Goal::Create, Goal::Update, Goal::Replace, Goal::Destroy];

fn program(sandbox: &Sandbox, goal: Goal) -> Json {
    let mut resources = json!({});
    for (module, names) in RESOURCES {
        let mut part = Program::default();
        for name in names {
            let mut case = Case::load(&format!("{module}/{name}"));
            let patches = [(Goal::Update, &case.change), (Goal::Replace, &case.replace)];
            if let Some((_, Some(patch))) = patches.iter().find(|(when, _)| *when == goal) {
                case.inputs = merged(&case.inputs, patch);
            }
            if UNNAMED.contains(name) {
                case.inputs = merged(&case.inputs, &json!({ "name": null }));
            }
            part.add(sandbox, case);
        }
        // The modules' files use the same keys for different things.
        let part = part.to_json().to_string().replace("${", &format!("${{{module}_"));
        for (key, resource) in entries(&serde_json::from_str::<Json>(&part).unwrap()["resources"]) {
            let mut resource = resource.clone();
            // Only a generated name can prove whose such an object is.
            if is_undated(resource["type"].as_str().unwrap()) {
                resource = merged(&resource, &json!({ "properties": { "name": null } }));
            }
            resources[format!("{module}_{key}")] = resource;
        }
    }
    if goal == Goal::Replace {
        // A replacement that takes its dependents along.
        resources["azure_fleet"]["properties"]["name"] = "renamed".into();
    }
    json!({ "resources": resources })
}

struct Trial<'a> {
    sandbox: &'a Sandbox,
    stack: Stack<'a>,
    programs: [Json; 4],
}

impl Trial<'_> {
    fn start(&self, goal: Goal) -> Running {
        if goal == Goal::Destroy {
            return self.stack.spawn(&["destroy", "--yes", "--skip-preview"]);
        }
        self.stack.set_program(&self.programs[goal as usize]);
        self.stack.spawn_up()
    }

    /// How many objects there are of each kind.
    fn census(&self) -> BTreeMap<String, usize> {
        let mut census = BTreeMap::new();
        for object in self.sandbox.objects() {
            *census.entry(format!("{} {}", object.platform, object.kind)).or_default() += 1;
        }
        census
    }

    /// Gives whether the run was still going after that many requests.
    fn kill_after(&self, goal: Goal, requests: usize) -> bool {
        let (mark, mut run) = (self.sandbox.mark(), self.start(goal));
        eventually("the moment", || {
            (run.has_ended() || self.sandbox.mark() > mark + requests).then_some(())
        });
        run.kill();
        run.wait().status.code().is_none() && !lock_files(&self.stack).is_empty()
    }

    /// State holds each of the program's resources once and finished, and they are as it says.
    fn assert_settled(&self, goal: Goal) {
        let state = load(&checkpoint_file(&self.stack));
        let all = state["checkpoint"]["latest"]["resources"].as_array().into_iter().flatten();
        let ours: Vec<_> =
            all.filter(|it| it["type"].to_string().starts_with("\"flotilla:")).collect();
        let wanted =
            entries(&self.programs[goal as usize]["resources"]).map(|(name, _)| name.clone());
        let wanted: BTreeSet<_> = wanted.filter(|_| goal != Goal::Destroy).collect();
        assert_eq!(BTreeSet::from_iter(self.stack.resources().into_keys()), wanted);
        assert_eq!((ours.len(), pending(&self.stack).len()), (wanted.len(), 0));
        assert_eq!(ours.iter().find(|entry| !entry["initErrors"].is_null()), None);
        if goal != Goal::Destroy {
            self.stack
                .pulumi(&["preview", "--diff", "--refresh", "--expect-no-changes"])
                .succeeds();
        }
    }
}

fn number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|text| text.parse().expect(variable))
}

#[test]
fn each_kill_is_followed_by_one_command_and_one_run() {
    let (count, seed) = (number("FLOTILLA_KILLS"), number("FLOTILLA_SEED").unwrap_or(0));
    let sandbox = Sandbox::start(&RESOURCES.map(|(module, _)| module));
    let programs = GOALS.map(|goal| program(&sandbox, goal));
    let trial = Trial { sandbox: &sandbox, stack: Stack::new(&sandbox, "{}"), programs };
    let clean = GOALS.map(|goal| {
        let mark = sandbox.mark();
        trial.start(goal).wait().succeeds();
        (sandbox.mark() - mark, trial.census())
    });
    assert_eq!(trial.census(), BTreeMap::new());

    let mut kills = 0;
    for (turn, goal) in GOALS.into_iter().cycle().enumerate() {
        let mut hasher = DefaultHasher::new();
        (seed, turn).hash(&mut hasher);
        let draw = hasher.finish() as usize;
        let moment = (draw >> 8) % clean[goal as usize].0;
        let mut next_goals = vec![goal];
        if trial.kill_after(goal, moment) {
            kills += 1;
            let said = recover(&trial.stack, &["--yes"]).succeeds();
            let story = format!("kill {kills}: {goal:?}, after {moment} requests\n{said}");
            // Written directly, because the test runner hides what a passing test prints.
            match count {
                Some(_) => std::io::stderr().write_all(story.as_bytes()).unwrap(),
                None => println!("{story}"),
            }
            // Sometimes the stack is to stay after all.
            if goal == Goal::Destroy && draw.is_multiple_of(2) {
                next_goals.insert(0, Goal::Replace);
            }
        }
        for goal in next_goals {
            trial.start(goal).wait().succeeds();
            assert_eq!(trial.census(), clean[goal as usize].1);
            trial.assert_settled(goal);
        }
        if kills >= count.unwrap_or(KILLS) {
            break;
        }
    }
}
