//! Qovery.

mod parity;
mod services;
mod simulator;
