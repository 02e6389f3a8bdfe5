//! Qovery.

mod account;
mod add_ons;
mod client;
mod cluster;
mod contract;
mod database;
mod deployment;
mod organization;
mod parity;
mod services;
mod simulator;
mod stages;
mod stories;

pub use account::deployed_cluster;
