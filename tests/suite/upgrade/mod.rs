//! Upgrade Plans.
