//! What a platform module writes: its fields, resources, functions and settings.

pub mod choices;
pub mod description;
pub mod flag;
pub mod timeouts;
pub mod traits;
