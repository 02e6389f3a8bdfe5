//! Generates the gRPC code from `proto/`, and a test for each conformance file.

use std::fmt::Write;
use std::path::{Path, PathBuf};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=../proto");
    println!("cargo::rerun-if-changed=conformance");
    // A test can be reported as ignored only by an attribute, so this is decided when building.
    println!("cargo::rerun-if-env-changed=FLOTILLA_SPECS");
    println!("cargo::rustc-check-cfg=cfg(specs)");
    if std::env::var_os("FLOTILLA_SPECS").is_some_and(|folder| !folder.is_empty()) {
        println!("cargo::rustc-cfg=specs");
    }
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let files = ["provider.proto", "engine.proto", "status.proto"];
    // protox stands in for `protoc`.
    let descriptors = protox::compile(files, ["../proto"])?;
    std::fs::write(out.join("protocol.bin"), prost::Message::encode_to_vec(&descriptors))?;
    tonic_prost_build::configure().compile_fds(descriptors)?;
    Ok(std::fs::write(out.join("cases.rs"), cases()?)?)
}

/// For each `conformance/MODULE/Resource.yaml`, a test `MODULE::Resource` that calls `super::run`.
fn cases() -> Result<String> {
    let mut code = String::new();
    for module in stems(Path::new("conformance"), "")? {
        writeln!(code, "#[allow(non_snake_case)] mod {module} {{")?;
        for name in stems(&Path::new("conformance").join(&module), "yaml")? {
            writeln!(code, "#[test] fn {name}() {{ super::run(\"{module}/{name}\") }}")?;
        }
        writeln!(code, "}}")?;
    }
    Ok(code)
}

fn stems(folder: &Path, extension: &str) -> Result<Vec<String>> {
    let mut stems = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if path.extension().unwrap_or_default() == extension && !stem.starts_with('.') {
            stems.push(stem.into_owned());
        }
    }
    stems.sort();
    Ok(stems)
}
