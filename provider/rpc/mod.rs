//! The protocol layer: gRPC in, [`crate::resource::Service`] out. No other module sees protobuf.

mod engine;
mod failure;
mod launch;
mod paging;
mod server;
mod values;

pub use launch::serve;

#[allow(clippy::all, reason = "generated")]
mod pulumi {
    tonic::include_proto!("pulumirpc");
}

#[allow(clippy::all, reason = "generated")]
mod google {
    tonic::include_proto!("google.rpc");
}
