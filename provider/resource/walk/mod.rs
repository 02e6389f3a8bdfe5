//! The pure steps: each is one walk over a `Shape` and some `Value`s, the same for every resource.

pub mod adopt;
pub mod check;
pub mod compare;
pub mod diff;
pub mod differences;
pub mod findings;
pub mod ignored;
pub mod inherited;
pub mod naming;
pub mod overlay;
pub mod predict;
pub mod secrets;
pub mod stand_ins;
pub mod verify;
pub mod view;
