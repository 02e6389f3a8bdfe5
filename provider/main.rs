//! The command line: the engine's, or one of the few commands for people.

mod commands;
mod launch;
mod legacy;

use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use flotilla::operation::{Error, Result};
use flotilla::resource::{Provider, Service};

use self::commands::Cli;

/// Calls build and drop many small values, on which the system's allocator spends a quarter of
/// our time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    flotilla::diagnostics::start();
    // One worker is enough: calls mostly wait, and moving them between workers costs CPU.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    let runtime = runtime.map_err(|error| Error::from_cause(&error));
    let outcome = runtime.and_then(|runtime| {
        let outcome = runtime.block_on(run());
        // Dropping the runtime would wait for any blocked thread, such as one that runs a sign-in
        // helper.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

async fn run() -> Result<ExitCode> {
    let arguments = std::env::args_os().skip(1).map(|each| each.to_string_lossy().into_owned());
    let arguments: Vec<_> = arguments.collect();
    let provider = Provider::new(flotilla::package, include_str!("../schema.json"));
    let stands_in = std::env::args_os().next().is_some_and(|name| legacy::is_asked_for(&name));
    match is_for_people(&arguments).then(Cli::parse).and_then(|cli| cli.command) {
        Some(command) => command.run(&provider, stands_in).await,
        None => {
            let engine = arguments.last().filter(|last| is_address(last));
            let service: Arc<dyn Service> =
                if stands_in { Arc::new(legacy::StandIn(provider)) } else { Arc::new(provider) };
            launch::serve(service, engine.map(String::as_str)).await?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// The engine passes flags of its own, which vary between releases, and then its address.
fn is_for_people(arguments: &[String]) -> bool {
    arguments.first().is_some_and(|first| {
        ["-h", "--help", "-V", "--version"].contains(&first.as_str())
            || !(first.starts_with('-') || is_address(first))
    })
}

fn is_address(argument: &str) -> bool {
    let host_and_port = argument.rsplit_once(':');
    host_and_port.is_some_and(|(host, port)| !host.contains('/') && port.parse::<u16>().is_ok())
}
