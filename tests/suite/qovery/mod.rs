//! Qovery.

mod services;
