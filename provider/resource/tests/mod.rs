//! Tests that span the framework.

pub mod arbitrary;
mod lifecycle;
mod properties;
