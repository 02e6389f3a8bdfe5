//! The script behind `make demo-upgrade`, which fails unless each step ends as it tells.

use harness::{Finished, isolated, plugin_binary, root};

#[test]
fn the_estate_is_held_back_and_then_arrives() {
    // The script starts a sandbox from the built binaries.
    plugin_binary();
    let home = tempfile::tempdir().unwrap();
    let said =
        Finished::of(&mut isolated(root().join("tools/demo-upgrade.sh"), home.path())).succeeds();
    let mut rest = said.as_str();
    for step in
        ["[disruption-budget:", "answers 503", "soaking until", "approvedVersion", "is on 1.34.1"]
    {
        rest = rest.split_once(step).unwrap_or_else(|| panic!("{step} is missing from:\n{said}")).1;
    }
}
