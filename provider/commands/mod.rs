//! The commands for people: their arguments, and what they print.

mod discover;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, value_parser};
use flotilla::estate::{self, Contexts, Format, Verdict};
use flotilla::operation::{Error, Result};
use flotilla::resource::discover::Search;
use flotilla::resource::doctor::doctor;
use flotilla::resource::recover::{self, Options, Role, recover};
use flotilla::resource::{Provider, Value, generate_schema};

use crate::legacy;

/// The Flotilla provider for Pulumi, which starts it as needed.
///
/// With no command it prints a port and serves there: see PULUMI_DEBUG_PROVIDERS. For diagnostics
/// on stderr, set FLOTILLA_LOG to info, debug or trace.
#[derive(Parser)]
#[command(name = "pulumi-resource-flotilla", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Prints the Pulumi schema
    Schema,
    /// Writes what an account or a Terraform state holds, as a program or for `pulumi import --file`
    ///
    /// It only reads. Credentials come from the vendor's environment variables and files.
    Discover(discover::Discover),
    /// Checks that Flotilla can read an account, and that its updates would lose nothing there
    ///
    /// It only reads. The report on stdout holds no values or names.
    Doctor {
        /// qovery, outscale, azure, gke, upgrade or kubernetes
        module: String,
        #[command(flatten)]
        filters: Filters,
        /// How many objects of each type to read
        #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u8).range(1..=100))]
        sample: u8,
        /// Takes the settings from this stack of the project in the current folder
        #[arg(long, short, value_name = "NAME")]
        stack: Option<String>,
    },
    /// Lists every cluster that the credentials reach, with its versions
    ///
    /// Credentials come from the vendors' environment variables and files.
    Inventory {
        /// qovery, outscale, azure, gke or upgrade. Without any, all that have credentials
        #[arg(value_name = "MODULE")]
        modules: Vec<String>,
        /// A Google Cloud region to look in, in place of GOOGLE_REGION. It can be repeated
        #[arg(long = "location", value_name = "REGION")]
        locations: Vec<String>,
        #[arg(long, value_enum, default_value = "table")]
        format: Format,
    },
    /// Tells what would break if a cluster went to a Kubernetes version
    ///
    /// It only reads, through KUBECONFIG. It exits with 0 if all is ready, 1 on a blocker, and 2 if
    /// it could not check everything.
    Readiness {
        /// The version, such as 1.35
        #[arg(long, value_name = "VERSION")]
        target: String,
        /// A context to check, in place of the current one. It can be repeated
        #[arg(long = "context", value_name = "NAME")]
        contexts: Vec<String>,
        /// Checks every context
        #[arg(long, conflicts_with = "contexts")]
        all_contexts: bool,
        #[arg(long, value_enum, default_value = "table")]
        format: Format,
    },
    /// Puts what a killed run has left into state, and releases the stack's lock
    ///
    /// Run it in the project's folder. Without --yes it only prints what it would do.
    Recover(Recovery),
    #[command(name = recover::EXAMINE, hide = true)]
    Examine,
}

#[derive(Args)]
pub struct Filters {
    /// Narrows the search, as in projectId=ID or location=us-west1
    #[arg(value_name = "KEY=VALUE", value_parser = pair)]
    filters: Vec<(String, String)>,
    /// Only these types, such as Container,Database
    #[arg(long = "type", value_name = "TYPES", value_delimiter = ',')]
    only: Vec<String>,
    /// Not these types. What lies below them is still found
    #[arg(long = "skip", value_name = "TYPES", value_delimiter = ',')]
    skipped: Vec<String>,
}

#[derive(Args)]
pub struct Recovery {
    /// The stack, if not the selected one
    #[arg(long, short, value_name = "NAME")]
    stack: Option<String>,
    /// Makes the changes
    #[arg(long, short)]
    yes: bool,
    /// Goes on where it cannot tell whether the lock's holder is dead
    #[arg(long)]
    force: bool,
    /// Says which object the create of the resource with this name or URN made
    #[arg(long, value_name = "NAME=ID", value_parser = pair)]
    take: Vec<(String, String)>,
    /// Forgets the pending operation of the resource with this name or URN
    #[arg(long, value_name = "NAME")]
    drop: Vec<String>,
    /// How long to wait for a deletion that is under way
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = humantime::parse_duration)]
    wait: Duration,
}

impl Command {
    pub async fn run(self, provider: &Provider, stands_in: bool) -> Result<ExitCode> {
        let tell = |line: &str| eprintln!("{line}");
        let outcome = match self {
            Self::Readiness { target, contexts, all_contexts, format } => {
                let contexts = match contexts {
                    _ if all_contexts => Contexts::All,
                    none if none.is_empty() => Contexts::Current,
                    names => Contexts::Named(names),
                };
                return Ok(readiness(&target, contexts, format).await);
            }
            Self::Inventory { modules, locations, format } => {
                let found = estate::inventory(provider, &modules, &locations, format, tell).await?;
                print(found.text)?;
                expect_complete(&found.errors)
            }
            Self::Schema => {
                let schema = generate_schema(provider.package()).json;
                print(format_args!(
                    "{:#}",
                    if stands_in { legacy::translate(&schema) } else { schema }
                ))
            }
            Self::Discover(discover) => discover.run(provider, tell).await,
            Self::Doctor { module, filters, sample, stack } => {
                let settings = match stack {
                    Some(stack) => recover::settings_of(&stack).await?,
                    None => Value::empty_object(),
                };
                let report =
                    doctor(provider, settings, &filters.within(module), sample.into(), tell)
                        .await?;
                print(&report)?;
                match report.problems() {
                    0 if report.has_read_nothing() => print(
                        "All is well so far: no object was found, so only signing in and listing were checked.",
                    ),
                    0 => print("All is well."),
                    count => Err(Error::new(format!(
                        "not all is well: {count} of these lines are problems"
                    ))
                    .with_hint("Flotilla's docs/doctor.md says what each kind means.")),
                }
            }
            Self::Recover(Recovery { stack, yes, force, take, drop, wait }) => {
                let package = if stands_in { legacy::ROLE } else { Role::OWN };
                let options = Options {
                    package,
                    stack,
                    yes,
                    force,
                    taken: take,
                    dropped: drop,
                    patience: wait,
                };
                // A closed stdout must not stop a recovery halfway.
                recover(&options, |line| print(line).unwrap_or_default()).await
            }
            Self::Examine => {
                let request = std::io::read_to_string(std::io::stdin());
                let request = request.map_err(|error| Error::from_cause(&error))?;
                print(recover::examine(provider, &request).await?)
            }
        };
        outcome.map(|()| ExitCode::SUCCESS)
    }
}

/// Runs `readiness`. Exit code 1 means a blocker, so an error must exit with another.
async fn readiness(target: &str, contexts: Contexts, format: Format) -> ExitCode {
    let outcome = estate::readiness(target, contexts, format).await;
    match outcome.and_then(|(verdict, text)| print(text).map(|()| verdict)) {
        Ok(Verdict::Ready) => ExitCode::SUCCESS,
        Ok(Verdict::Blocked) => ExitCode::from(1),
        Ok(Verdict::Unchecked) => ExitCode::from(2),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

impl Filters {
    fn within(self, module: String) -> Search {
        let Self { filters, only, skipped } = self;
        Search { module, filters: filters.into_iter().collect(), only, skipped }
    }
}

fn pair(argument: &str) -> Result<(String, String), &'static str> {
    let (key, value) = argument.split_once('=').ok_or("it must have the form KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn expect_complete(errors: &[Error]) -> Result<()> {
    for error in errors {
        eprintln!("error: {error}");
    }
    match errors.len() {
        0 => Ok(()),
        failed => Err(Error::new(format!("the list is incomplete: {failed} of the calls failed"))),
    }
}

fn print(text: impl std::fmt::Display) -> Result<()> {
    writeln!(std::io::stdout(), "{text}").map_err(|error| Error::from_cause(&error))
}
