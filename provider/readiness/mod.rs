//! Answers "what breaks if this cluster goes to version X?". It only reads.

mod apis;
mod checks;
mod drains;
mod helm;
mod hooks;
mod metrics;
mod nodes;
mod preflight;
mod removals;
mod report;
mod skew;
mod summary;
mod upgrade;
mod version;

pub use self::checks::{FIRST_CONTACT, check};
pub use self::preflight::{LONGEST_LOOK_UP, Preflight, show_path, unless_unreadable};
pub use self::report::Report;
pub use self::summary::{Summary, oldest, oldest_node};
pub use self::upgrade::{Scope, Upgrade};
pub use self::version::{Version, is_version};
