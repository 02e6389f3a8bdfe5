//! Flotilla as a new user meets it: installed, in their language, on an account that exists.

mod discover;
mod install;
mod languages;
mod manual;
mod programs;
mod real_states;
