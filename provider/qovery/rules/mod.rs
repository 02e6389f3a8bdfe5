//! Qovery's deployment rules: stopping environments at night, and making previews.

mod environment;
mod project;
mod schedule;

pub use self::environment::{EnvironmentRule, is_off_by_schedule};
pub use self::project::ProjectRule;
