//! The command line: the engine's, and the few commands for people.

mod legacy;

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Parser, Subcommand};
use flotilla::operation::{Error, Result};
use flotilla::resource::discover::{Discovery, Search, discover};
use flotilla::resource::{Provider, Service, generate_schema};

/// Calls build and drop many small values, on which the system's allocator spends a quarter of
/// our time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The Flotilla provider for Pulumi, which starts it as needed.
///
/// With no command it prints a port and serves there: see PULUMI_DEBUG_PROVIDERS. For diagnostics
/// on stderr, set FLOTILLA_LOG to info, debug or trace.
#[derive(Parser)]
#[command(name = "pulumi-resource-flotilla", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Prints the Pulumi schema
    Schema,
    /// Prints what an account holds, as the JSON that `pulumi import --file` takes
    ///
    /// It only reads. Credentials come from the vendor's environment variables and files.
    Discover {
        /// qovery, outscale, azure, gke or upgrade
        module: String,
        /// Narrows the search, as in projectId=ID or location=us-west1
        #[arg(value_name = "KEY=VALUE", value_parser = filter)]
        filters: Vec<(String, String)>,
        /// Only these types, such as Container,Database
        #[arg(long = "type", value_name = "TYPES", value_delimiter = ',')]
        only: Vec<String>,
        /// Not these types. What lies below them is still found
        #[arg(long = "skip", value_name = "TYPES", value_delimiter = ',')]
        skipped: Vec<String>,
    },
}

fn main() -> ExitCode {
    flotilla::diagnostics::start();
    // Calls mostly wait, and handing them between workers cost more than it saved.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    let runtime = runtime.map_err(|error| Error::from_cause(&error));
    let outcome = runtime.and_then(|runtime| {
        let outcome = runtime.block_on(run());
        // Dropping it would wait for a blocked thread, such as one that runs a sign-in helper.
        runtime.shutdown_background();
        outcome
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run() -> Result<()> {
    let arguments = std::env::args_os().skip(1).map(|each| each.to_string_lossy().into_owned());
    let arguments: Vec<_> = arguments.collect();
    let provider = Provider::new(flotilla::package(), include_str!("../schema.json"));
    let stands_in = std::env::args_os().next().is_some_and(|name| legacy::is_asked_for(&name));
    match is_for_people(&arguments).then(Cli::parse).and_then(|cli| cli.command) {
        Some(Command::Schema) if stands_in => {
            print(&legacy::translate(&generate_schema(provider.package()).json))
        }
        Some(Command::Schema) => print(&generate_schema(provider.package()).json),
        Some(Command::Discover { module, filters, only, skipped }) => {
            let search = Search { module, filters: filters.into_iter().collect(), only, skipped };
            report(discover(&provider, &search, |progress| eprintln!("{progress}")).await?)
        }
        None => {
            let engine = arguments.last().filter(|last| is_address(last));
            let service: Arc<dyn Service> =
                if stands_in { Arc::new(legacy::StandIn(provider)) } else { Arc::new(provider) };
            flotilla::rpc::serve(service, engine.map(String::as_str)).await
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

fn filter(argument: &str) -> Result<(String, String), &'static str> {
    let (key, value) = argument.split_once('=').ok_or("a filter has the form KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn report(discovery: Discovery) -> Result<()> {
    print(&discovery.import_file())?;
    eprintln!("\nFound {} resources.", discovery.objects.len());
    let sharing = Vec::from_iter(discovery.types_sharing_ids()).join(",");
    if !sharing.is_empty() {
        eprintln!(
            "Some have their parents' IDs, which Pulumi then writes out in place of references.\n\
             To keep the dependencies, import with --skip {sharing} and then with --type {sharing}."
        );
    }
    let incomplete = discovery.objects.iter().filter(|each| !each.write_only.is_empty());
    for (position, object) in incomplete.enumerate() {
        if position == 0 {
            eprintln!("The API never returns these values. Add those that you use to the program:");
        }
        eprintln!("  {}: {}", object.logical_name, object.write_only.join(", "));
    }
    for error in &discovery.errors {
        eprintln!("error: {error}");
    }
    match discovery.errors.len() {
        0 => Ok(()),
        failed => Err(Error::new(format!("the list is incomplete: {failed} of the calls failed"))
            .with_hint("To do without a type, pass --skip TYPE.")),
    }
}

fn print(json: &serde_json::Value) -> Result<()> {
    writeln!(std::io::stdout(), "{json:#}").map_err(|error| Error::from_cause(&error))
}
