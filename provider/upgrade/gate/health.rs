//! What one look at one of a gate's checks can find.

use crate::operation::{Error, ErrorKind, Result};

pub enum Health {
    Healthy,
    /// Not yet, for this reason.
    Unhealthy(String),
    /// A selector matches nothing. At the first look, that is a mistake in the program.
    NoMatch(String),
    /// No wait would mend it.
    Broken(Error),
}

impl Health {
    /// An error that may pass only holds the gate, and restarts its soak like any other failure.
    pub fn of(check: &str, outcome: Result<Self>) -> Self {
        match outcome {
            Ok(Self::Healthy) => Self::Healthy,
            Ok(Self::Unhealthy(why)) => Self::Unhealthy(format!("{check}: {why}")),
            Ok(Self::NoMatch(why)) => Self::NoMatch(format!("{check}: {why}")),
            Err(error) if error.kind() != ErrorKind::Final => {
                Self::Unhealthy(format!("{check}: {}", error.message()))
            }
            Ok(Self::Broken(error)) | Err(error) => Self::Broken(error.during(check)),
        }
    }

    /// Names the first of `faults`, and counts the others.
    pub fn unless(faults: Vec<String>) -> Self {
        match &faults[..] {
            [] => Self::Healthy,
            [only] => Self::Unhealthy(only.clone()),
            [first, others @ ..] => Self::Unhealthy(format!("{first} (and {} more)", others.len())),
        }
    }

    pub fn gravity(&self) -> u8 {
        match self {
            Self::Healthy => 0,
            Self::Unhealthy(_) => 1,
            Self::NoMatch(_) => 2,
            Self::Broken(_) => 3,
        }
    }
}
