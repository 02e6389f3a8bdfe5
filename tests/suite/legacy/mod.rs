//! Taking over stacks from pulumi-qovery, by standing in for it and by alias.

mod old_state;
mod programs;
mod stand_in;

use std::path::{Path, PathBuf};

use harness::{Plugin, Sandbox, plugin_binary};
use serde_json::Value as Json;

/// Puts the built plugin into `folder` under the old plugin's name.
fn install_stand_in(folder: &Path) -> PathBuf {
    let link = folder.join("pulumi-resource-qovery");
    std::fs::create_dir_all(folder).unwrap();
    if !link.exists() {
        std::os::unix::fs::symlink(plugin_binary(), &link).unwrap();
    }
    link
}

/// The plugin under the old name, with no token but the one in `config`.
fn stand_in(sandbox: &Sandbox, config: Json) -> Plugin {
    let mut command = sandbox.command(install_stand_in(sandbox.home()));
    Plugin::launch(command.env_remove("QOVERY_API_TOKEN"), config)
}

fn old_token(name: &str) -> String {
    format!("qovery:index/{}{}:{name}", name[..1].to_lowercase(), &name[1..])
}
