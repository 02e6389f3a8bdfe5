//! Generates the gRPC code from `proto/`, and the list of the provider's own words.

mod own_words;

use std::path::{Path, PathBuf};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=proto");
    println!("cargo::rerun-if-changed=provider");
    let files = ["provider.proto", "engine.proto", "status.proto"];
    // protox stands in for `protoc`.
    tonic_prost_build::configure().compile_fds(protox::compile(files, ["proto"])?)?;

    let phrases = Vec::from_iter(own_words::in_folder(Path::new("provider"))?);
    let file = PathBuf::from(std::env::var("OUT_DIR")?).join("own_words.rs");
    Ok(std::fs::write(file, format!("&{phrases:?}"))?)
}
