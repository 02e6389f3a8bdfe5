//! Sandboxes that tests use in turn, because a Kubernetes API server takes seconds to start.

use std::ops::Deref;
use std::sync::Mutex;

use crate::{Finished, Sandbox};

static IDLE: Mutex<Vec<Sandbox>> = Mutex::new(Vec::new());

/// The sole use of a sandbox that serves `outscale` and `upgrade`. Earlier tests' objects and
/// requests may still be in it: choose names of your own, and read the log from a mark.
pub struct Lease(Option<Sandbox>);

impl Lease {
    /// Starts a sandbox only if all are in use.
    pub fn kubernetes() -> Self {
        let idle = IDLE.lock().unwrap().pop();
        Self(Some(idle.unwrap_or_else(|| Sandbox::start(&["outscale", "upgrade"]))))
    }

    /// Runs the real kubectl as the administrator. Its requests are logged.
    pub fn kubectl(&self, arguments: &[&str]) -> Finished {
        Finished::of(self.command("kubectl").args(arguments).current_dir(self.home()))
    }
}

impl Deref for Lease {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        self.0.as_ref().unwrap()
    }
}

/// A failed test's sandbox is not used again.
impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(sandbox) = self.0.take().filter(|_| !std::thread::panicking()) {
            sandbox.clear_faults();
            sandbox.resume();
            IDLE.lock().unwrap().push(sandbox);
        }
    }
}
