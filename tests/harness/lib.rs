//! Drives the built plugin, the sandbox and the real Pulumi CLI. `docs/testing.md` is the guide.
//!
//! Whatever a test cannot go on without panics here, with the reason.

pub mod contract;
mod engine;
mod lease;
mod paths;
mod plugin;
mod process;
mod resource;
mod sandbox;
mod stack;
pub mod values;

pub use engine::Log;
pub use lease::Lease;
pub use paths::{plugin_binary, root, sandbox_binary, specs};
pub use plugin::{Checked, Diff, Failure, Plugin, State, schema};
pub use process::{Finished, Running, eventually, isolated};
pub use resource::{Resource, Step};
pub use sandbox::{Answer, Exchange, Object, Sandbox};
pub use stack::Stack;
pub use values::{reveal, secret, unknown};

/// The messages and services of `proto/`.
pub mod protocol {
    tonic::include_proto!("pulumirpc");

    pub mod google {
        tonic::include_proto!("google.rpc");
    }

    /// `proto/` as an encoded `FileDescriptorSet`.
    pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/protocol.bin"));
}
