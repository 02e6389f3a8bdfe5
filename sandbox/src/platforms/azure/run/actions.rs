//! What a client can do to a run: start, stop, skip, and approve its gates.

use serde_json::{Value as Json, json};

use super::{Gate, Group, Member, Part, Run, Stage, State, Status};
use crate::clock::LONG_OPERATION;
use crate::message::{Request, Response};
use crate::platforms::azure::operations::Work;
use crate::platforms::azure::reply::{Answer, Refusal, page, sparse, valid};
use crate::platforms::azure::routes::{check_version, no_route};
use crate::platforms::azure::store::{Address, Kind, Store, system_data};
use crate::platforms::json::Fields;

/// How long a resumed run still shows how it ended before.
const RESUME_LAG: f64 = LONG_OPERATION / 2.0;

pub fn act(store: &mut Store, request: &Request, at: &Address, action: &str) -> Answer {
    use State::*;
    let now = store.now;
    let object = store.existing(&at.id)?;
    check_version(request, Some(object))?;
    let run = object.run.as_mut().ok_or_else(no_route)?;
    // A start changes nothing until the run next moves, so it answers with the run as it was.
    match (action, if run.starts_at.is_some() { Running } else { run.state() }) {
        ("start", NotStarted) => run.starts_at = Some(now),
        ("start", Stopped | Failed) => run.starts_at = Some(now + RESUME_LAG),
        ("stop", Running | Pending | Skipped) => {
            run.starts_at = None;
            run.wind_down(false);
        }
        ("skip", NotStarted | Running | Pending | Stopped | Failed) => run.skip(&request.json())?,
        ("start" | "stop" | "skip", state) => {
            return Err(Refusal::new(409, "OperationNotAllowed", format!("The run is {state:?}.")));
        }
        _ => return Err(no_route()),
    }
    if action != "start" {
        object.touch();
    }
    let shown = object.show();
    acknowledge(store, request, at, shown)
}

fn acknowledge(store: &mut Store, request: &Request, run: &Address, shown: Json) -> Answer {
    match store.behaviour.all_writes_are_long {
        true => store.begin(request, run, Work::Action, 202),
        false => Ok(Response::json(200, shown)),
    }
}

impl Run {
    fn skip(&mut self, body: &Json) -> Answer<()> {
        let targets = body.items("targets");
        valid(!targets.is_empty(), "There is nothing to skip.")?;
        for target in targets {
            let name = &target["name"];
            let mut stages = self.stages.iter_mut();
            let found = match target["type"].as_str() {
                Some("Member") => {
                    self.members().find(|member| *name == member.name).map(Member::skip)
                }
                Some("Group") => stages
                    .flat_map(|stage| &mut stage.groups)
                    .find(|g| *name == g.part.name)
                    .map(Group::skip),
                Some("Stage") => stages.find(|stage| *name == stage.part.name).map(Stage::skip),
                Some("AfterStageWait") => {
                    let stage = stages.find(|stage| *name == stage.part.name);
                    stage.and_then(|stage| stage.wait.as_mut()).map(|(_, wait)| wait.skip())
                }
                _ => None,
            };
            valid(found.is_some(), "The run has no such target.")?;
        }
        if self.stages.iter().all(|stage| stage.part.status.state == State::Skipped) {
            self.status.set(State::Skipped);
        }
        Ok(())
    }

    /// The gates that the run has reached, each with where it stands.
    fn gates(&mut self) -> Vec<(&mut Gate, Json)> {
        let mut found = Vec::new();
        for Stage { part, groups, .. } in &mut self.stages {
            let stage = part.name.clone();
            let groups =
                groups.iter_mut().map(|group| (Some(group.part.name.clone()), &mut group.part));
            for (group, Part { before, after, .. }) in groups.chain([(None, part)]) {
                for (timing, gates) in [("Before", before), ("After", after)] {
                    let place = sparse(json!({ "stage": stage, "group": group, "timing": timing }));
                    found.extend(
                        gates.iter_mut().filter(|g| g.name.is_some()).map(|g| (g, place.clone())),
                    );
                }
            }
        }
        found
    }
}

impl Status {
    fn skip(&mut self) {
        if !self.is_done() {
            self.error = None;
            self.set(State::Skipped);
        }
    }
}

impl Part {
    pub(super) fn skip(&mut self) {
        self.before.iter_mut().chain(&mut self.after).for_each(|gate| gate.status.skip());
        self.status.skip();
    }
}

impl Stage {
    fn skip(&mut self) {
        self.groups.iter_mut().for_each(Group::skip);
        self.wait.iter_mut().for_each(|(_, wait)| wait.skip());
        self.part.skip();
    }
}

impl Group {
    fn skip(&mut self) {
        self.members.iter_mut().for_each(Member::skip);
        self.part.skip();
    }
}

impl Member {
    fn skip(&mut self) {
        if !self.status.is_done() {
            self.message = Some("skipped by request.".to_owned());
            self.status.skip();
        }
    }
}

/// Answers `…/gates` and `…/gates/NAME`. Gates live inside their runs.
pub fn gates(store: &mut Store, request: &Request, fleet: &Address, path: &[&str]) -> Answer {
    let runs: Vec<_> = store.within(&fleet.id, Kind::Run).map(|run| run.id.clone()).collect();
    let mut listed = Vec::new();
    for id in runs {
        let at = Address { kind: Kind::Run, id, ..fleet.clone() };
        let object = store.existing(&at.id)?;
        for (gate, place) in object.run.iter_mut().flat_map(Run::gates) {
            match (request.method(), path) {
                ("GET", []) => listed.push(gate.show(&at, place)),
                (_, [name]) if gate.name.as_deref() != Some(name) => {}
                ("GET", [_]) => return Ok(Response::json(200, gate.show(&at, place))),
                ("PATCH", [_]) => {
                    gate.approve(&request.json())?;
                    let shown = gate.show(&at, place);
                    object.touch();
                    return acknowledge(store, request, &at, shown);
                }
                _ => return Err(no_route()),
            }
        }
    }
    if !path.is_empty() {
        return Err(Refusal::new(404, "ResourceNotFound", "There is no such gate."));
    }
    if let Some(state) = request.query("$filter").as_ref().and_then(|f| f.strip_prefix("state eq "))
    {
        listed.retain(|gate| gate["properties"]["state"] == state);
    }
    Ok(page(request, &listed))
}

impl Gate {
    fn approve(&mut self, body: &Json) -> Answer<()> {
        valid(body["properties"]["state"] == "Completed", "A gate can only be completed.")?;
        if self.status.state != State::Pending {
            return Err(Refusal::new(409, "OperationNotAllowed", "The gate is not pending."));
        }
        self.status.set(State::Completed);
        Ok(())
    }

    fn show(&self, run: &Address, mut place: Json) -> Json {
        let (name, state) = (self.name.as_deref().unwrap_or_default(), self.status.state);
        place["name"] = run.name().into();
        sparse(json!({
            "id": format!("{}/gates/{name}", run.fleet),
            "name": name,
            "type": "Microsoft.ContainerService/fleets/gates",
            "eTag": format!("\"{name}-{state:?}\""),
            "systemData": (state == State::Completed).then(system_data),
            "properties": sparse(json!({
                "displayName": self.display_name, "gateType": "Approval", "state": state,
                "provisioningState": "Succeeded", "target": { "id": run.id, "updateRunProperties": place },
            })),
        }))
    }
}
