//! The protocol layer: gRPC in, [`crate::resource::Service`] out. No other module sees protobuf.

mod engine;
mod failure;
mod paging;
mod server;
mod values;

pub use server::resource_provider;

#[allow(clippy::all, reason = "generated")]
mod pulumi {
    include!("../../proto/generated/pulumirpc.rs");
}

#[allow(clippy::all, reason = "generated")]
mod google {
    include!("../../proto/generated/google.rpc.rs");
}
