//! Model endpoints: one request at a time, over the OpenAI-compatible or the Anthropic protocol.

mod anthropic;
mod client;
mod gateway;
mod openai;
mod reply;
mod settings;
mod transport;

pub use client::Model;
pub use reply::{Failure, Reply, Usage};
pub use settings::{Endpoint, ModelSettings, Role};
