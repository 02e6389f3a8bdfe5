//! Starts the platforms, lends them what they need, and stops what they started.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use clap::ValueEnum;
use tempfile::TempDir;
use tokio::net::TcpSocket;

use crate::authority::Authority;
use crate::clock::Clock;
use crate::control::Control;
use crate::environment::Environment;
use crate::faults::Faults;
use crate::gateway::{Elsewhere, Gateway, Traffic};
use crate::log::Log;
use crate::platform::{Platform, Result, Unavailable};
use crate::process::Process;
use crate::server::{Listener, reserve_port};

/// A module of the provider.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Module {
    Qovery,
    Outscale,
    Azure,
    Gke,
    #[value(alias = "kubernetes")]
    Upgrade,
}

impl Module {
    fn platforms(self) -> &'static [&'static str] {
        match self {
            Self::Qovery => &["qovery"],
            Self::Outscale => &["outscale", "kubernetes"],
            Self::Azure => &["azure"],
            Self::Gke => &["gke"],
            Self::Upgrade => &["kubernetes"],
        }
    }
}

pub struct Host {
    pub clock: Clock,
    pub authority: Arc<Authority>,
    modules: Vec<Module>,
    traffic: Arc<Traffic>,
    gateways: Vec<Arc<Gateway>>,
    /// Opened by the platform that is starting.
    listeners: Vec<Listener>,
    processes: Vec<Arc<Process>>,
    refusing: TcpSocket,
    folder: TempDir,
}

impl Host {
    /// No `modules` means all of them.
    pub fn new(modules: Vec<Module>, speed: f64) -> Result<Self> {
        let listener = Listener::new(None)?;
        let elsewhere = listener.origin.clone();
        let traffic = Arc::new(Traffic { log: Log::new(), faults: Faults::default(), elsewhere });
        listener.serve(Arc::new(Elsewhere(traffic.clone())));
        Ok(Self {
            clock: Clock::new(speed),
            authority: Arc::new(Authority::new()?),
            modules: if modules.is_empty() { Module::value_variants().to_vec() } else { modules },
            traffic,
            gateways: Vec::new(),
            listeners: Vec::new(),
            processes: Vec::new(),
            refusing: reserve_port()?,
            folder: TempDir::with_prefix("flotilla-sandbox-")?,
        })
    }

    pub fn serves(&self, module: Module) -> bool {
        self.modules.contains(&module)
    }

    /// A throwaway folder, removed at exit.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Opens a port for the platform that is starting, and gives its origin.
    pub fn listen_http(&mut self) -> Result<String> {
        Ok(self.keep(Listener::new(None)?))
    }

    /// As [`Self::listen_http`], with a certificate from [`Self::authority`].
    pub fn listen_https(&mut self) -> Result<String> {
        Ok(self.keep(Listener::new(Some(self.authority.acceptor()?))?))
    }

    fn keep(&mut self, listener: Listener) -> String {
        let origin = listener.origin.clone();
        self.listeners.push(listener);
        origin
    }

    /// A platform that started earlier.
    pub fn platform<P: Platform>(&self) -> Option<Arc<P>> {
        self.gateways.iter().find_map(|gateway| {
            let platform: Arc<dyn Any + Send + Sync> = gateway.platform.clone();
            platform.downcast().ok()
        })
    }

    /// Where a platform that started earlier listens. If it is not served, a port that refuses.
    pub fn origin_of(&self, name: &str) -> Result<String> {
        let refusing = format!("https://{}", self.refusing.local_addr()?);
        let gateway = self.gateways.iter().find(|gateway| gateway.name == name);
        Ok(gateway.map_or(refusing, |gateway| gateway.origin.clone()))
    }

    /// A program from `PATH`, not started yet, that ends with the sandbox at the latest.
    pub fn process(&mut self, program: &str, arguments: Vec<String>) -> Result<Arc<Process>> {
        let process = Arc::new(Process::new(program, arguments, self.folder())?);
        self.processes.push(process.clone());
        Ok(process)
    }

    /// Starts a platform, if a served module needs it.
    pub async fn start<P: Platform>(
        &mut self,
        name: &'static str,
        start: impl AsyncFnOnce(&mut Self) -> Result<P>,
    ) -> Result<()> {
        if !self.modules.iter().any(|module| module.platforms().contains(&name)) {
            return Ok(());
        }
        let started = start(self).await;
        let listeners = std::mem::take(&mut self.listeners);
        let platform = match started {
            Ok(platform) => Arc::new(platform),
            Err(error) if error.is::<Unavailable>() => {
                eprintln!("flotilla-sandbox: {name} is not served: {error}");
                return Ok(());
            }
            Err(error) => return Err(format!("starting {name}: {error}").into()),
        };
        let origin = listeners.first().map(|first| first.origin.clone()).unwrap_or_default();
        let gateway = Arc::new(Gateway { name, origin, platform, traffic: self.traffic.clone() });
        for listener in listeners {
            listener.serve(gateway.clone());
        }
        self.gateways.push(gateway);
        Ok(())
    }

    /// Opens the control API, and gives the environment for programs.
    pub fn open(&self) -> Result<Environment> {
        let refusing = self.refusing.local_addr()?;
        let mut environment = Environment::sealed(self.folder(), refusing)?;
        for name in Module::value_variants().iter().flat_map(|module| module.platforms()) {
            match self.gateways.iter().find(|gateway| gateway.name == *name) {
                Some(gateway) => environment.set.extend(gateway.platform.variables()),
                None => environment.shut_out(name, refusing),
            }
        }
        let bundle = self.folder().join("ca.pem");
        std::fs::write(&bundle, self.authority.pem())?;
        environment.set.insert("FLOTILLA_CA_BUNDLE", bundle.display().to_string());
        let listener = Listener::new(None)?;
        environment.set.insert("FLOTILLA_SANDBOX_URL", listener.origin.clone());
        listener.serve(Arc::new(Control {
            clock: self.clock.clone(),
            environment: environment.clone(),
            gateways: self.gateways.clone(),
            traffic: self.traffic.clone(),
            health: Default::default(),
        }));
        Ok(environment)
    }

    /// Kills the platforms' programs, last first.
    pub async fn stop(self) {
        for process in self.processes.iter().rev() {
            process.kill().await;
        }
    }
}
