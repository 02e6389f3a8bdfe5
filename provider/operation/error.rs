//! The one error type. Its text is for users; its kind is for code that decides what to do next.

use std::fmt;

use super::redact;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Trying again would fail in the same way.
    Final,
    /// Nothing took effect, and a later try may work. A wait keeps polling after such an error.
    Passing,
    /// The request may have taken effect, but its answer was lost. A wait keeps polling after such
    /// an error.
    Uncertain,
    TimedOut,
    Cancelled,
}

/// What went wrong, in which step, and what the user can do about it.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    answer: Option<Box<Answer>>,
}

/// The vendor's side of an error, for callers that branch on it.
#[derive(Clone, Debug)]
struct Answer {
    status: u16,
    body: serde_json::Value,
    is_absence: bool,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Final, message: message.into(), hint: None, answer: None }
    }

    /// For a call that panicked.
    pub fn bug() -> Self {
        Self::new("the plugin hit a bug of its own")
            .with_hint("Please report it, with the output of a run under FLOTILLA_LOG=debug.")
    }

    /// For an object that was deleted behind the program's back.
    pub fn vanished(object: impl fmt::Display) -> Self {
        Self::new(format!("{object} no longer exists"))
            .with_hint("Run `pulumi up --refresh` to create it again.")
    }

    /// Spells out a library's error with its causes, which `Display` alone leaves out.
    pub fn from_cause(error: &(dyn std::error::Error + 'static)) -> Self {
        let chain = std::iter::successors(Some(error), |error| error.source());
        let mut texts: Vec<String> = chain.map(ToString::to_string).collect();
        texts.dedup_by(|inner, outer| outer.contains(inner.as_str()));
        Self::new(texts.join(": "))
    }

    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.kind = kind;
        self
    }

    /// Says what to do next, in whole sentences.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// A hint that suggests importing the object that is in the way.
    pub fn with_import_hint(self, hint: impl fmt::Display) -> Self {
        self.with_hint(format!(
            "{hint}\nIf a killed run made it, run `pulumi-resource-flotilla recover` instead."
        ))
    }

    pub fn with_answer(mut self, status: u16, body: serde_json::Value) -> Self {
        self.answer = Some(Box::new(Answer { status, body, is_absence: false }));
        self
    }

    /// Marks the answer as the vendor's own word that the object does not exist.
    pub fn absence_if(mut self, is_absence: bool) -> Self {
        if let Some(answer) = &mut self.answer {
            answer.is_absence = is_absence;
        }
        self
    }

    /// The one test for "gone". A 404 from a gateway, or for an unknown route, does not pass it.
    pub fn is_absence(&self) -> bool {
        self.answer.as_ref().is_some_and(|answer| answer.is_absence)
    }

    /// Names the step that failed, such as "saving the variables".
    pub fn during(mut self, step: impl fmt::Display) -> Self {
        self.message = format!("{step}: {}", self.message);
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub fn may_pass(&self) -> bool {
        matches!(self.kind, ErrorKind::Passing | ErrorKind::Uncertain)
    }

    /// The HTTP status, if the vendor answered.
    pub fn status(&self) -> Option<u16> {
        self.answer.as_ref().map(|answer| answer.status)
    }

    /// The vendor's answer; null if there was none or it was not JSON.
    pub fn body(&self) -> &serde_json::Value {
        self.answer.as_ref().map_or(&serde_json::Value::Null, |answer| &answer.body)
    }

    /// The text without the hint.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&redact::masked(&self.message))?;
        match &self.hint {
            Some(hint) => write!(f, "\n{}", redact::masked(hint)),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

/// [`Error::during`] for results.
pub trait During {
    fn during(self, step: impl fmt::Display) -> Self;
}

impl<T> During for Result<T> {
    fn during(self, step: impl fmt::Display) -> Self {
        self.map_err(|error| error.during(step))
    }
}

/// `None` in place of an error that only says that the object is not there.
pub fn absent_if<T>(
    outcome: Result<T>,
    is_absent: impl FnOnce(&Error) -> bool,
) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| if is_absent(&error) { Ok(None) } else { Err(error) })
}
