//! Qovery.

mod absence;
mod account;
mod add_ons;
mod client;
mod cluster;
mod contract;
mod database;
mod deployment;
mod karpenter;
mod organization;
mod parity;
mod queue;
mod readiness;
mod services;
mod shipping;
mod side_doors;
mod simulator;
mod stages;
mod stories;
mod terraform_client;
mod upgrades;
mod vendor_defaults;

pub use account::deployed_cluster;
