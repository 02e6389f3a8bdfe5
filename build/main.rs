//! Generates the list of the provider's own words.

mod own_words;

use std::path::{Path, PathBuf};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=provider");
    let phrases = Vec::from_iter(own_words::in_folder(Path::new("provider"))?);
    let file = PathBuf::from(std::env::var("OUT_DIR")?).join("own_words.rs");
    Ok(std::fs::write(file, format!("&{phrases:?}"))?)
}
