//! How a run moves by itself. Nothing ticks: each request first plays the events that were due.

use serde_json::{Value as Json, json};

use super::{Clusters, Gate, Group, Member, Run, Stage, State, Status};
use crate::clock::LONG_OPERATION;
use crate::platforms::azure::behaviour::{Behaviour, Trouble};
use crate::platforms::azure::reply::timestamp;
use crate::platforms::new_id;

/// A wait after a stage takes one long operation for each hour, and at least one.
const SECONDS_PER_OPERATION: f64 = 3600.0;

pub struct World<'a> {
    pub behaviour: &'a Behaviour,
    pub clusters: &'a mut Clusters,
    pub now: f64,
}

impl Run {
    pub fn can_move(&self) -> bool {
        self.status.is_under_way() || self.starts_at.is_some()
    }

    pub fn advance(&mut self, world: &mut World, until: f64) {
        loop {
            self.settle(world);
            let starts_at = self.starts_at;
            let events = self.statuses().filter_map(|status| status.ends_at).chain(starts_at);
            match events.filter(|at| world.now < *at && *at <= until).min_by(f64::total_cmp) {
                Some(next) => world.now = next,
                None => return,
            }
        }
    }

    pub(super) fn members(&mut self) -> impl Iterator<Item = &mut Member> {
        self.stages
            .iter_mut()
            .flat_map(|stage| &mut stage.groups)
            .flat_map(|group| &mut group.members)
    }

    /// Those of the stages, waits, groups and members.
    pub(super) fn statuses(&mut self) -> impl Iterator<Item = &mut Status> {
        self.stages.iter_mut().flat_map(|Stage { part, groups, wait }| {
            let groups = groups.iter_mut().flat_map(|Group { part, members }| {
                members.iter_mut().map(|member| &mut member.status).chain([&mut part.status])
            });
            groups.chain(wait.as_mut().map(|(_, status)| status)).chain([&mut part.status])
        })
    }

    /// Makes every change that takes no time.
    fn settle(&mut self, world: &mut World) {
        if self.starts_at.take_if(|at| *at <= world.now).is_some() {
            self.resume();
        }
        if !self.status.is_under_way() {
            return;
        }
        let update = self.update.clone();
        self.members().for_each(|member| member.finish_if_due(world, &update));
        let failures = self.members().filter(|member| member.status.state == State::Failed).count();
        let has_failed = failures > world.behaviour.allowed_failures;
        if has_failed || self.status.state == State::Stopping {
            return self.wind_down(has_failed);
        }
        let state = if self.stages.iter_mut().all(|stage| stage.advance(world, &update)) {
            let was_idle = self.members().all(|member| member.status.state == State::Skipped);
            if was_idle && world.behaviour.idle_runs_end_skipped {
                State::Skipped
            } else {
                State::Completed
            }
        } else {
            holding_state(self.statuses().any(|status| status.ends_at.is_some()))
        };
        self.status.set(state);
    }

    fn resume(&mut self) {
        for status in self.statuses().filter(|s| matches!(s.state, State::Failed | State::Stopped))
        {
            *status = Status::default();
        }
        (self.status.completed, self.status.error) = (None, None);
        self.status.set(State::Running);
    }

    /// Starts nothing new, and ends the run once the upgrades in flight have ended.
    pub(super) fn wind_down(&mut self, has_failed: bool) {
        if self.members().any(|member| member.status.ends_at.is_some()) {
            let running = self.statuses().filter(|status| status.state == State::Running);
            running.for_each(|status| status.state = State::Stopping);
            return self.status.set(State::Stopping);
        }
        for status in self.statuses().filter(|status| status.is_under_way()) {
            (status.state, status.ends_at) = (State::Stopped, None);
        }
        for stage in &mut self.stages {
            for group in &mut stage.groups {
                if group.members.iter().any(|member| member.status.state == State::Failed) {
                    group.part.status.set(State::Failed);
                    stage.part.status.set(State::Failed);
                }
            }
        }
        self.status.error =
            has_failed.then(|| json!({ "code": "UpdateRunFailed", "message": "A member failed." }));
        self.status.set(if has_failed { State::Failed } else { State::Stopped });
    }
}

fn holding_state(is_working: bool) -> State {
    if is_working { State::Running } else { State::Pending }
}

/// Makes the gates that the run has now reached, and says whether it may pass them all.
fn pass(gates: &mut [Gate]) -> bool {
    for gate in gates.iter_mut().filter(|gate| gate.status.state == State::NotStarted) {
        (gate.name, gate.status.started) = (Some(new_id()), Some(timestamp()));
        gate.status.set(State::Pending);
    }
    gates.iter().all(|gate| gate.status.is_done())
}

impl Stage {
    /// Whether the run may go on to the next stage.
    fn advance(&mut self, world: &mut World, update: &Json) -> bool {
        if self.part.status.is_done() {
            return true;
        }
        let mut state = State::Pending;
        if pass(&mut self.part.before) {
            let mut room = self.part.concurrency.saturating_sub(self.in_flight());
            self.groups.iter_mut().for_each(|group| group.advance(world, update, &mut room));
            state = holding_state(self.in_flight() > 0);
            if self.groups.iter().all(|group| group.part.status.is_done()) {
                // The gates and the wait begin together.
                state = match (pass(&mut self.part.after), self.has_waited(world.now)) {
                    (true, true) => State::Completed,
                    (_, has_waited) => holding_state(!has_waited),
                };
            }
        }
        self.part.status.set(state);
        state == State::Completed
    }

    fn in_flight(&self) -> usize {
        self.groups.iter().map(Group::in_flight).sum()
    }

    fn has_waited(&mut self, now: f64) -> bool {
        let Some((seconds, status)) = self.wait.as_mut().filter(|(_, status)| !status.is_done())
        else {
            return true;
        };
        let length = (f64::from(*seconds) / SECONDS_PER_OPERATION).max(1.0) * LONG_OPERATION;
        let is_over = *status.ends_at.get_or_insert(now + length) <= now;
        status.set(if is_over { State::Completed } else { State::Running });
        is_over
    }
}

impl Group {
    /// `room` is how many more of the stage's members may begin.
    fn advance(&mut self, world: &mut World, update: &Json, room: &mut usize) {
        if self.members.is_empty() {
            self.part.skip();
        }
        if self.part.status.is_done() {
            return;
        }
        if !pass(&mut self.part.before) {
            return self.part.status.set(State::Pending);
        }
        let mut own_room = self.part.concurrency.saturating_sub(self.in_flight());
        for member in &mut self.members {
            let is_waiting = matches!(member.status.state, State::NotStarted | State::Pending);
            if is_waiting && own_room.min(*room) > 0 && member.begin(world, update) {
                (own_room, *room) = (own_room - 1, *room - 1);
            }
        }
        let has_ended = |it: &Member| it.status.is_done() || it.status.state == State::Failed;
        let is_over = self.members.iter().all(has_ended) && pass(&mut self.part.after);
        self.part.status.set(if is_over {
            State::Completed
        } else {
            holding_state(self.in_flight() > 0)
        });
    }

    fn in_flight(&self) -> usize {
        self.members.iter().filter(|member| member.status.ends_at.is_some()).count()
    }
}

impl Member {
    /// Whether its upgrade has begun.
    fn begin(&mut self, world: &World, update: &Json) -> bool {
        let (state, message) = match world.behaviour.trouble_of(&self.cluster) {
            Some(Trouble::Pending(reason)) => (State::Pending, Some(reason.clone())),
            Some(Trouble::NoImage) => {
                (State::Skipped, Some("no target node image version was found.".to_owned()))
            }
            _ if world.clusters.is_up_to_date(&self.cluster, update) => {
                (State::Skipped, Some("already at the target version.".to_owned()))
            }
            _ => (State::Running, None),
        };
        self.status.set(state);
        self.message = message;
        self.status.ends_at = (state == State::Running).then_some(world.now + LONG_OPERATION);
        state == State::Running
    }

    fn finish_if_due(&mut self, world: &mut World, update: &Json) {
        if self.status.ends_at.is_none_or(|at| at > world.now) {
            return;
        }
        let outcome = match world.behaviour.trouble_of(&self.cluster) {
            Some(Trouble::Slow) => return,
            Some(Trouble::Fails(cause)) => Err(cause.clone()),
            _ => world.clusters.upgrade(&self.cluster, update),
        };
        self.status.set(if outcome.is_ok() { State::Completed } else { State::Failed });
        self.status.error = outcome.err().map(|cause| {
            let details = [json!({ "code": "OperationFailed", "message": cause })];
            json!({ "code": "UpgradeFailed", "message": "The cluster's upgrade failed.", "details": details })
        });
    }
}
