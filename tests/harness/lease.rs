//! Sandboxes that tests use in turn, because a Kubernetes API server takes seconds to start.

use std::ops::Deref;
use std::sync::Mutex;

use crate::{Finished, Sandbox};

type Pool = Mutex<Vec<Sandbox>>;

const MODULES: &[&str] = &["outscale", "upgrade"];
static WITH_STAND_INS: Pool = Mutex::new(Vec::new());
static WITH_REAL_CONTROLLERS: Pool = Mutex::new(Vec::new());

/// The sole use of a sandbox that serves `outscale` and `upgrade`. Earlier tests' objects and
/// requests may still be in it: choose names of your own, and read the log from a mark.
pub struct Lease {
    sandbox: Option<Sandbox>,
    pool: &'static Pool,
}

impl Lease {
    /// Starts a sandbox only if all are in use.
    pub fn kubernetes() -> Self {
        Self::from_pool(&WITH_STAND_INS, Sandbox::start)
    }

    /// As [`Self::kubernetes`], with kube-controller-manager and system-upgrade-controller running.
    pub fn with_real_controllers() -> Self {
        Self::from_pool(&WITH_REAL_CONTROLLERS, Sandbox::with_real_controllers)
    }

    fn from_pool(pool: &'static Pool, start: fn(&[&str]) -> Sandbox) -> Self {
        let idle = pool.lock().unwrap().pop();
        Self { sandbox: Some(idle.unwrap_or_else(|| start(MODULES))), pool }
    }

    /// Runs the real kubectl as the administrator. Its requests are logged.
    pub fn kubectl(&self, arguments: &[&str]) -> Finished {
        Finished::of(self.command("kubectl").args(arguments).current_dir(self.home()))
    }
}

impl Deref for Lease {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        self.sandbox.as_ref().unwrap()
    }
}

/// A failed test's sandbox is not used again.
impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(sandbox) = self.sandbox.take().filter(|_| !std::thread::panicking()) {
            sandbox.clear_faults();
            sandbox.resume();
            self.pool.lock().unwrap().push(sandbox);
        }
    }
}
