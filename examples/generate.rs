//! Writes a made-up registry, to try Countersign at your own size:
//!
//!     cargo run --example generate -- DIR 3000

#[path = "../tests/support/generate.rs"]
mod generate;

use clap::Parser;

#[derive(Parser)]
struct Options {
    folder: std::path::PathBuf,
    agents: usize,
    #[arg(long, default_value = "1")]
    seed: u64,
    /// How many others each agent delegates to
    #[arg(long, default_value = "0")]
    delegations: usize,
}

fn main() -> std::io::Result<()> {
    let Options {
        folder,
        agents,
        seed,
        delegations,
    } = Options::parse();
    generate::Generator {
        seed,
        agents,
        delegations,
        approvable: false,
    }
    .write(&folder)
}
