//! Talks to a Kubernetes API server about objects of any kind, held as plain JSON.
//!
//! ```ignore
//! let client = Client::new(Kubeconfig { source: Some(text_or_path), context: None });
//! let plan = Kind::namespaced("upgrade.cattle.io/v1", "Plan", "plans").at(namespace, name);
//! match client.get(op, &plan).await? {
//!     None => client.create(op, &plan, &wanted, Mode::Real).await?,
//!     Some(live) => client.update(op, &plan, &live, &wanted, &OWNERSHIP, Mode::Real).await?,
//! };
//! ```

mod apply;
mod call;
mod claims;
mod client;
mod discovery;
pub mod drift;
pub mod fields;
mod identity;
pub mod jsonpath;
mod kubeconfig;
mod literal;
pub mod masking;
mod nodes;
mod objects;
pub mod packed;
pub mod quantity;
mod receipts;
pub mod refusal;
mod removals;
pub mod selector;
mod server;
mod successor;
pub mod yaml;

pub use apply::{Mode, Ownership};
pub use claims::{has_edits, keeps_dropped};
pub use client::{Client, Credentials};
pub use discovery::{Address, Kind, group_of};
pub use kubeconfig::Kubeconfig;
pub use nodes::Node;
pub use objects::{Selection, address_of, condition_of, is_terminating, uid};
pub use packed::Packed;
pub use successor::Immutable;
