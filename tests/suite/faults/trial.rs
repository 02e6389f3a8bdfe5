//! One request going wrong in one way, and what the user does about it.

use harness::values::merged;
use harness::{Failure, midway};
use serde_json::{Value as Json, json};

use super::task::{Recording, Subject, Task};
use crate::cases::Site;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
enum Fault {
    ErrorBefore,
    DroppedAfter,
    GatewayTimeoutAfter,
    Throttled,
    Truncated,
    Html,
    ExpiredToken,
    ForeignNotFound,
    EmptyAnswer,
    Ignored,
    Cancel,
}

impl Fault {
    const ALL: [Self; 11] = [
        Self::ErrorBefore,
        Self::DroppedAfter,
        Self::GatewayTimeoutAfter,
        Self::Throttled,
        Self::Truncated,
        Self::Html,
        Self::ExpiredToken,
        Self::ForeignNotFound,
        Self::EmptyAnswer,
        Self::Ignored,
        Self::Cancel,
    ];

    fn effect(self) -> Json {
        match self {
            Self::ErrorBefore => json!({ "effect": "failBefore", "status": 500 }),
            Self::DroppedAfter => json!({ "effect": "dropAfter" }),
            Self::GatewayTimeoutAfter => json!({ "effect": "failAfter", "status": 504 }),
            Self::Throttled => json!({ "effect": "throttle", "retryAfter": 0 }),
            Self::Truncated => json!({ "effect": "truncate" }),
            Self::Html => json!({ "effect": "html" }),
            Self::ExpiredToken => json!({ "effect": "expireToken" }),
            Self::ForeignNotFound => {
                json!({ "effect": "answer", "status": 404, "body": { "message": "no Route matched" } })
            }
            Self::EmptyAnswer => json!({ "effect": "answer", "status": 200, "body": {} }),
            Self::Ignored => json!({ "effect": "ignore" }),
            // Holds the answer back, so that Cancel arrives while the request is in flight.
            Self::Cancel => json!({ "effect": "hangAfter" }),
        }
    }
}

/// The run after the one that went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
enum Sequel {
    Retry,
    RefreshAndRetry,
    /// From the state before, as when the run was killed and saved nothing.
    RetryUnsaved,
    /// The program as it was before.
    Revert,
    RefreshAndRevert,
    Destroy,
}

impl Sequel {
    /// Those beside a plain retry. `recovery` has the kill of a create.
    fn others(task: Task) -> &'static [Self] {
        use Sequel::*;
        match task {
            Task::Create => &[RefreshAndRetry, Revert, RefreshAndRevert],
            Task::Delete => &[RefreshAndRetry],
            _ => &[RefreshAndRetry, RetryUnsaved, Revert, RefreshAndRevert, Destroy],
        }
    }
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Trial {
    task: Task,
    /// Which request of the operation, from 1.
    pub nth: usize,
    fault: Fault,
    sequel: Sequel,
}

impl Trial {
    /// Cancel is the one fault that always stops an operation, so the other sequels follow that.
    pub fn all(clean: &Recording) -> impl Iterator<Item = Self> {
        let task = clean.task;
        clean.swept_requests().flat_map(move |(nth, request)| {
            let sequels = if request.is_write() { Sequel::others(task) } else { &[] };
            // For a write, an empty success is the same as one without effect.
            let other = if request.is_write() { Fault::EmptyAnswer } else { Fault::Ignored };
            let faults = Fault::ALL.into_iter().filter(move |fault| *fault != other);
            let retried = faults.map(|fault| (fault, Sequel::Retry));
            let pairs = retried.chain(sequels.iter().map(|it| (Fault::Cancel, *it)));
            pairs.map(move |(fault, sequel)| Self { task, nth, fault, sequel })
        })
    }

    /// Gives the outcome of the faulted operation, and sets `struck` to the request that it hit.
    pub fn attempt(
        self,
        site: &Site,
        clean: &Recording,
        struck: &mut Option<String>,
    ) -> Result<(), Failure> {
        let mut subject = clean.subject(site);
        let reverts = matches!(self.sequel, Sequel::Revert | Sequel::RefreshAndRevert);
        let program = if reverts { subject.before.clone() } else { subject.after.clone() };
        let original = reverts.then(|| subject.picture(&program));
        site.reset();

        let (mark, saved) = (site.sandbox.mark(), subject.it.state.clone());
        let outcome = self.strike(site, &mut subject);
        let mut requests = site.sandbox.requests_since(mark).into_iter();
        *struck = requests.find(|each| each.fault.is_some()).map(|each| each.line());
        site.reset();

        match self.sequel {
            Sequel::RetryUnsaved => subject.it.state = saved,
            Sequel::RefreshAndRetry | Sequel::RefreshAndRevert if subject.it.state.is_some() => {
                subject.it.refresh().unwrap();
            }
            _ => {}
        }
        if self.sequel != Sequel::Destroy {
            if outcome.is_err() || self.sequel != Sequel::Retry {
                let mut next = subject.run(&program);
                // A kill can fall between withdrawing an invitation and sending the next.
                if self.sequel == Sequel::RetryUnsaved && next.as_ref().is_err_and(asks_to_refresh)
                {
                    subject.it.refresh().unwrap();
                    next = subject.run(&program);
                }
                next.unwrap_or_else(|again| panic!("after {outcome:?}, the next gave {again:?}"));
            }
            let expected = original.as_ref().unwrap_or(&clean.result);
            let mut picture = subject.picture(&program);
            if self.fault == Fault::Ignored {
                picture.excuse_write_only(expected);
            }
            assert_eq!(picture, *expected, "after {outcome:?}");
        }
        subject.assert_destroy_leaves_nothing();
        outcome
    }

    fn strike(self, site: &Site, subject: &mut Subject) -> Result<(), Failure> {
        let (last, program) = (site.sandbox.mark() + self.nth, subject.after.clone());
        site.sandbox.fault(merged(&self.fault.effect(), &json!({ "nth": self.nth })));
        if self.fault == Fault::Ignored {
            // Work that never starts can only be waited for.
            subject.it.timeout = 8.0;
            let outcome = subject.run(&program);
            subject.it.timeout = 0.0;
            return outcome;
        }
        if self.fault != Fault::Cancel {
            return subject.run(&program);
        }
        let interrupt = || {
            site.plugin.cancel();
            site.sandbox.clear_faults();
        };
        midway(|| subject.run(&program), || site.sandbox.mark() >= last, interrupt).0
    }
}

fn asks_to_refresh(failure: &Failure) -> bool {
    failure.message.contains("Run `pulumi up --refresh` to create it again")
}
