//! `flotilla-sandbox`: the APIs of Flotilla's platforms, simulated on loopback.

mod authority;
mod child;
mod clock;
mod control;
mod environment;
mod faults;
mod gateway;
mod host;
mod log;
mod message;
mod platform;
mod platforms;
mod process;
mod server;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::child::Signals;
use crate::host::{Host, Module};
use crate::platform::Result;

/// The sandbox's own failures, as `env` and `timeout` report theirs.
const FAILED: u8 = 125;

/// Simulates the platforms that Flotilla manages, so that programs run without cloud accounts.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// Serve only these modules; the others refuse connections
    #[arg(long, global = true, value_delimiter = ',', value_name = "MODULES")]
    only: Vec<Module>,
    /// How fast simulated time runs; at 1, a long operation takes about a second
    #[arg(long, global = true, default_value_t = 1.0, value_parser = clock::parse_speed)]
    speed: f64,
    /// Run kube-controller-manager and system-upgrade-controller from PATH, in place of stand-ins
    #[arg(long, global = true)]
    real_controllers: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Run a command against the sandbox, and exit with its status
    Run {
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Print the sandbox's variables as `export` lines, and serve until interrupted
    Serve,
}

#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    let status = start(Arguments::parse()).await.unwrap_or_else(|error| {
        eprintln!("flotilla-sandbox: {error}");
        FAILED
    });
    ExitCode::from(status)
}

async fn start(arguments: Arguments) -> Result<u8> {
    let mut signals = Signals::catch()?;
    let mut host = Host::new(arguments.only.clone(), arguments.speed)?;
    let status = act(arguments, &mut host, &mut signals).await;
    host.stop().await;
    status
}

async fn act(arguments: Arguments, host: &mut Host, signals: &mut Signals) -> Result<u8> {
    tokio::select! {
        started = platforms::start(host, arguments.real_controllers) => started?,
        status = signals.next_as_status() => return Ok(status),
    }
    let environment = host.open()?;
    match arguments.action {
        Action::Run { command } => child::run(&command, &environment, signals).await,
        Action::Serve => {
            writeln!(std::io::stdout(), "{}# ready", environment.as_shell())?;
            signals.next_as_status().await;
            Ok(0)
        }
    }
}
