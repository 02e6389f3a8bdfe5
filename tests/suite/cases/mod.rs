//! The files in `tests/conformance`, and what the tests that they drive have in common.

mod file;
mod instance;
mod optional;
mod program;
pub mod shape;
mod site;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use file::{Case, Verb, substitute};
pub use instance::Instance;
pub use optional::{Stripped, without};
pub use program::Program;
pub use site::{Census, Site};

/// Runs `test`, and gives what it panicked with, so that one failure does not hide the next.
pub fn failure_of(test: impl FnOnce()) -> Option<String> {
    let panic = catch_unwind(AssertUnwindSafe(test)).err()?;
    let text = panic.downcast_ref::<&str>().map(ToString::to_string);
    let text = text.or_else(|| panic.downcast_ref().cloned()).unwrap_or_default();
    Some(text.chars().take(600).collect())
}
