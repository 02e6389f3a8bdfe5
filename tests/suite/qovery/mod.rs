//! Qovery.
