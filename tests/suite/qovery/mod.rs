//! Qovery.

mod account;
mod client;
mod cluster;
mod contract;
mod database;
mod deployment;
mod organization;
mod parity;
mod services;
mod simulator;
mod stories;
