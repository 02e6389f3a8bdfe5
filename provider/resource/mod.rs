//! The framework. A platform module declares structs and a few calls; the schema, Check, Diff,
//! previews, secret marks, partial failures and look-ups all follow from the declaration.
//!
//! A module adds itself to the package in its `register` function:
//!
//! ```ignore
//! pub fn register(package: &mut Package) {
//!     package.platform::<Qovery>().resource::<Project>().function::<GetQuotas>();
//! }
//! ```

mod cli;
mod codec;
mod completed;
mod config;
mod context;
mod declare;
pub mod discover;
pub mod doctor;
mod erased;
mod journal;
mod lifecycle;
mod lower;
mod oddities;
mod package;
mod path;
mod provider;
pub mod recover;
mod run;
mod schema;
mod service;
mod shape;
#[cfg(test)]
pub(crate) mod tests;
mod value;
mod walk;
mod wire;

pub use context::{Context, needed};
pub use declare::choices::choice_schema;
pub(crate) use declare::choices::choices;
pub use declare::description::Description;
pub use declare::flag::{Flag, NameStyle, as_json, flags, rule};
pub use declare::timeouts::{Timeouts, is_duration, parse_duration};
pub use declare::traits::{
    Advice, Change, Function, Identity, Leftovers, Listed, Live, Model, Moment, Nothing, Platform,
    Readiness, Resource, Saved,
};
pub use oddities::not_understood;
pub use package::Package;
pub use walk::differences::Differences;
pub use walk::findings::Findings;
pub use walk::secrets::is_handed_down;
pub use wire::Case;

// For the protocol layer.
pub use lifecycle::record::{ATTEMPTS_KEY, RECORD_KEY};
pub use lifecycle::{Checked, Existing, Failure, Rejection, State};
pub use path::Path;
pub use provider::Provider;
pub use schema::generate as generate_schema;
pub use service::{Call, Naming, Service, Wanted};
pub use value::{Map, Value};
pub use walk::differences::{Edit, Effect};
pub use walk::naming::Autonaming;
