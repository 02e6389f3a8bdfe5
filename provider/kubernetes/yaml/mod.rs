//! YAML as kubectl reads it: version 1.1 scalars, merge keys, and JSON as well.

mod builder;
mod read;
mod scalar;
mod write;

pub use read::{Document, Malformed, check_size, read};
pub(super) use scalar::from_float;
pub use write::{joined, write};

#[cfg(test)]
mod tests;
