//! The harness leaves no process behind.

use std::path::Path;

use harness::{Finished, Sandbox, Stack, eventually};

#[test]
fn what_a_command_left_running_ends_with_its_stack() {
    let sandbox = Sandbox::start(&["qovery"]);
    let stack = Stack::new(&sandbox, "");
    let id = Finished::of(stack.command("sh").args(["-c", "sleep 600 & echo $!"])).succeeds();
    let is_running = || Path::new("/proc").join(id.trim()).join("cwd").read_link().is_ok();
    assert!(is_running());
    drop(stack);
    eventually("the process to end", || (!is_running()).then_some(()));
}
