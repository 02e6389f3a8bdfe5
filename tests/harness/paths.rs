//! Where the binaries, tools and vendors' descriptions are.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A text file, given from the repository's root.
#[track_caller]
pub fn read(path: impl AsRef<Path>) -> String {
    let path = root().join(path);
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The folder of the binaries. Cargo does not rebuild another package's binaries for a test, so
/// that is done here, unless make has just done it.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let test = std::env::current_exe().unwrap();
    let folder = test.ancestors().nth(2).unwrap().to_owned();
    if std::env::var_os("MAKELEVEL").is_none() {
        let mut build = Command::new(env!("CARGO"));
        build.args(["build", "--quiet"]).current_dir(root());
        build.args(folder.ends_with("release").then_some("--release"));
        // Build scripts watch these, and would all run again on seeing this package's values.
        let ours = ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"];
        for (name, _) in std::env::vars_os() {
            if ours.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                build.env_remove(name);
            }
        }
        let built = build.output().unwrap();
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    }
    folder
});

pub fn plugin_binary() -> PathBuf {
    BUILT.join("pulumi-resource-flotilla")
}

pub fn sandbox_binary() -> PathBuf {
    BUILT.join("flotilla-sandbox")
}

/// The folder that `FLOTILLA_SPECS` names, from the repository's root. A test that calls this must
/// be ignored unless `cfg(specs)` holds.
pub fn specs() -> PathBuf {
    let folder = root().join(std::env::var_os("FLOTILLA_SPECS").expect("FLOTILLA_SPECS is unset"));
    assert!(folder.is_dir(), "FLOTILLA_SPECS is not a folder: {}", folder.display());
    folder
}
