//! The world that the stories, the sandbox and the benchmarks run in. Each uses a part of it.
#![allow(dead_code)]

pub mod generate;
pub mod github;
pub mod models;
pub mod network;
pub mod people;
pub mod process;
pub mod profiles;
pub mod stage;
pub mod terminal;
