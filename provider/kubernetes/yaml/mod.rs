//! YAML as kubectl reads it: version 1.1 scalars, merge keys, and JSON as well.

mod read;
mod scalar;
mod write;

pub use read::{Document, Malformed, read};
pub use write::write;

#[cfg(test)]
mod tests;
