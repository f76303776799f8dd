//! Model endpoints: one request at a time, over the OpenAI-compatible or the Anthropic protocol.

mod anthropic;
mod client;
mod gateway;
mod openai;
mod settings;

pub use client::{Failure, Model, Reply, Usage};
pub use settings::{Endpoint, ModelSettings};
