//! Drives the built plugin, the sandbox and the real Pulumi CLI. `docs/testing.md` is the guide.
//!
//! Whatever a test cannot go on without panics here, with the reason.

pub mod contract;
mod engine;
mod lease;
mod outcomes;
mod paths;
mod plugin;
mod process;
mod resource;
mod sandbox;
mod stack;
mod stub;
pub mod text;
pub mod values;
mod waiting;

pub use engine::Log;
pub use lease::Lease;
pub use outcomes::{Checked, Diff, Failure, State};
pub use paths::{plugin_binary, read, root, sandbox_binary, specs};
pub use plugin::{Plugin, schema};
pub use process::{Finished, Running, isolated};
pub use resource::{Resource, Step};
pub use sandbox::{Answer, Exchange, Object, Sandbox};
pub use stack::Stack;
pub use stub::Stub;
pub use values::{reveal, secret, unknown};
pub use waiting::{eventually, midway};

/// The messages and services of `proto/`.
pub mod protocol {
    tonic::include_proto!("pulumirpc");

    pub mod google {
        tonic::include_proto!("google.rpc");
    }

    /// `proto/` as an encoded `FileDescriptorSet`.
    pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/protocol.bin"));
}
